//! The Υ-Ξ plane, PP plots, and the window and leakage of a gapped series.

use std::path::Path;

use serde_json::json;

use super::text::typeset;
use super::{Axis, Color, Figure, Layer, Panel, Style};
use crate::distribution::families;
use crate::fisher::outcomes::Outcomes;
use crate::fisher::{Calibration, Row, coverage};
use crate::math::linspace;
use crate::math::rounding::{Notation, plus_minus, significant};
use crate::math::table::Table;
use crate::monitor::Monitor;
use crate::series::{Series, Tier};
use crate::{Result, store};

fn labelled(label: &str, color: Color) -> Style {
    Style { label: Some(label.into()), color: Some(color), ..Style::default() }
}

fn axis(label: &str, log: bool, limits: Option<(f64, f64)>) -> Axis {
    Axis { label: Some(label.into()), log, limits, ticks: None }
}

fn is_shown(row: &&Row) -> bool {
    [row.upsilon(), row.xi()].iter().all(|x| (1e-30..1e30).contains(x))
}

pub fn plane(calibration: &Calibration) -> Result<Figure> {
    let shown = Vec::from_iter(calibration.rows().filter(is_shown));
    let limits = |value: fn(&Row) -> f64| {
        let values = || shown.iter().map(|row| value(row));
        (values().fold(0.5, f64::min) / 1.3, values().fold(2.0, f64::max) * 1.5)
    };
    let (across, up) = (limits(Row::xi), limits(Row::upsilon));
    // On these axes ΥΞ = 1 is a straight line.
    let (x, level) = ([across.0.min(1.0 / up.1), 1.0, across.1.max(1.0 / up.0)], |y: f64| [y; 3]);
    let (bound, floor, roof) = (x.map(f64::recip), 1.0 / x[2], 1.0 / x[0]);
    let region = |label: &str, color: Color, opacity: f64| Style {
        opacity: Some(opacity),
        ..labelled(label, color)
    };
    let rule =
        Style { color: Some(Color::GREY), width: Some(0.6), dashed: true, ..Style::default() };
    let mut layers = vec![
        Layer::band(&x, &level(floor), &bound, region("ΥΞ < 1: only with bias", Color::GREY, 0.3))?,
        Layer::band(&x[..2], &bound[..2], &[roof; 2], region("overconfident", Color::RED, 0.16))?,
        Layer::band(
            &x[1..],
            &[1.0; 2],
            &[roof; 2],
            region("wide and overconfident", Color(0xe6, 0x9f, 0x00), 0.14),
        )?,
        Layer::band(
            &x[1..],
            &bound[1..],
            &[1.0; 2],
            region("wide and conservative", Color::BLUE, 0.12),
        )?,
        Layer::horizontal(1.0, rule.clone())?,
        Layer::vertical(1.0, rule)?,
    ];
    let mut mark = |rows: &[&Row], label: &str, color: Color| -> Result<()> {
        let (xi, upsilon): (Vec<f64>, Vec<f64>) =
            rows.iter().map(|row| (row.xi(), row.upsilon())).unzip();
        if !rows.is_empty() {
            layers.push(Layer::points(
                &xi,
                &upsilon,
                None,
                None,
                Style { size: Some(5.0), ..labelled(label, color) },
            )?);
        }
        Ok(())
    };
    // Each has its own colour while the legend can hold them.
    let mut named = 0;
    for (rows, label, color) in
        [(&calibration.signal, "signal", Color::BLACK), (&calibration.noise, "noise", Color::GREY)]
    {
        let rows = Vec::from_iter(rows.iter().filter(is_shown));
        if rows.len() > 3 {
            mark(&rows, &format!("{label} parameters"), color)?;
            continue;
        }
        for row in rows {
            mark(&[row], &row.name, Color::series(named))?;
            named += 1;
        }
    }
    let (x, y) = (
        axis("Ξ = quoted / exact width", true, Some(across)),
        axis("Υ = error / quoted width", true, Some(up)),
    );
    let mut figure = Figure::single(Panel { layers, x, y, title: None });
    figure.set_size(5.5, 4.2)?;
    Ok(figure)
}

/// The share of truths inside each central interval. A dashed curve is what `predicted` expects.
pub fn pp(injections: &Table, predicted: Option<&Calibration>) -> Result<Figure> {
    let (all, p) = (Outcomes::by_name(injections)?, linspace(0.0, 1.0, 201));
    let count = all.values().map(|own| own.levels.len()).min().unwrap_or(1) as f64;
    let counts = families::named("binomial", vec![count.into(), p.clone().into()])?;
    let [low, high] = counts
        .interval(&0.95.into())?
        .map(|end| end.known().map(|end| Vec::from_iter(end.iter().map(|k| k / count))));
    let mut layers = vec![
        Layer::band(
            &p,
            &low?,
            &high?,
            Style { opacity: Some(0.2), ..labelled("95% band, if calibrated", Color::GREY) },
        )?,
        Layer::line(
            &p,
            &p,
            Style { color: Some(Color::GREY), width: Some(0.6), ..Style::default() },
        )?,
    ];
    let source =
        if predicted.is_some() { "predicted" } else { "normal errors of the measured size" };
    layers.push(Layer::line(
        &[0.0; 2],
        &[0.0; 2],
        Style { dashed: true, width: Some(0.8), ..labelled(source, Color::BLACK) },
    )?);
    let fitted = Vec::from_iter(all.keys().map(String::as_str));
    for (index, (name, own)) in all.iter().enumerate() {
        let (color, total) = (Color::series(index), own.levels.len() as f64);
        let steps =
            own.levels.iter().enumerate().flat_map(|(i, &level)| {
                [(level, i as f64 / total), (level, (i + 1) as f64 / total)]
            });
        let (x, y): (Vec<f64>, Vec<f64>) =
            [(0.0, 0.0)].into_iter().chain(steps).chain([(1.0, 1.0)]).unzip();
        let [spread, offset] =
            match predicted.map(|calibration| calibration.expected(name, &fitted)) {
                Some(expected) => expected?,
                None => own.spread_and_offset(),
            };
        let [upsilon, error] = own.upsilon();
        let mut label = format!("{name}: Υ = {}", plus_minus(upsilon, error, Notation::Tex));
        // Injections alone cannot give Ξ, which compares with the exact analysis.
        if let Some(row) = predicted.and_then(|all| all.rows().find(|row| row.name == *name)) {
            let [upsilon, xi] =
                [spread.hypot(offset), row.xi()].map(|ratio| typeset(&significant(ratio, 3)));
            label += &format!(" (predicted {upsilon}), Ξ = {xi}");
        }
        layers.push(Layer::line(&x, &y, labelled(&label, color))?);
        let curve = Vec::from_iter(p.iter().map(|&p| coverage(p, spread, offset)));
        layers.push(Layer::line(
            &p,
            &curve,
            Style { color: Some(color), dashed: true, width: Some(0.8), ..Style::default() },
        )?);
    }
    let unit = Some((0.0, 1.0));
    let (x, y) = (
        axis("probability of the central interval", false, unit),
        axis("share that hold the truth", false, unit),
    );
    let mut figure = Figure::single(Panel { layers, x, y, title: None });
    figure.set_size(4.6, 4.4)?;
    Ok(figure)
}

pub fn window(series: &Series) -> Result<Figure> {
    let (times, missing) =
        (series.grid.times(), Vec::from_iter(series.mask.iter().map(|kept| 1.0 - kept)));
    let layers = vec![
        Layer::band(&times, &vec![0.0; times.len()], &missing, labelled("missing", Color::GREY))?,
        Layer::line(
            &times,
            &series.window,
            Style { width: Some(0.8), ..labelled("window", Color::BLUE) },
        )?,
    ];
    Ok(Figure::single(Panel {
        layers,
        x: axis("time (s)", false, None),
        y: axis("window", false, Some((0.0, 1.05))),
        title: None,
    }))
}

/// The PSD beside the expected power of the windowed series.
pub fn leakage(series: &Series, monitor: &Monitor) -> Result<Figure> {
    let frequencies =
        Vec::from_iter(series.grid.band.clone().map(|bin| series.grid.frequency(bin)));
    let mut layers = Vec::new();
    for (tier, label, color) in [
        (Tier::Whittle, "PSD", Color::BLACK),
        (Tier::ScaledWhittle, "PSD × window power", Color::GREY),
        (Tier::Convolved, "windowed, with leakage", Color::RED),
    ] {
        layers.push(Layer::line(
            &frequencies,
            &series.total_variance(tier, monitor)?,
            Style { dashed: tier == Tier::ScaledWhittle, ..labelled(label, color) },
        )?);
    }
    Ok(Figure::single(Panel {
        layers,
        x: axis("frequency (Hz)", true, None),
        y: axis("power per Hz", true, None),
        title: None,
    }))
}

/// Writes a page on which a reader moves a point in the plane. It needs no other file.
pub fn explorer(calibration: &Calibration, path: &Path) -> Result<()> {
    let point = |row: &Row| {
        let offset = row.bias / row.quoted;
        json!({ "name": row.name, "upsilon": row.upsilon(), "xi": row.xi(), "offset": offset })
    };
    let points = serde_json::Value::from_iter(calibration.rows().filter(is_shown).map(point));
    // No name can then end the script.
    let points = points.to_string().replace('<', "\\u003c");
    store::write(
        path,
        include_str!("explorer.html").replace("[/* parameters */]", &points).as_bytes(),
    )
}
