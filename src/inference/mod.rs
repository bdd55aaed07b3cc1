//! Samplers and optimisers. Each takes a [`Model`](crate::model::Model) and knows nothing of scripts.

mod chains;
mod fit;
pub mod nested;
mod nuts;
mod sample;
mod start;

pub use fit::Fit;
pub use nuts::MetricKind;
pub use sample::{Method, SampleOptions, Stopped, sample};
