//! Density estimation by Bayesian field theory (Kinney 2015, Phys. Rev. E 92, 032107).
//!
//! The log density has a prior that damps wiggles shorter than a length ℓ, and the evidence picks
//! ℓ. At ℓ = ∞ the estimate is the maximum-entropy density that has the data's moments, so the
//! evidence ratio also tests that family. Equation numbers are the paper's.
//!
//! ```
//! use priori::density::{Data, Settings, estimate};
//!
//! let values = [0.31, 1.27, -0.52, 0.08, -1.46, 0.73, 2.19, -0.24];
//! let found = estimate(&Data::of(&values), &Settings::default(), &Default::default())?;
//! assert!(found.length_scales()[0].is_infinite());
//! # Ok::<(), priori::Error>(())
//! ```

mod account;
mod axis;
mod column;
mod data;
mod estimate;
mod field;
mod interpolation;
mod joint;
mod lattice;
mod law;
mod layout;
mod line;
mod settings;
mod shear;
mod stored;
mod study;
mod surface;
mod survey;

pub use axis::Axis;
pub use column::{effective_size, of_columns};
pub use data::{Data, Tally, Weights};
pub use estimate::Estimate;
pub use layout::{End, Extent};
pub use settings::{Moment, Settings};
pub use study::estimate;
