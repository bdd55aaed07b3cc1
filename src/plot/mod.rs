//! Figures for papers, as PDF, SVG or PNG.
//!
//! A [`Figure`] only describes what to show. Saving it lays it out as a list of marks measured in
//! points, which are written as PDF or SVG. resvg turns the SVG into pixels.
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
pub mod fitted;
mod font;
mod geometry;
mod heatmap;
mod histogram;
mod joint;
mod lattice;
mod layer;
mod layout;
mod legend;
mod mark;
mod omissions;
mod output;
mod paragraph;
mod pdf;
pub mod posterior;
mod render;
mod sample;
mod scale;
mod scan;
mod settle;
mod smoothing;
pub mod spark;
pub mod standard;
mod svg;
#[cfg(test)]
mod tests;
pub mod tex;
mod text;
mod thinning;
mod ticks;
mod title;
mod trace;
mod typesetting;

pub use color::Color;
pub use corner::{LEVELS, corner};
pub use figure::{Axis, Direction, Figure, Panel, inches};
pub use layer::{Layer, Marker, Style};
pub use posterior::element_label;
pub use sample::Marginal;
pub use scan::Look;
pub use title::{asymmetric, central};
pub use trace::trace;
