//! Samplers and optimisers. Each takes a [`Model`](crate::model::Model) and knows nothing of scripts.

mod chains;
mod checkpoint;
mod compare;
mod cutoff;
mod ensemble;
mod evidence;
mod fingerprint;
mod fit;
mod loo;
mod merge;
mod metropolis;
pub mod nested;
mod nuts;
pub mod optimize;
pub mod prior;
mod sample;
mod saved;
mod start;
mod update;

pub use checkpoint::{Checkpoint, Saving};
pub use compare::compare;
pub use fingerprint::Fingerprint;
pub use fit::Fit;
pub(crate) use fit::gather;
pub use loo::Loo;
pub use merge::merge;
pub use nuts::MetricKind;
pub use sample::{Method, SampleOptions, Stopped, sample, sample_saving};
pub use saved::Recalled;
pub use update::Update;
