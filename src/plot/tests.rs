//! Whole figures, from layers to files.

use super::geometry::Rectangle;
use super::layout::lay_out;
use super::mark::Mark;
use super::text::Text;
use super::*;
use crate::math::random::{normal, stream};

fn normals(count: usize, mean: f64, sd: f64, seed: u64) -> Vec<f64> {
    let mut rng = stream(seed, 0);
    (0..count).map(|_| mean + sd * normal(&mut rng)).collect()
}

fn marginals(columns: &[Vec<f64>]) -> Vec<Marginal<'_>> {
    let numbered = columns.iter().enumerate();
    numbered.map(|(index, values)| Marginal::new(format!("θ[{index}]"), values)).collect()
}

fn figure(layer: crate::Result<Layer>) -> Figure {
    Figure::single(Panel { layers: vec![layer.unwrap()], ..Panel::default() })
}

fn labelled(label: &str) -> Style {
    Style { label: Some(label.into()), ..Style::default() }
}

/// The strokes drawn in the first colour of the palette.
fn curves(figure: &Figure) -> Vec<Mark> {
    let mut marks = lay_out(figure).unwrap().marks;
    marks.retain(|mark| matches!(mark, Mark::Stroke(_, pen) if pen.color == Color::BLUE));
    marks
}

/// The text of a figure, after checking that all marks are on the page and no text overlaps.
fn tidy_text(figure: &Figure) -> Vec<Text> {
    let page = lay_out(figure).unwrap();
    let area = Rectangle::new((0.0, 0.0), page.size);
    let mut texts: Vec<Text> = Vec::new();
    for mark in page.marks {
        match mark {
            Mark::Stroke(path, _) | Mark::Fill(path, _) => {
                assert!(path.iter().all(|&point| area.contains(point)))
            }
            Mark::Block(block, _) => assert!(area.encloses(&block)),
            Mark::Dot(centre, _) => assert!(area.contains(centre)),
            Mark::Text(text) if text.content.is_empty() => {}
            Mark::Text(text) => {
                let bounds = text.bounds();
                assert!(area.encloses(&bounds), "{text:?}");
                let clash = texts.iter().find(|other| other.bounds().overlap(&bounds).is_some());
                assert!(clash.is_none(), "{text:?} overlaps {clash:?}");
                texts.push(text);
            }
        }
    }
    texts
}

#[test]
fn awkward_numbers_give_tidy_figures() {
    let (style, infinity) = (Style::default, f64::INFINITY);
    let sets = [
        vec![],
        vec![0.0],
        vec![3.5; 3],
        vec![f64::NAN, infinity, -infinity],
        vec![-1e308, 1.0, 1e308],
        vec![f64::MIN, 0.0, f64::MAX],
        vec![f64::MAX; 3],
        vec![0.0, 5e-324, 1e-323],
        vec![5e-324, 1.0, f64::MAX],
        vec![1.0, 1.0 + f64::EPSILON, 1.0 + 2.0 * f64::EPSILON],
        vec![1e13, 1e13 + 1.0, 1e13 + 5.0],
        vec![1.0, infinity, 2.0],
    ];
    for x in &sets {
        for y in sets.iter().filter(|y| y.len() == x.len()) {
            let errors: Vec<f64> = y.iter().map(|y| y.abs()).collect();
            let z = y.repeat(x.len());
            let layers = [
                Layer::line(x, y, Style { dashed: true, ..labelled("line") }),
                Layer::points(x, y, Some(&errors), Some(&errors), style()),
                Layer::band(x, x, y, style()),
                Layer::histogram(x, None, None, style()),
                Layer::bars(x, y, style()),
                Layer::grid(x, x, &z, Look::Colors, style()),
                Layer::grid(x, x, &z, Look::Contours(Vec::new()), style()),
                Layer::scattered(x, &[1.0, 3.0, 2.0], y, Look::Colors, style()),
                Layer::scattered(x, y, &[1.0, 3.0, 2.0], Look::Contours(Vec::new()), style()),
                Layer::scattered(
                    x,
                    &[1.0, 3.0, 2.0],
                    y,
                    Look::Below(2.0),
                    Style { log: true, ..style() },
                ),
                Layer::grid(x, x, &z, Look::Above(2.0), style()),
                Layer::steps(x, &y[..y.len().max(1) - 1], style()),
            ];
            for layer in layers.into_iter().flatten() {
                for log in [false, true] {
                    let axis = Axis { log, ..Axis::default() };
                    let panel = Panel {
                        layers: vec![layer.clone()],
                        x: axis.clone(),
                        y: axis,
                        title: None,
                    };
                    let figure = Figure::single(panel);
                    match figure.svg() {
                        Ok(_) => assert!(tidy_text(&figure).len() >= 4, "{layer:?} {log}"),
                        Err(error) => {
                            let says = |phrase| error.to_string().contains(phrase);
                            assert!(log && says("positive") || says("not in one line"), "{error}")
                        }
                    }
                }
            }
            let columns = [x.clone(), y.clone()];
            let columns = marginals(&columns);
            for made in [corner(&columns, None, &LEVELS), trace(&columns, 1, &[])] {
                match made {
                    Ok(figure) => assert!(!tidy_text(&figure).is_empty()),
                    Err(error) => {
                        assert!(error.to_string().contains("no finite values"), "{error}")
                    }
                }
            }
        }
    }
}

#[test]
fn corner_plots_label_their_contours_and_stay_tidy_at_any_size() {
    let columns = [
        normals(500, 1.32e-12, 5e-14, 1),
        normals(500, 4009.0, 12.0, 2),
        normals(500, 1126259462.4, 0.001, 3),
        normals(500, 3.0, 1.0, 4).into_iter().map(f64::round).collect(),
        vec![2.5; 500],
    ];
    let mut figure = corner(&marginals(&columns), None, &LEVELS).unwrap();
    for (width, height) in [(7.0, 7.0), (3.4, 3.4), (2.0, 9.0)] {
        figure.set_size(width, height).unwrap();
        let texts = tidy_text(&figure);
        for wanted in ["68% credible region", "95% credible region", "×10⁻¹²", "+ 1126259462.4"]
        {
            assert!(texts.iter().any(|text| text.content.contains(wanted)), "{wanted}");
        }
    }
}

#[test]
fn corner_plots_take_from_one_to_forty_parameters() {
    let columns: Vec<_> = (0..41).map(|seed| normals(50, 0.0, 1.0, seed)).collect();
    let plot = |count| corner(&marginals(&columns[..count]), None, &LEVELS);
    for count in [1, 2, 30] {
        let titles =
            tidy_text(&plot(count).unwrap()).into_iter().filter(|text| text.content.ends_with('='));
        assert_eq!(titles.count(), count);
    }
    assert!(plot(41).unwrap_err().to_string().contains("at most 40"));
    assert!(plot(0).is_err());
}

#[test]
fn trace_plots_name_chains_and_count_divergences() {
    let columns = [normals(400, 0.0, 1.0, 1), normals(400, 1e-21, 1e-22, 2)];
    let texts = tidy_text(&trace(&marginals(&columns), 4, &[3, 399]).unwrap());
    assert!(
        ["chain 3", "2 divergent"]
            .iter()
            .all(|wanted| texts.iter().any(|text| text.content == *wanted))
    );
    assert!(
        trace(&marginals(&columns), 3, &[]).is_err()
            && trace(&marginals(&columns), 4, &[400]).is_err()
    );
}

#[test]
fn a_legend_avoids_the_data_even_when_they_fill_the_panel() {
    let x: Vec<f64> = (0..2000).map(f64::from).collect();
    for y in [x.clone(), x.iter().map(|x| x.sin()).collect()] {
        let figure = figure(Layer::line(&x, &y, labelled("signal")));
        let label = tidy_text(&figure).into_iter().find(|text| text.content == "signal").unwrap();
        assert!(!curves(&figure).iter().any(|curve| curve.touches(&label.bounds())));
    }
}

#[test]
fn lines_break_where_an_axis_cannot_show_them() {
    let x = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0];
    let mut plot =
        figure(Layer::line(&x, &[1.0, 2.0, f64::NAN, 1.0, 2.0, 0.0, 1.0, 2.0], Style::default()));
    let shared = plot.clone();
    plot.panel_mut().unwrap().y.log = true;
    assert_eq!((curves(&shared).len(), curves(&plot).len()), (2, 3));

    let mut plot = figure(Layer::line(&x, &[-1.0; 8], Style::default()));
    plot.panel_mut().unwrap().y.log = true;
    assert!(plot.svg().unwrap_err().to_string().contains("y axis is logarithmic"));
}

#[test]
fn a_million_points_make_a_small_file() {
    let (x, y) = (normals(1_000_000, 0.0, 1.0, 1), normals(1_000_000, 0.0, 1.0, 2));
    let times: Vec<f64> = (0..1_000_000).map(f64::from).collect();
    let style = Style::default;
    for layer in [
        Layer::line(&times, &y, style()),
        Layer::line(&x, &y, style()),
        Layer::points(&x, &y, None, None, style()),
    ] {
        assert!(figure(layer).svg().unwrap().len() < 600_000);
    }
}

#[test]
fn users_text_stays_text() {
    let mut plot = figure(Layer::vertical(1.0, labelled(&"long ".repeat(200))));
    plot.set_title("</text><b opacity=\"1\"> & \u{0}\u{1b}\u{ffff}χ²".into());
    let svg = plot.svg().unwrap();
    let document = resvg::usvg::roxmltree::Document::parse(&svg).unwrap();
    let mut contents = document.descendants().filter_map(|node| node.text());
    assert!(contents.any(|text| text.trim() == "</text><b opacity=\"1\"> & χ²"));
    let words = tidy_text(&plot).into_iter().map(|text| text.content.matches("long").count());
    assert_eq!(words.sum::<usize>(), 200);
}

#[test]
fn files_take_their_format_from_the_extension() {
    let folder = tempfile::tempdir().unwrap();
    let mut plot = figure(Layer::grid(
        &[0.0, 1.0],
        &[0.0, 1.0],
        &[0.0, 0.0, 1.0, 0.0],
        Look::Colors,
        Style::default(),
    ));
    plot.set_size(4.0, 3.0).unwrap();
    assert_eq!(plot.to_string(), "Figure with heat map (4.0 × 3.0 in)");
    let saved = |name| {
        plot.save(&folder.path().join(name))
            .map(|()| std::fs::read(folder.path().join(name)).unwrap())
    };
    assert!(saved("a.svg").unwrap().starts_with(b"<svg"));
    assert!(saved("a.jpg").unwrap_err().to_string().contains(".svg or .png"));

    let image = resvg::tiny_skia::Pixmap::decode_png(&saved("a.PNG").unwrap()).unwrap();
    assert_eq!((image.width(), image.height()), (1200, 900));
    let color =
        |x, y| image.pixel(x, y).map(|pixel| Color(pixel.red(), pixel.green(), pixel.blue()));
    // The one high cell is at the second x and the first y: the bottom right.
    let expected = [Color::WHITE, Color::viridis(1.0), Color::viridis(0.0)].map(Some);
    assert_eq!([color(0, 0), color(800, 700), color(800, 200)], expected);
}

#[test]
fn wrong_requests_are_refused() {
    let message = Layer::line(&[1.0, 2.0], &[1.0], Style::default()).unwrap_err().to_string();
    assert_eq!(message, "x has 2 values but y has 1");
    assert!(Layer::histogram(&[1.0], Some(&[-1.0]), None, Style::default()).is_err());
    assert!(Layer::vertical(0.0, Style { opacity: Some(f64::NAN), ..Style::default() }).is_err());
    let mut grid = Figure::grid(vec![Figure::single(Panel::default()); 2], 2).unwrap();
    assert!(grid.panel_mut().unwrap_err().to_string().contains("2 panels"));
    assert!(grid.set_size(0.0, 3.0).is_err());
}
