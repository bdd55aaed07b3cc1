//! How much care the fringe of the bound needs.
//!
//! Points stick in the fringe. Usually that is harmless, since they lie near the contour and soon
//! die. In the neck of a funnel or a corner of the cube, though, they are the highest points and
//! the ancestors of all later ones, and copies of them make ln Z fall short. So the higher the
//! fringe ranks among the live points, the more is spent on it.

use super::Point;

/// Mean ranks of the fringe, from 0 to 1, that call for no care and for all of it. Round contours
/// give about 0.1, and funnels 0.5 or more.
const HARMLESS: f64 = 0.27;
const HARMFUL: f64 = 0.42;
/// The number of points that the mean remembers.
const MEMORY: f64 = 30.0;

pub struct Caution {
    dimension: usize,
    mean_rank: f64,
}

impl Caution {
    pub fn new(dimension: usize) -> Self {
        Self { dimension, mean_rank: HARMLESS }
    }

    pub fn observe<'a>(&mut self, fringe: impl Iterator<Item = &'a Point>, live: &[Point]) {
        if self.weight() == 0.0 {
            return;
        }
        for point in fringe {
            let below = live.iter().filter(|other| other.value < point.value).count();
            self.mean_rank += (below as f64 / live.len() as f64 - self.mean_rank) / MEMORY;
        }
    }

    /// In a plane the ellipsoids follow a neck closely enough without help.
    fn weight(&self) -> f64 {
        (self.dimension.saturating_sub(2) as f64 / 2.0).min(1.0)
    }

    fn between(&self, relaxed: f64, careful: f64) -> f64 {
        let level = ((self.mean_rank - HARMLESS) / (HARMFUL - HARMLESS)).clamp(0.0, 1.0);
        relaxed + (careful - relaxed) * level * self.weight()
    }

    /// The power at which the bound's density falls in the fringe.
    pub fn decay(&self) -> f64 {
        self.between(5.0, 2.0)
    }

    /// The length of the walk that stirs a point in the fringe.
    pub fn sweeps(&self) -> usize {
        self.between(2.0, 20.0).round() as usize
    }

    /// How much worse than the last batch the next is assumed to be, if the outline is not renewed.
    pub fn ageing(&self) -> f64 {
        self.between(1.2, 5.0)
    }
}
