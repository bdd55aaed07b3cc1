//! Saying what a figure leaves out, since its reader cannot see that.

use indexmap::IndexSet;

use super::figure::{Figure, Panel};
use super::layer::{Layer, Shape};
use crate::monitor::Monitor;

impl Figure {
    /// Warns of each layer that has values which cannot be drawn.
    pub fn warn_of_omissions(&self, monitor: &Monitor) {
        let panels = self.panels();
        let layers =
            panels.iter().flat_map(|panel| panel.layers.iter().map(move |one| (panel, one)));
        let warnings = layers.flat_map(|(panel, layer)| omissions(panel, layer));
        IndexSet::<String>::from_iter(warnings).iter().for_each(|warning| monitor.warn(warning));
    }
}

fn omissions(panel: &Panel, layer: &Layer) -> impl Iterator<Item = String> {
    // A curve or a bar that runs to zero is seen to leave the panel, but a point just vanishes.
    let vanishes = |&&(x, y): &&(f64, f64)| panel.x.log && x <= 0.0 || panel.y.log && y <= 0.0;
    let unlogged = match &*layer.shape {
        Shape::Points { points, .. } => points.iter().filter(vanishes).count(),
        _ => 0,
    };
    let causes =
        [(layer.missing, "missing or infinite"), (unlogged, "not positive, on a logarithmic axis")];
    causes.into_iter().filter(|&(count, _)| count > 0).map(|(count, cause)| {
        let label = layer.style.label.as_ref().map_or(String::new(), |label| format!(" {label:?}"));
        let values = if count == 1 { "value that is" } else { "values that are" };
        format!("the figure leaves out {count} {values} {cause} ({}{label})", layer.shape.name())
    })
}
