//! Figures for papers, as SVG or PNG.
//!
//! A [`Figure`] only describes what to show. Saving it lays it out as a list of marks measured in
//! points, which plotters writes as SVG and resvg turns into pixels.
//!
//! ```
//! use priori::plot::{Figure, Layer, Panel, Style};
//!
//! let line = Layer::line(&[1.0, 2.0, 3.0], &[1.0, 4.0, 9.0], Style::default())?;
//! let mut figure = Figure::single(Panel { layers: vec![line], ..Panel::default() });
//! figure.panel_mut()?.x.label = Some("θ".into());
//! assert!(figure.svg()?.contains('θ'));
//! # Ok::<(), priori::Error>(())
//! ```

mod axes;
pub mod calibration;
mod characters;
mod color;
mod contour;
mod corner;
pub mod density;
mod ellipses;
mod figure;
mod geometry;
mod heatmap;
mod histogram;
mod joint;
mod layer;
mod layout;
mod legend;
mod mark;
mod output;
mod render;
mod sample;
mod scale;
mod smoothing;
pub mod spark;
pub mod standard;
#[cfg(test)]
mod tests;
mod text;
mod thinning;
mod ticks;
mod title;
mod trace;

pub use color::Color;
pub use corner::{CornerOptions, corner};
pub use ellipses::ellipses;
pub use figure::{Axis, Figure, Panel};
pub use layer::{Layer, Style};
pub use sample::Marginal;
pub use trace::trace;
