//! Posterior draws as data.

use super::data::{Data, Weights};
use super::layout::{End, Extent};
use crate::Result;
use crate::draws::diagnostics::Diagnoser;
use crate::draws::{Column, Design};
use crate::error::invalid;

/// How many independent draws `values` are worth, unless their weights say so.
pub fn effective_size(values: &[f64], design: &Design) -> Option<f64> {
    let size = match *design {
        Design::Chains(chains) => Diagnoser::new(values.len(), chains).diagnose(values).ess_bulk,
        Design::Equal(size) => size,
        Design::Weighted(_) => return None,
    };
    // Chains can beat independent draws at a mean, but not at a histogram.
    (!size.is_nan()).then(|| size.min(values.len() as f64).max(1.0))
}

/// The draws of one number or two, with their weights and effective size, and their supports.
pub fn of_columns<'a>(columns: &[&'a Column]) -> Result<(Data<'a>, [Extent; 2])> {
    let Some(design) = columns.first().map(|column| column.design()) else {
        invalid!("there is no column of draws here")
    };
    let elements =
        columns.iter().flat_map(|&column| (0..column.shape().size()).map(move |i| (column, i)));
    let elements: Vec<(&Column, usize)> = elements.collect();
    if elements.len() > 2 {
        invalid!(
            "a density has one or two dimensions, but these are draws of {} numbers\n\
             Pick one, as in `fit.theta[0]`.",
            elements.len()
        );
    } else if !columns.iter().all(|column| std::ptr::eq(column.design(), design)) {
        invalid!("these columns come from different runs, so their draws do not pair up");
    }
    let mut data = Data {
        weights: design.weights().map_or(Weights::Equal, Weights::Importance),
        ..Data::default()
    };
    let mut extents = [Extent::default(); 2];
    for (extent, &(column, i)) in extents.iter_mut().zip(&elements) {
        if let Some((low, high)) = column.bounds(i) {
            extent.ends = [End::Limit(low), End::Limit(high)];
            extent.periodic =
                elements.len() == 1 && column.is_periodic() && (high - low).is_finite();
        }
        data.coordinates.push(&column.elements()[i]);
        let size = effective_size(&column.unwrapped(i), design);
        data.effective_size = data.effective_size.into_iter().chain(size).reduce(f64::min);
    }
    let label =
        |&(column, i): &(&Column, usize)| Some(column.shape().element_name(column.label()?, i));
    data.labels = elements.iter().map(label).collect::<Option<_>>().unwrap_or_default();
    Ok((data, extents))
}
