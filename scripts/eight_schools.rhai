// The effect of coaching on test scores in eight schools: a hierarchical model.
// Published data: Rubin (1981), Journal of Educational Statistics 6, 377.

let effect = [28, 8, -3, 7, -1, 1, 18, 12];
let error = [15, 10, 16, 11, 9, 11, 10, 18];

let schools = model(|m| {
    let mu = m.param("mu", normal(0, 5), #{ label: "μ" });
    let tau = m.param("tau", half_cauchy(5), #{ label: "τ" });
    // Sampling standard offsets, not the effects themselves, avoids a funnel at small τ.
    let z = m.param("z", normal(0, 1).iid(8));
    let theta = m.derive("theta", mu + tau * z);
    m.observe("effect", normal(theta, error), effect);
});

let fit = schools.sample();
print(fit);
print(`P(school 0 gains more than school 2) = ${fixed((fit.theta[0] > fit.theta[2]).mean(), 2)}`);

let figure = arg("figure", "eight_schools.png");
fit.corner(#{ params: ["mu", "tau", "theta[0]", "theta[2]"] }).save(figure);
print(`Saved ${figure}`);
