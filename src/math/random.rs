//! Random streams. Each unit of work has its own, so results do not depend on the thread count.

use rand::rngs::{ChaCha8Rng, Xoshiro256PlusPlus};
use rand::{RngExt, SeedableRng};

pub type Stream = Xoshiro256PlusPlus;

/// The stream of one chain or item. ChaCha spreads the pair, so neighbouring seeds are unrelated.
pub fn stream(seed: u64, index: u64) -> Stream {
    let mut mixer = ChaCha8Rng::seed_from_u64(seed);
    mixer.set_stream(index);
    Stream::from_rng(&mut mixer)
}

/// Uniform on (0, 1). The ends are left out because quantile functions are infinite there.
pub fn uniform(rng: &mut Stream) -> f64 {
    rng.sample(rand::distr::Open01)
}

pub fn normal(rng: &mut Stream) -> f64 {
    rng.sample(rand_distr::StandardNormal)
}
