// A straight line through points of which a few are wild, as a mixture of the line and a broad
// background (Hogg, Bovy and Lang 2010). The data are simulated, with slope 2 and intercept 1.

let x = linspace(0, 10, 40);
let error = uniform(0.3, 0.8).draw(40);
let y = normal(1 + 2 * x, error).draw();
y[[4, 9, 27, 33, 36]] = [14, 17, 3, 6, 4];

let robust = model(|m| {
    let line = m.param("intercept", normal(0, 10)) + m.param("slope", normal(0, 5)) * x;
    let wild = m.param("wild", beta(1, 4), #{ label: "outlier fraction" });
    let on_line = normal(line, error);
    let background = normal(y.mean(), 2 * y.sd());
    let either = mixture([1 - wild, wild], [on_line, background]);
    m.observe("y", either, y);
    m.derive("p_wild", wild * exp(background.logpdf(y) - either.logpdf(y)));
});

// A mixture has minor modes, so the chains start from its best fit.
let fit = robust.sample(#{ start: robust.maximize().point });
print(fit.summary()[0..3]);
print(fit.verdict());

let naive = least_squares(|x, p| p.intercept + p.slope * x, x, y, #{
    start: #{ intercept: 0, slope: 1 }, yerr: error,
});
print(naive);

let wild = fit.p_wild.mean() > 0.5;
let line = fit.intercept + fit.slope * x;
let band = line.interval(0.95);
plot(x, line.mean(), #{ label: "mixture, with its 95% band", color: "blue" })
    .band(x, band[0], band[1], #{ color: "blue" })
    .line(x, naive.point.intercept + naive.point.slope * x, #{ label: "least squares", dashed: true })
    .points(x[!wild], y[!wild], #{ yerr: error[!wild], color: "black" })
    .points(x[wild], y[wild], #{ yerr: error[wild], color: "red", label: "probable outliers" })
    .xlabel("x").ylabel("y").ylim(-INF, 32)
    .save("outliers.png");
print("Saved outliers.png");
