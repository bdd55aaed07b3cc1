//! Samplers and optimisers. Each takes a [`Model`](crate::model::Model) and knows nothing of scripts.

mod chains;
mod fit;
mod nuts;
mod sample;
mod start;

pub use fit::Fit;
pub use nuts::MetricKind;
pub use sample::{Method, SampleOptions, Stopped, sample};
