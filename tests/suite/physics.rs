//! Short physical models under NUTS, held to the same posterior found on a grid or in closed form.

use crate::common::text;

/// Runs `code`, which ends with a model `md`. The mean of each of `checks` must be within four Monte
/// Carlo errors of its expression.
#[track_caller]
fn samples_like(code: &str, checks: &[(&str, &str)]) {
    let checks = checks.iter().map(|(name, exact)| {
        format!(
            "let row = summary.row(md.parameters.index_of(\"{name}\"));
             assert(abs(row.mean - ({exact})) < 4 * row.mcse, `${{row}} against ${{{exact}}}`);"
        )
    });
    let sample = "let fit = md.sample(#{ method: \"nuts\" }); let summary = fit.summary();";
    let checks: String = checks.collect();
    assert_eq!(text(&format!("{code} {sample} {checks} md.traced && fit.converged")), "true");
}

#[test]
fn a_luminosity_distance() {
    samples_like(
        "fn distance(z, om) { (1 + z) * integrate(|x| 1 / sqrt(om * (1 + x)^3 + 1 - om), 0, z) }
         let z = linspace(0.02, 1.5, 75);
         let mu = normal(5 * log10(distance(z, 0.3)), 0.15).draw();
         let md = model(|m| m.observe(\"mu\", normal(5 * log10(distance(z, m.param(\"om\", uniform(0, 1)))), 0.15), mu));
         // By the midpoint rule, on a grid.
         let x = (vec(0..7500) + 0.5) * 2e-4;
         let grid = linspace(0.001, 0.999, 500);
         let weight = softmax(grid.map(|om| {
             let d = cumsum(2e-4 / sqrt(om * (1 + x)^3 + 1 - om))[(100 * vec(1..76) - 1).to_list()];
             sum(normal(5 * log10((1 + z) * d), 0.15).logpdf(mu))
         }));",
        &[("om", "dot(weight, grid)")],
    );
}

#[test]
fn a_predator_and_its_prey() {
    samples_like(
        "let t = linspace(0, 12, 25);
         fn prey(a, first, t) { ode(|t, n| [(a - n[1]) * n[0], (n[0] - 1) * n[1]], [first, 0.5], t).column(0) }
         let seen = normal(prey(0.8, 2, t), 0.1).draw();
         let md = model(|m| {
             let n = prey(m.param(\"a\", uniform(0.72, 0.88)), m.param(\"first\", uniform(1.7, 2.3)), t);
             m.observe(\"prey\", normal(n, 0.1), seen);
         });
         // By the classical Runge-Kutta method, at every point of a grid at once.
         let a = outer(0.72 + 0.16 * (vec(0..60) + 0.5) / 60, ones(60)).flatten();
         let first = outer(ones(60), 1.7 + 0.6 * (vec(0..60) + 0.5) / 60).flatten();
         let slope = |n| matrix([(a - n[1]) * n[0], (n[0] - 1) * n[1]]);
         let n = matrix([first, 0.5 + 0 * first]); let total = 0 * a; let h = 0.05;
         for y in seen {
             total += normal(n[0], 0.1).logpdf(y);
             for step in 0..10 {
                 let k1 = slope.call(n); let k2 = slope.call(n + h / 2 * k1); let k3 = slope.call(n + h / 2 * k2);
                 n = n + h / 6 * (k1 + 2 * k2 + 2 * k3 + slope.call(n + h * k3));
             }
         }",
        &[("a", "dot(softmax(total), a)"), ("first", "dot(softmax(total), first)")],
    );
}

#[test]
fn a_frequency_domain_chirp() {
    samples_like(
        "let f = rfftfreq(1024, 1 / 512);
         fn chirp(f, amp, mass) {
             let phase = 3 / 128 * (PI * 4.925e-6 * mass * max(f, 30))^(-5 / 3) - 2 * PI * f * 1.5;
             where(f >= 30, amp * (max(f, 30) / 30)^(-7 / 6), 0) * exp(complex(0, phase))
         }
         let strain = normal(irfft(chirp(f, 6e-20, 20), 1024), 1e-21).draw();
         let md = model(|m| {
             let h = chirp(f, m.param(\"amp\", uniform(0, 2e-19)), m.param(\"mass\", uniform(19.7, 20.3)));
             m.observe(\"strain\", normal(irfft(h, 1024), 1e-21), strain);
         });
         // The amplitude is linear, so it integrates out at each mass.
         let grid = linspace(19.7, 20.3, 601);
         let fits = grid.map(|mass| {
             let h = irfft(chirp(f, 1, mass), 1024);
             [dot(h, strain) / dot(h, h), (dot(h, strain) / 1e-21)^2 / dot(h, h) / 2]
         });
         let weight = softmax(fits.column(1));",
        &[("mass", "dot(weight, grid)"), ("amp", "dot(weight, fits.column(0))")],
    );
}
