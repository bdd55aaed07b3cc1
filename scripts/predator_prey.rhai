// The Lotka-Volterra equations, fitted to counts of snowshoe hares and lynxes.
// Published data: thousands of pelts bought by the Hudson's Bay Company from 1900 to 1920.

let year = linspace(1900, 1920, 21);
let hares = [30.0, 47.2, 70.2, 77.4, 36.3, 20.6, 18.1, 21.4, 22.0, 25.4, 27.1,
             40.3, 57.0, 76.6, 52.3, 19.5, 11.2, 7.6, 14.6, 16.2, 24.7];
let lynxes = [4.0, 6.1, 9.8, 35.2, 59.4, 41.7, 19.0, 13.0, 8.3, 9.1, 7.4,
              8.0, 12.3, 19.5, 45.7, 51.1, 29.7, 15.8, 9.7, 10.1, 8.6];

// A row of hares and lynxes for each of the times.
fn populations(a, b, c, d, first, times) {
    let growth = |t, n| [(a - b * n[1]) * n[0], (d * n[0] - c) * n[1]];
    // The counts scatter by a quarter, so six digits are plenty.
    ode(growth, first, times, #{ tolerance: 1e-6 })
}

let cycle = model(|m| {
    // A start near the observed period of ten years keeps the chains out of its harmonics.
    let a = m.param("birth", normal(1, 0.5).truncate(0, INF), #{ start: 0.6 });
    let b = m.param("predation", normal(0.05, 0.05).truncate(0, INF), #{ start: 0.03 });
    let c = m.param("death", normal(1, 0.5).truncate(0, INF), #{ start: 0.7 });
    let d = m.param("growth", normal(0.05, 0.05).truncate(0, INF), #{ start: 0.02 });
    let first = m.param("first", lognormal(ln(10), 1).iid(2), #{ start: [30, 5] });
    let sigma = m.param("sigma", lognormal(-1, 1).iid(2));
    let n = populations(a, b, c, d, first, year);
    m.observe("hares", lognormal(ln(n.column(0)), sigma[0]), hares);
    m.observe("lynxes", lognormal(ln(n.column(1)), sigma[1]), lynxes);
});

let fit = cycle.sample();
print(fit);

let t = linspace(1900, 1920, 201);
let first = [fit.first[0].median(), fit.first[1].median()];
let n = populations(
    fit.birth.median(), fit.predation.median(), fit.death.median(), fit.growth.median(), first, t
);
plot()
    .points(year, hares, #{ label: "hares", color: "#0072b2" })
    .line(t, n.column(0), #{ color: "#0072b2" })
    .points(year, lynxes, #{ label: "lynxes", color: "#d55e00" })
    .line(t, n.column(1), #{ color: "#d55e00" })
    .xlabel("year")
    .ylabel("pelts (thousands)")
    .save("predator_prey.png");
print("Saved predator_prey.png");
