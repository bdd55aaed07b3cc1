//! Tables as functions. Splines reproduce cubics, and triangulations planes.

use crate::common::{number, refused, text};
use crate::numerics::{agree, differentiates};

#[test]
fn lines_and_splines_are_exact_to_their_degree_at_any_scale() {
    for frame in
        ["let s = 1e-21; let o = 0;", "let s = 1e20; let o = 0;", "let s = 1; let o = 1126259462;"]
    {
        let setup = format!(
            "{frame} let x = [3, 0, 0.25, 1, 4.5, 2, 7]; let q = linspace(0, 7, 57); fn g(x) {{ 90 + x - 3 * x^2 + x^3 }}"
        );
        agree(
            &setup,
            "interpolate(o + s * x, s * g(x), #{ method: \"cubic\" }).call(o + s * q)",
            "s * g(q)",
            1e-13,
        );
        agree(&setup, "interpolate(o + s * x, 1 + 2 * x).call(o + s * q)", "1 + 2 * q", 1e-14);
    }
    agree(
        "",
        "interpolate([0, 1, 3], [1, 3, 2]).call([0, 0.5, 1, 2, 3])",
        "[1, 2, 3, 2.5, 2]",
        0.0,
    );
    for len in 2..6 {
        let setup = format!("let x = linspace(1, 2, {len}); let n = {};", 3.min(len - 1));
        agree(&setup, "interpolate(x, x^n, #{ method: \"cubic\" }).call(1.3)", "1.3^n", 1e-14);
    }
    let sine = "let x = linspace(0, 3, 200); let q = linspace(0, 3, 999);";
    agree(sine, "interpolate(x, 2 + sin(x), #{ method: \"cubic\" }).call(q)", "2 + sin(q)", 1e-9);
}

#[test]
fn grids_have_a_row_for_each_x() {
    let setup = "let x = [5, 0, 1, 2, 4]; let y = [9, 3, 2, 1.5, 1, 0]; let u = linspace(0, 5, 20); let v = linspace(9, 0, 20);
        let plane = |x, y| 1 + x + 2 * y + x * y; let wave = |x, y| 1 + x^3 * y + y^2;";
    agree(setup, "interpolate(x, y, outer(x, y, plane)).call(u, v)", "plane.call(u, v)", 1e-14);
    agree(
        setup,
        "interpolate(x, y, outer(x, y, wave), #{ method: \"cubic\" }).call(u, v)",
        "wave.call(u, v)",
        1e-12,
    );
    agree(setup, "interpolate(x, y, outer(x, y, plane)).call([1, 2])", "8", 1e-15);
}

#[test]
fn scattered_points_give_planes_exactly_and_their_own_values() {
    for d in 2..=6 {
        let setup = format!(
            "let scale = geomspace(1e-21, 1e20, {d}); let slope = linspace(1, 2, {d}) / scale;
             let p = uniform(0, 1).draw(300 * {d}).reshape(300, {d}) @ diag(scale);
             let q = 0.3 * p[0..100] + 0.7 * p[100..200]; let noise = uniform(1, 2).draw(300);"
        );
        agree(&setup, "interpolate(p, 1 + p @ slope).call(q)", "1 + q @ slope", 1e-12);
        agree(&setup, "interpolate(p, noise).call(p)", "noise", 1e-9);
    }
}

#[test]
fn the_triangulation_is_delaunay_even_on_a_lattice() {
    // Of all triangulations, Delaunay's gives the least value for a paraboloid. On a lattice that
    // is the sum of the straight-line interpolants along each axis.
    for d in 2..=4 {
        let setup = format!(
            "let p = vec(0..5^{d}).map(|i| floor(i / 5^vec(0..{d})) % 5); let ones = ones({d});
             let q = clamp(uniform(-0.5, 4.5).draw(300 * {d}), 0, 4); q[0..200] = round(2 * q[0..200]) / 2;
             let line = interpolate(vec(0..5), vec(0..5)^2);"
        );
        let found = format!("interpolate(p, 1 + p^2 @ ones).call(q.reshape(300, {d}))");
        agree(&setup, &found, &format!("1 + line.call(q).reshape(300, {d}) @ ones"), 1e-8);
    }
}

#[test]
fn nothing_is_extrapolated_unasked() {
    let table = |options: &str, at: &str| {
        format!("interpolate([0, 1], [3, 5], #{{ {options} }}).call({at})")
    };
    refused(&table("", "[0.5, 1.0001]"), &["1.0001", "outside the table", "0.0 to 1.0"]);
    refused(&table("", "NAN"), &["NaN"]);
    agree("", &table("outside: \"clamp\"", "[-1, 0.5, INF]"), "[3, 4, 5]", 0.0);
    agree("", &table("outside: 9", "[-1, 0.5, 2]"), "[9, 4, 9]", 0.0);
    assert!(number(&table("outside: 9", "NAN")).is_nan());
    refused("interpolate([0, 1], [0, 1], eye(2)).call(0.5, 2)", &["outside the table"]);
    refused("interpolate([0, 1, 0], [0, 0, 1], [1, 2, 3]).call(0.6, 0.6)", &["convex hull"]);
    let md = format!(
        "let md = model(|m| m.loglike({})); md.traced && ",
        table("", "m.param(\"a\", uniform(0, 2))")
    );
    assert_eq!(text(&format!("{md} md.logp(#{{ a: 1.5 }}) == -INF")), "true");
}

#[test]
fn bad_tables_are_refused() {
    refused("interpolate([0, 1, 1], [1, 2, 3])", &["two entries at 1.0"]);
    refused("interpolate([0], [1])", &["at least 2"]);
    refused("interpolate([], [])", &["at least 2"]);
    refused("interpolate([0, 1], [1, 2, 3])", &["length 2", "length 3"]);
    refused("interpolate([0, 1], [1, NAN])", &["finite"]);
    refused("interpolate([0, INF], [1, 2])", &["finite"]);
    refused("interpolate([0, 1], [1, 2], 0.5)", &["gives a function"]);
    refused("interpolate([0, 1, 2], [0, 1], zeros(2, 3))", &["3 × 2"]);
    refused("interpolate([0, 1, 2, 3], [0, 2, 4, 6], [1, 2, 3, 4])", &["line or a plane"]);
    refused("interpolate([0, 1, 2], [1, 1, 1], [1, 2, 3])", &["line or a plane"]);
    refused("interpolate([0, 1, 0, 1], [0, 0, 1, 0], [1, 2, 3, 4])", &["two entries"]);
    refused("interpolate(zeros(20, 9), zeros(20))", &["2 to 8"]);
    refused("interpolate([0, 1], [1, 2]).call(0, 1)", &["coordinates"]);
}

#[test]
fn values_and_places_may_depend_on_parameters() {
    let setup = "let x = [4, 0, 0.5, 1, 2, 3]; let v = linspace(0.1, 2, 20); let cubic = #{ method: \"cubic\" };
        let px = [0, 4, 0, 4, 1, 2.5]; let py = [0, 0, 4, 4, 1.5, 2];";
    for (value, exact) in [
        ("interpolate(x, a * x + b).call(b * v)^2", "(a * b * v + b)^2"),
        ("interpolate(x, (a + x)^3, cubic).call(b * v)", "(a + b * v)^3"),
        ("interpolate(x, x^3, cubic).call(a * b)", "(a * b)^3"),
        (
            "interpolate(x, x, outer(a + x^2, b + x^3), cubic).call(a, b * v)",
            "(a + a^2) * (b + (b * v)^3)",
        ),
        ("interpolate(px, py, a * px + b * py).call(b, a * v)^2", "(a * b + b * a * v)^2"),
        (
            "interpolate(x, a * x, #{ outside: b }).call(2 * b * v)",
            "where(2 * b * v > 4, b, 2 * a * b * v)",
        ),
        ("interpolate(x, a * x, #{ outside: \"clamp\" }).call(2 * b * v)", "a * min(2 * b * v, 4)"),
        ("integrate(interpolate(x, (a + x)^3, cubic), 0, b)", "((a + b)^4 - a^4) / 4"),
    ] {
        differentiates(setup, value, exact, 1e-9);
    }
}
