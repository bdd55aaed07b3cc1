//! Histograms one line high.

use crate::distribution::{Distribution, Kind, Side};
use crate::draws::Column;
use crate::graph::Value;
use crate::math::rounding::round_by_error;
use crate::math::{Array, linspace, text};

const BINS: usize = 32;
/// The share of the weight that may lie beyond each end.
const TAIL: f64 = 0.005;

/// Bars between the two `ends`, for the mass below each edge that `cdf` gives.
fn line(ends: &[f64], whole: bool, cdf: impl FnOnce(Array) -> Option<Array>) -> Option<String> {
    let (low, high) = (*ends.first()?, *ends.last()?);
    if !(low < high && (high - low).is_finite()) {
        return None;
    }
    let edges = match whole {
        true => {
            let width = ((high - low + 1.0) / BINS as f64).ceil();
            (0..=((high - low + 1.0) / width).ceil() as usize)
                .map(|i| low - 0.5 + width * i as f64)
                .collect()
        }
        false => linspace(low, high, BINS + 1),
    };
    let masses = Vec::from_iter(cdf(edges.into())?.windows(2).map(|pair| pair[1] - pair[0]));
    let top = masses.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    let bar =
        |mass: &f64| " ▁▂▃▄▅▆▇█".chars().nth((8.0 * mass / top).ceil() as usize).unwrap_or('█');
    let label =
        |x: f64| if whole { text::plain(x) } else { round_by_error(x, (high - low) / 2.0).0 };
    Some(format!("{} {} {}", label(low), String::from_iter(masses.iter().map(bar)), label(high)))
}

/// For a proper distribution of one number.
pub fn distribution(law: &Distribution) -> Option<String> {
    let ends = Some(law)
        .filter(|law| law.shape().is_scalar())?
        .quantile(&vec![TAIL, 1.0 - TAIL].into())
        .ok()?;
    line(&ends.known().ok()?, law.kind() == Kind::Discrete, |edges| {
        Some(
            law.ln_mass(&Value::from(edges), Side::Below)
                .ok()?
                .known()
                .ok()?
                .iter()
                .map(|mass| mass.exp())
                .collect(),
        )
    })
}

/// For draws of one number.
pub fn column(column: &Column) -> Option<String> {
    let ends = Some(column)
        .filter(|column| column.shape().is_scalar())?
        .quantile(&vec![TAIL, 1.0 - TAIL].into())
        .ok()?;
    let whole = column.elements()[0].iter().all(|x| x.fract() == 0.0);
    let ends =
        Vec::from_iter(ends.known().ok()?.iter().map(|&end| if whole { end.round() } else { end }));
    line(&ends, whole, |edges| column.cdf(&edges).ok()?.known().ok())
}
