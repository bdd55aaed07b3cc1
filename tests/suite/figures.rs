//! Figures, read back from their SVG as a reader would measure them on the page.

use std::f64::consts::PI;

use resvg::usvg::roxmltree::{Document, Node};

use crate::common::{Folder, assert_near, refused, text, warnings};

const BLUE: &str = "#0072B2";
const RED: &str = "#D55E00";
const BLACK: &str = "#000000";

type Point = (f64, f64);

struct Picture(String);

/// `code` ends in a figure.
fn draw(code: &str) -> Picture {
    let folder = Folder::new();
    text(&format!("{code}.save({:?})", folder.path().join("a.svg")));
    Picture(String::from_utf8(folder.read("a.svg")).unwrap())
}

fn number(node: Node, attribute: &str) -> f64 {
    node.attribute(attribute).unwrap().parse().unwrap()
}

impl Picture {
    fn each<T>(&self, tag: &str, read: impl Fn(Node) -> Option<T>) -> Vec<T> {
        let document = Document::parse(&self.0).unwrap();
        document.descendants().filter(|node| node.has_tag_name(tag)).filter_map(read).collect()
    }

    fn texts(&self) -> Vec<String> {
        self.each("text", |node| {
            Some(node.descendants().filter(Node::is_text).filter_map(|part| part.text()).collect())
        })
    }

    /// Whether these texts follow each other, with `|` between them.
    #[track_caller]
    fn says(&self, texts: &str) {
        let all = format!("|{}|", self.texts().join("|"));
        assert!(all.contains(&format!("|{texts}|")), "{texts} is not in {all}");
    }

    fn paths(&self, tag: &str, color: &str) -> Vec<Vec<Point>> {
        let point = |pair: &str| {
            pair.split_once(',').map(|(x, y)| (x.parse().unwrap(), y.parse().unwrap()))
        };
        self.each(tag, |node| {
            let painted = [node.attribute("stroke"), node.attribute("fill")].contains(&Some(color));
            painted
                .then(|| node.attribute("points").unwrap().split(' ').filter_map(point).collect())
        })
    }

    /// The top left and bottom right corners of each panel.
    fn frames(&self) -> Vec<[Point; 2]> {
        let outlines = self.paths("polyline", BLACK).into_iter().filter(|path| path.len() == 5);
        outlines.map(|path| [path[0], path[2]]).collect()
    }

    /// The paths inside one panel, in the units of its limits.
    fn within(&self, panel: usize, [x, y]: [Point; 2], paths: Vec<Vec<Point>>) -> Vec<Vec<Point>> {
        let [(left, top), (right, bottom)] = self.frames()[panel];
        let inside =
            |point: &Point| (left..=right).contains(&point.0) && (top..=bottom).contains(&point.1);
        let read = |point: Point| {
            let fractions =
                ((point.0 - left) / (right - left), (bottom - point.1) / (bottom - top));
            (x.0 + fractions.0 * (x.1 - x.0), y.0 + fractions.1 * (y.1 - y.0))
        };
        let paths = paths.into_iter().filter(|path| path.iter().all(inside));
        paths.map(|path| path.into_iter().map(read).collect()).collect()
    }

    fn lines(&self, panel: usize, limits: [Point; 2], color: &str) -> Vec<Vec<Point>> {
        self.within(panel, limits, self.paths("polyline", color))
    }
}

fn area(ring: &[Point]) -> f64 {
    let next = ring.iter().cycle().skip(1);
    ring.iter().zip(next).map(|(a, b)| a.0 * b.1 - a.1 * b.0).sum::<f64>().abs() / 2.0
}

/// That of a circle of the same area.
fn radius(ring: &[Point]) -> f64 {
    (area(ring) / PI).sqrt()
}

/// Independent draws of `x` and `y`.
fn pair(x: &str, y: &str) -> String {
    format!("model(|m| {{ m.param(`x`, {x}); m.param(`y`, {y}); }}).sample(#{{ draws: 4000 }})")
}

const FOUR: [Point; 2] = [(-4.0, 4.0); 2];
const LIMITS: &str = "limits: #{ x: [-4, 4], y: [-4, 4] }";
/// Four times the Monte Carlo error of the radius that holds 95% of 8,000 draws.
const NOISE: f64 = 0.08;

/// corner.py's issue 123: a contour of radius 1 holds only 39%.
#[test]
fn the_68_percent_contour_of_a_unit_normal_has_radius_1_51_and_is_labelled() {
    let picture =
        draw(&format!("{}.corner(#{{ {LIMITS} }})", pair("normal(0, 1)", "normal(0, 1)")));
    let rings = picture.lines(1, FOUR, BLUE);
    assert_eq!(rings.len(), 2);
    assert_near(radius(&rings[0]), (-2.0 * 0.05f64.ln()).sqrt(), NOISE);
    assert_near(radius(&rings[1]), 1.51, NOISE / 2.0);
    picture.says("68% credible region|95% credible region");
}

/// corner.py's issue 129: a small parameter printed as 0.00.
#[test]
fn each_title_is_rounded_by_its_own_error() {
    let fit = pair("normal(1.32e-12, 0.05e-12)", "normal(4009, 12)");
    let texts = draw(&format!("{fit}.corner()")).texts();
    for (name, value, error, decimals, factor) in
        [("x =", 1.32, 0.05, 3, "×10⁻¹²"), ("y =", 4009.0, 12.0, 0, "")]
    {
        let title = &texts[texts.iter().position(|text| text == name).unwrap() + 1..];
        for (written, expected) in title.iter().zip([value, error, -error]) {
            assert_near(written.replace('−', "-").parse().unwrap(), expected, 0.12 * error);
            assert_eq!(written.split('.').nth(1).map_or(0, str::len), decimals, "{written}");
        }
        assert!(factor.is_empty() || title[3] == factor, "{title:?}");
    }
}

#[test]
fn a_lognormal_is_round_on_logarithmic_axes() {
    let options = "#{ log: [`x`, `y`], limits: #{ x: exp([-4, 4]), y: exp([-4, 4]) }, truths: #{ x: exp(2) } }";
    let picture =
        draw(&format!("{}.corner({options})", pair("lognormal(0, 1)", "lognormal(0, 1)")));
    assert_near(radius(&picture.lines(1, FOUR, BLUE)[1]), 1.51, NOISE / 2.0);
    // The dashes of the true value are all that is black in the middle of the panel.
    let truth = picture
        .lines(1, FOUR, BLACK)
        .concat()
        .into_iter()
        .find(|(x, y)| x.abs().max(y.abs()) < 3.0);
    assert_near(truth.unwrap().0, 2.0, 0.01);
    picture.says("0.1|1|10");
}

#[test]
fn overlaid_results_keep_their_own_contours_and_one_scale_of_density() {
    let (wide, narrow) =
        (pair("normal(0, 1)", "normal(0, 1)"), pair("normal(1, 0.5)", "normal(0, 0.5)"));
    let picture =
        draw(&format!("corner([{wide}, {narrow}], #{{ legend: [`wide`, `narrow`], {LIMITS} }})"));
    assert_near(radius(&picture.lines(1, FOUR, BLUE)[1]), 1.51, NOISE / 2.0);
    assert_near(radius(&picture.lines(1, FOUR, RED)[1]), 1.51 / 2.0, NOISE / 4.0);
    let [first, second] =
        [BLUE, RED].map(|color| area(&picture.lines(0, [FOUR[0], (0.0, 1.0)], color)[0]));
    assert_near(first / second, 1.0, 0.02);
    picture.says("wide|narrow|68% credible region");
}

#[test]
fn overlaid_results_may_differ_in_their_parameters_and_kinds() {
    let models = "let one = model(|m| m.observe(`d`, normal(m.param(`x`, normal(0, 50)), 1), 0));
        let two = model(|m| { m.include(one); m.observe(`e`, normal(m.param(`y`, normal(0, 50)), 1), 0); });";
    let picture =
        draw(&format!("{models} corner(#{{ a: one.sample(), b: two.sample() }}, #{{ {LIMITS} }})"));
    let counts = |panel| [BLUE, RED].map(|color| picture.lines(panel, FOUR, color).len());
    assert_eq!([counts(0), counts(1), counts(2)], [[1, 1], [0, 2], [0, 1]]);

    let picture = draw(&format!(
        "{models} let f = two.fisher(#{{ x: 0, y: 0 }});
        corner([f, f + f + f + f], #{{ {LIMITS}, levels: [0.68], labels: #{{ x: `$\\alpha$` }} }})"
    ));
    assert_near(radius(&picture.lines(1, FOUR, BLUE)[0]), 1.51, 0.01);
    assert_near(radius(&picture.lines(1, FOUR, RED)[0]), 0.755, 0.01);
    picture.says("α =|0.00|+0.50|−0.50");
}

/// A grid that fills a square, and random points inside it.
const SCAN: &str = "let grid = linspace(-2, 2, 41); let across = outer(grid, ones(41));
    let x = concat(uniform(-1.9, 1.9).draw(2000), across.flatten());
    let y = concat(uniform(-1.9, 1.9).draw(2000), across.transpose().flatten()); let z = x^2 + y^2;";
const TWO: [Point; 2] = [(-2.0, 2.0); 2];

#[test]
fn exclusions_shade_the_side_that_is_named() {
    // A chord between points 0.07 apart cuts the circle by less than this.
    const CHORDS: f64 = 0.01;
    for (arguments, shaded) in [
        ("x, y, z, #{ below: 1 }", PI),
        ("x, y, z, #{ above: 1 }", 16.0 - PI),
        ("x, y, exp(-30 * z), #{ above: exp(-30), log: true }", PI),
        ("grid, grid, outer(grid, grid, |x, y| x^2 + y^2), #{ below: 1 }", PI),
    ] {
        let picture = draw(&format!("{SCAN} plot().exclusion({arguments})"));
        let edges = picture.lines(0, TWO, BLUE);
        assert!(
            edges.len() == 1
                && edges[0].iter().all(|point| (point.0.hypot(point.1) - 1.0).abs() < 3.0 * CHORDS)
        );
        let filled = picture.within(0, TWO, picture.paths("polygon", BLUE));
        assert_near(area(&filled[0]), shaded, 2.0 * PI * CHORDS);
    }
}

#[test]
fn scattered_points_are_joined_as_they_lie_on_logarithmic_axes() {
    let picture = draw(&format!(
        "{SCAN} plot().exclusion(10^(5 * x), 1e-21 * 10^y, z, #{{ below: 1 }}).xlog().ylog()"
    ));
    assert_near(radius(&picture.lines(0, TWO, BLUE)[0]), 1.0, 0.01);
    let picture = draw(&format!("{SCAN} plot().contours(x, y, z, #{{ levels: [0.5, 2] }})"));
    picture.says("0.5|2");
    let on_a_level = |point: &Point| {
        [0.5, 2.0].iter().any(|level: &f64| (point.0.hypot(point.1) - level.sqrt()).abs() < 0.03)
    };
    assert!(picture.lines(0, TWO, BLUE).concat().iter().all(on_a_level));
}

#[test]
fn no_contour_is_drawn_across_a_sliver_on_the_rim() {
    // The long top edge joins two low points, and passes just above a high one.
    let picture = draw(
        "plot().exclusion([-2, 2, 0, -2, 2, 0], [2, 2, 1.9, -2, -2, -2], [0, 0, 9, 0, 0, 9], #{ above: 4.5 })",
    );
    let edges = picture.lines(0, TWO, BLUE);
    assert!(
        edges.len() == 2 && edges.concat().iter().all(|point| (point.0.abs() - 1.0).abs() < 0.01)
    );
}

#[test]
fn missing_values_leave_a_hole_in_an_exclusion() {
    let picture = draw(
        "let g = linspace(-2, 2, 5); let z = outer(g, g, |x, y| where(x > 1.5, NAN, 1));
        plot().exclusion(g, g, z, #{ above: 0 })",
    );
    assert_near(area(&picture.within(0, TWO, picture.paths("polygon", BLUE))[0]), 12.0, 0.02);
}

#[test]
fn maps_are_laid_out_as_outer_and_density_give_them() {
    let grid = "let x = linspace(0, 1, 9); let y = linspace(0, 1, 7);";
    for map in [
        "x, y, outer(x, y, |x, y| x - y)",
        "[0, 1, 0, 1, 0.3], [0, 0, 1, 1, 0.6], [0, 1, -1, 0, -0.3]",
        "outer(x, y, |x, y| x + 0 * y).flatten(), outer(x, y, |x, y| y + 0 * x).flatten(), outer(x, y, |x, y| x - y).flatten()",
        "d.grid[0], d.grid[1], d.values",
    ] {
        let density = "let d = density(beta(6, 1).draw(300), beta(1, 6).draw(300), #{ bounds: [[0, 1], [0, 1]], grid: [12, 10] });";
        let picture = draw(&format!("{grid} {density} plot().heatmap({map})"));
        let yellow = |node: Node| {
            (node.attribute("fill")? == "#FDE725")
                .then(|| vec![(number(node, "x"), number(node, "y"))])
        };
        let brightest = picture.within(0, [(0.0, 1.0); 2], picture.each("rect", yellow)).concat();
        assert!(
            !brightest.is_empty() && brightest.iter().all(|&(x, y)| x > 0.7 && y < 0.3),
            "{map}"
        );
    }
}

#[test]
fn shared_axes_have_one_range_and_one_set_of_numbers() {
    let two = "[plot([0, 10], [0, 1]).xlabel(`t`), plot([30, 40], [2, 3])]";
    let picture = draw(&format!("panels({two}, 1).share_x().heights([3, 1])"));
    let ends = [0, 1].map(|panel| {
        let line = picture.lines(panel, [(0.0, 40.0); 2], BLUE).remove(0);
        (line[0].0.round(), line[1].0.round())
    });
    assert_eq!(ends, [(0.0, 10.0), (30.0, 40.0)]);
    assert_eq!(
        picture.texts().iter().filter(|text| ["40", "t"].contains(&text.as_str())).count(),
        2
    );
    let heights = Vec::from_iter(picture.frames().iter().map(|[top, bottom]| bottom.1 - top.1));
    assert_near(heights[0] / heights[1], 3.0, 0.01);
    let picture = draw(&format!("panels({two}).share_y()"));
    assert_eq!(picture.texts().iter().filter(|text| *text == "3.0").count(), 1);
}

#[test]
fn a_fit_shows_the_error_of_its_curve_above_its_pulls() {
    let picture = draw("least_squares(|x, p| p.a + p.b * x, [-1, 0, 1], [-0.7, -0.6, 1.3], #{ start: #{ a: 0, b: 0 }, yerr: 0.3 })
        .plot().xlim(-2, 2).ylim(-2, 2).ylabel(`signal`)");
    // The line is y = x, and its variance 0.09 (1/3 + x²/2).
    let band = picture.within(0, TWO, picture.paths("polygon", BLUE)).remove(0);
    band.iter().for_each(|&(x, y)| {
        assert_near((y - x).abs(), 0.3 * (1.0 / 3.0 + x * x / 2.0).sqrt(), 0.005)
    });
    let dots = picture.each("circle", |node| Some(vec![(number(node, "cx"), number(node, "cy"))]));
    // The pulls are 1, −2 and 1, and their bars set the limits, with a margin of 5%.
    let pulls = picture.within(1, [TWO[0], (-3.25, 2.25)], dots).concat();
    assert_eq!(pulls.len(), 3);
    pulls.iter().zip([1.0, -2.0, 1.0]).for_each(|(dot, pull)| assert_near(dot.1, pull, 0.02));
    ["signal", "pull", "x"].iter().for_each(|label| picture.says(label));
}

#[test]
fn categories_and_asymmetric_errors_are_placed() {
    let picture = draw(
        "plot().points([`a`, `b`], [1, 2], #{ yerr: [[0.5, 0.25], [1, 2]] })
        .points([`c`, `a`], [3, 3], #{ yerr: 1 }).ylim(0, 5)",
    );
    picture.says("a|b|c");
    let bars = |color| {
        let rounded = |(x, y): Point| (x.round() + 0.0, (4.0 * y).round() / 4.0);
        Vec::from_iter(
            picture.lines(0, [(-0.5, 2.5), (0.0, 5.0)], color).concat().into_iter().map(rounded),
        )
    };
    assert_eq!(bars(BLUE), [(0.0, 0.5), (0.0, 2.0), (1.0, 1.75), (1.0, 4.0)]);
    assert_eq!(bars(RED), [(2.0, 2.0), (2.0, 4.0), (0.0, 2.0), (0.0, 4.0)]);
}

#[test]
fn ticks_stay_short_at_any_scale() {
    let picture = draw("plot(1126259462.4 + [-0.0011, 0.0011], [-2e-21, 2e-21]).size(`column`)");
    picture.says("−1.0|−0.5|0.0|0.5|1.0|×10⁻³ + 1126259462.4|−2|−1|0|1|2|×10⁻²¹");
    assert!(picture.0.contains("width=\"243.78pt\""), "86 mm");
}

#[test]
fn formulas_are_set_and_plain_names_are_left_alone() {
    let picture =
        draw(r#"plot().xlabel(`$\sigma_{8}^2$`).ylabel("log_sigma^2").title("$5 or $6, $\tau$")"#);
    ["σ82", "log_sigma^2", "$5 or $6, τ"].iter().for_each(|label| picture.says(label));
    let shifts = picture.each("tspan", |node| {
        Some((node.text()?.to_owned(), node.attribute("dy")?.parse::<f64>().ok()?))
    });
    assert!(
        shifts[0].0 == "8"
            && shifts[0].1 > 0.0
            && shifts[1].0 == "2"
            && shifts[0].1 + shifts[1].1 < 0.0
    );
}

#[test]
fn a_column_of_draws_labels_its_axis() {
    let fit = "model(|m| m.param(`t`, normal(0, 1).iid(3), #{ label: `$\\theta$` })).sample(#{ draws: 50 })";
    draw(&format!("{fit}.t[-1].plot()")).says("θ[2]");
}

#[test]
fn users_text_stays_text() {
    let words = r#"</text><script>&amp; ]]> " $<a>&b$"#;
    let picture = draw(&format!(
        "plot([1, 2], [1, 2], #{{ label: `{words}` }}).title(`{words}`).xticks([1], [`{words}`])"
    ));
    assert_eq!(picture.texts().iter().filter(|text| **text == words.replace('$', "")).count(), 3);
    assert!(
        picture.each("script", |_| Some(())).is_empty()
            && picture.each("a", |_| Some(())).is_empty()
    );
}

#[test]
fn the_pp_plot_gives_upsilon_and_xi() {
    let picture = draw("let of = |sd| model(|m| m.observe(`y`, normal(m.param(`t`, normal(0, 100)), sd), zeros(20)));
        let c = calibrate(of.call(1), of.call(2), #{ t: 0 });
        table(#{ name: [`t`, `t`], truth: [0, 0], mean: [1, -3], sd: [1, 1], rank: [0.2, 0.99] }).pp_plot(#{ predicted: c })");
    // √5, with an error of 0.5 × √32 / √10.
    picture.says("t: Υ = 2.24±0.89 (predicted 2.00), Ξ = 0.500");
}

#[test]
fn a_million_points_make_a_small_file_of_each_kind() {
    let folder = Folder::new();
    folder.text(
        "let fig = plot().points(normal(0, 1).draw(1e6), normal(0, 1).draw(1e6));
        for kind in [`svg`, `pdf`, `png`] { fig.save(\"$/a.\" + kind); }",
    );
    for (name, start) in [("a.svg", &b"<svg"[..]), ("a.pdf", b"%PDF"), ("a.png", b"\x89PNG")] {
        let bytes = folder.read(name);
        assert!(bytes.starts_with(start) && bytes.len() < 600_000, "{name}: {}", bytes.len());
    }
}

#[test]
fn thousands_of_error_bars_are_one_path() {
    let picture = draw("plot().points(linspace(0, 1, 3000), zeros(3000), #{ yerr: 1 })");
    let bars = picture.each("path", |node| {
        Some((node.attribute("stroke")? == BLUE, node.attribute("d")?.matches('M').count()))
    });
    assert_eq!(bars, [(true, 3000)]);
}

#[test]
fn wrong_figures_are_refused() {
    let fit = "let fit = model(|m| { m.param(`a`, normal(0, 1)); m.param(`b`, normal(0, 1)); }).sample(#{ draws: 50 });";
    let deep = format!("plot().xlabel(`$x^{}a{}$`)", "{".repeat(500), "}".repeat(500));
    for (code, phrase) in [
        (r"plot().xlabel(`$\sigam$`)", r"did you mean `\sigma`"),
        (r#"plot().xlabel("$\sigma$")"#, "backticks"),
        ("plot().title(`$x^{2$`)", "has no `}`"),
        ("plot().title(`$x^2^3$`)", "two superscripts"),
        ("plot().title(`$x_$`)", "lacks its argument"),
        (&deep, "1000 characters"),
        (&format!("plot().title(`${}a$`)", r"\hat ".repeat(31)), "nested more than"),
        ("plot().size(`wide`)", "not a length"),
        ("plot().save(`a.png`, #{ dpi: 1e6 })", "`dpi` must be"),
        ("plot().points([1, 2], [1, 2], #{ yerr: [1, 2, 3, 4] })", "[below, above]"),
        ("plot().steps([1, 2], [1, 2])", "3 edges"),
        ("plot().heatmap([1, 2], [1, 2, 3], zeros(3, 2))", "a row for each of the 2 values of x"),
        ("plot().heatmap([1, 2], [1, 2], -eye(2), #{ log: true })", "cannot be negative"),
        ("plot().contours([1, 2, 1], [1, 2, 1], [1, 2, 3])", "(1, 1) has two values"),
        ("plot().contours([1, 2, 3], [1, 2, 3], [1, 2, 3]).save(`a.svg`)", "not in one line"),
        ("plot().exclusion([1, 2], [1, 2], eye(2))", "`below` and `above`"),
        ("plot().xticks([1, 2], [`a`])", "2 ticks but 1 labels"),
        ("panels([plot(), plot()]).heights([1, 2])", "1 rows"),
        (&format!("{fit} fit.corner(#{{ log: `a` }})"), "`a` cannot have a logarithmic axis"),
        (&format!("{fit} fit.corner(#{{ labels: #{{ aa: `x` }} }})"), "did you mean `a`"),
        (&format!("{fit} fit.corner().overlay(fit.corner())"), "corner([a, b])"),
        (&format!("{fit} fit.corner().xlog()"), "`log`"),
        (&format!("{fit} corner([fit, fit], #{{ legend: [`one`] }})"), "each of the 2"),
        ("let f = plot(); loop { f = panels([f, f, f, f]); }", "2000 panels"),
        ("let f = plot(); loop { f = panels([f, plot()]); }", "10 deep"),
        ("corner([])", "from 1 to 7"),
    ] {
        refused(code, &[phrase]);
    }
}

#[test]
fn long_labels_are_wrapped_and_lose_nothing() {
    let words = Vec::from_iter((0..24).map(|i| format!("word{i}"))).join(" ");
    let formula = Vec::from_iter((0..24).map(|i| format!("x_{{{i}}}"))).join("+");
    for label in [words.clone(), words.replace(' ', "_"), format!("${formula}$")] {
        let wanted = label.replace([' ', '$', '{', '}'], "").replace("x_", "x");
        for figure in [
            "plot().xlabel(label)",
            "plot().ylabel(label)",
            "plot().title(label)",
            "panels([plot().title(label), plot()])",
            "plot([1, 2], [1, 2], #{ label: label })",
            "plot().text(0, 0, label)",
            "plot().points([1, 2], [label, `b`])",
            "table(#{ a: [1.5, 2, 4], b: [3, 1, 2.5] }).draws().corner(#{ labels: #{ a: label } })",
        ] {
            let picture = draw(&format!("let label = {label:?}; {figure}.size(`column`)"));
            assert!(
                picture.texts().concat().replace(' ', "").contains(&wanted),
                "{figure} {label}"
            );
            let sizes = picture.each("text", |node| Some(number(node, "font-size")));
            assert!(sizes.iter().all(|&tenths| tenths >= 50.0), "{figure} {label}");
        }
    }
}

/// Setting each accent's base twice made this take 2²⁸ steps.
#[test]
fn accents_can_be_piled_up() {
    let picture = draw(&format!("plot().title(`${}a$`)", r"\hat ".repeat(28)));
    picture.says(&format!("a{}", "ˆ".repeat(28)));
}

#[test]
fn a_figure_says_what_it_leaves_out() {
    let said = |figure: &str| {
        let data = "let x = [1, 2, 3, 4]; let y = [1, NAN, NAN, 2];";
        warnings(&Folder::new(), &format!("{data} {figure}.save(`a.svg`)"))
    };
    for figure in [
        "plot(x, y)",
        "plot().points(y, x)",
        "plot().points(x, x, #{ yerr: y })",
        "plot().band(x, x, y)",
        "plot().bars(x, y)",
        "plot().histogram(y)",
        "plot().steps([0, 1, 2, 3, 4], y)",
        "plot().heatmap([1, 2], [1, 2], matrix([[1, NAN], [NAN, 2]]))",
        "panels([plot(), panels([plot(), plot(x, y)])])",
        "table(#{ y: y }).draws().corner()",
    ] {
        assert!(said(figure).contains("leaves out 2 values that are missing"), "{figure}");
    }
    assert!(said("plot().points(x, [1, 0, 2, 3]).ylog()").contains("1 value that is not positive"));
    assert_eq!(said("plot(x, x).points(x, x).histogram(x).ylog()"), "");
}

#[test]
fn a_title_has_the_digits_of_the_table() {
    // So few draws that any other rule for quantiles would show.
    for weights in ["", ", weight: uniform(0, 1).draw(23)"] {
        let fit = format!("table(#{{ x: gamma(3, 1).draw(23) {weights} }}).draws()");
        let texts = draw(&format!("{fit}.corner()")).texts();
        let title = &texts[texts.iter().position(|text| text == "x =").unwrap() + 1..];
        let cell = format!("${}_{{{}}}^{{{}}}$", title[0], title[2], title[1]).replace('−', "-");
        let table = text(&format!("{fit}.latex(#{{ interval: 0.68 }})"));
        assert!(table.contains(&cell), "{cell}\n{table}");
    }
}

#[test]
fn the_outer_contour_of_a_heavy_tail_is_smooth() {
    // Student's t in two dimensions, whose contours are circles. With ν = 4, 95% lie within 3.73.
    let picture = draw(
        "let scale = sqrt(2 / gamma(2, 1).draw(4000)); let z = || scale * normal(0, 1).draw(4000);
        table(#{ x: z.call(), y: z.call() }).draws().corner(#{ limits: #{ x: [-6, 6], y: [-6, 6] } })",
    );
    let rings = picture.lines(1, [(-6.0, 6.0); 2], BLUE);
    assert_eq!(rings.len(), 2);
    assert_near(radius(&rings[0]), 3.73, 0.3);
    let steps =
        rings[0].windows(2).map(|pair| (pair[0].0 - pair[1].0).hypot(pair[0].1 - pair[1].1));
    assert_near(steps.sum::<f64>() / (2.0 * PI * radius(&rings[0])), 1.0, 0.02);
}
