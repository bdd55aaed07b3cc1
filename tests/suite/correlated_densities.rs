//! Densities of data that lie close to a line in the plane.

use crate::common::{Folder, warnings};
use crate::densities::holds;

/// The entropy of 4000 normal points scatters by 0.016, and so does the log of the peak's height.
#[test]
fn a_thin_normal_keeps_its_width() {
    for (rho, unit) in [(0.96, 1.0), (-0.999, 1e-20), (0.999_999_99, 1e9)] {
        holds(&format!(
            "let rho = {rho}; let unit = {unit:e};
            let truth = mvnormal([5, -2 * unit], [[1, rho * unit], [rho * unit, unit^2]]);
            let d = density(truth.draw(4000), #{{ grid: 32 }});
            let draws = d.draw(4000);
            let across = draws.column(1) / unit - rho * draws.column(0);
            let cell = (d.grid[0][1] - d.grid[0][0]) * (d.grid[1][1] - d.grid[1][0]);
            [
                [d.entropy(), truth.entropy(), 0.09],
                [d.logpdf([5, -2 * unit]), truth.logpdf([5, -2 * unit]), 0.09],
                [across.sd() / sqrt(1 - rho^2), 1, 0.07],
                [d.cdf([5, -2 * unit]), 0.25 + asin(rho) / (2 * PI), 0.03],
                [d.mean()[1] / unit, -2, 0.07], [d.sd()[1] / unit, 1, 0.05],
                [d.mode()[1] / unit, -2, 0.2], [d.modes()[0][1] / unit, -2, 0.4],
                [d.values.flatten().sum() * cell, 1, 1e-9],
                [dot(d.values.flatten(), outer(d.grid[0] - 5, d.grid[1] / unit + 2).flatten()) * cell, rho, 0.1],
            ]"
        ));
    }
}

#[test]
fn outliers_and_weights_do_not_mislead_the_slope() {
    holds(
        "let x = normal(0, 1).draw(3000);
        let y = 2 * x + normal(0, 0.01).draw(3000);
        let peak = normal(0, 1).pdf(0) * normal(0, 0.01).pdf(0);
        let strays = density(concat(x, [4, -4]), concat(y, [-8, 8]), #{ grid: 40 });
        let weights = concat(0.5 * ones(3000), zeros(3000));
        let weighted = density(concat(x, x), concat(y, -y), #{ grid: 32, weights: weights });
        [[strays.pdf([0, 0]) / peak, 1, 0.15], [weighted.pdf([0, 0]) / peak, 1, 0.1]]",
    );
}

/// x is uniform and y is normal about it, but both are kept within the unit square.
#[test]
fn bounds_cut_across_the_ridge() {
    holds(
        "let x = uniform(0, 1).draw(6000);
        let y = x + normal(0, 0.1).draw(6000);
        let d = density(x, y, #{ bounds: [[0, 1], [0, 1]] });
        let kept = 1 - 0.2 / sqrt(2 * PI);
        let exact = normal(0, 0.1).pdf(0) / kept;
        let draws = d.draw(20000);
        let t = linspace(0.0025, 0.9975, 200);
        let square = matrix([outer(t, 1 + 0 * t).flatten(), outer(1 + 0 * t, t).flatten()]).transpose();
        let prior = model(|m| m.param(\"p\", d));
        let rise = (prior.logp(#{ p: [0.05 + 1e-7, 0.03] }) - prior.logp(#{ p: [0.05 - 1e-7, 0.03] })) / 2e-7;
        [
            [d.tally.outside, ((y < 0) | (y > 1)).sum(), 0],
            [d.pdf([0.5, 0.5]) / exact, 1, 0.08], [d.pdf([0.02, 0.02]) / exact, 1, 0.15],
            [d.pdf([0.02, -1e-9]), 0, 0], [draws.column(1).min(), 0.001, 0.001],
            [d.pdf(square).mean(), 1, 1e-3],
            [((draws.column(0) < 0.2) & (draws.column(1) < 0.1)).mean(), d.cdf([0.2, 0.1]), 0.007],
            [d.cdf([1, d.quantile(0.1)[1]]), 0.1, 1e-4],
            [prior.gradient(#{ p: [0.05, 0.03] }).p[0], rise, 1e-4],
        ]",
    );
}

#[test]
fn bands_lie_on_the_upright_grid() {
    holds(
        "let x = normal(0, 1).draw(2000);
        let d = density(x, x + normal(0, 0.05).draw(2000), #{ grid: [12, 16] });
        let band = d.band(0.68);
        let middle = (band.lower + band.upper) / 2;
        [[abs(middle - d.values.transpose().flatten()).max() / middle.max(), 0, 0.05]]",
    );
}

/// The data pull against the edge of the box, on upright bins and on leaning ones.
#[test]
fn a_chain_stays_within_the_box_of_its_prior() {
    for y in ["uniform(0, 1).draw(4000)", "x + normal(0, 0.01).draw(4000)"] {
        holds(&format!(
            "let x = uniform(5, 6).draw(4000);
            let d = density(x, {y}, #{{ grid: 16 }});
            let fit = model(|m| m.observe(\"y\", normal(m.param(\"p\", d)[0], 1), 7)).sample();
            let row = fit.summary().row(0);
            [[row.mean, normal(7, 1).truncate(5, 6).mean(), 0.02 + 4 * min(row.mcse, 0.02)]]"
        ));
    }
}

#[test]
fn a_degenerate_posterior_is_named_and_saved_whole() {
    let folder = Folder::new();
    let said = warnings(
        &folder,
        "let fit = model(|m| {
            let total = m.param(\"mass\", uniform(0, 1)) + m.param(\"spin\", uniform(0, 1));
            m.observe(\"y\", normal(total, 0.002), 1);
        }).sample(#{ method: \"nested\" });
        let d = density(fit.mass, fit.spin, #{ grid: 32 });
        assert_close(d.pdf([0.5, 0.5]) / normal(0, 0.002).pdf(0), 1, 0.2);
        d.save(\"$/d.npz\");
        let back = load(\"$/d.npz\");
        assert(back.pdf([0.3, 0.701]) == d.pdf([0.3, 0.701]) && to_json(back.values) == to_json(d.values));
        back.plot().save(\"$/d.svg\");",
    );
    assert_eq!(said, "");
    let figure = String::from_utf8(folder.read("d.svg")).unwrap();
    assert!(figure.contains("mass") && figure.contains("spin"));
}
