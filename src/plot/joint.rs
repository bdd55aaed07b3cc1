//! Regions of highest density in two dimensions.
//!
//! The draws are binned and smoothed on a grid that is sheared along their regression line, so a
//! thin ridge stays thin, and stretched far from the centre, so heavy tails fit on it. Smoothing
//! widens a density, so each level is set by the share of the draws above it, not by an integral.

use super::contour::Field;
use super::geometry::Point;
use super::lattice::{Grid, Lattice};
use super::sample::Sample;

/// With more effective draws than this, a level is set by the nodes that they were shared between.
/// That saves a sort, and moves a contour by far less than its noise.
const PLENTY: f64 = 8000.0;
/// Where a kernel covers fewer effective draws than this, they are smoothed [`WIDER`] times more,
/// or a contour in a tail would be ragged. Those near a peak keep its edges sharp.
const FEW: f64 = 100.0;
const WIDER: f64 = 3.0;

/// A draw whose coordinates are fractions of the panel.
#[derive(Clone, Copy)]
pub struct Draw {
    pub x: f64,
    pub y: f64,
    pub weight: f64,
}

/// For each probability, the closed rings around the densest region that holds it.
///
/// Weights are positive and at most 1. The rings may cross `bounds`, the least and greatest
/// corners of the support, and are to be cut there. Draws in the order of x take the least time.
pub fn regions(
    mut draws: Vec<Draw>,
    bounds: [Point; 2],
    probabilities: &[f64],
) -> Vec<Vec<Vec<Point>>> {
    // Repeats, from rejected moves or resampling, count as one heavier draw and not as a peak.
    draws.sort_unstable_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
    draws.dedup_by(|repeat, first| {
        let same = (repeat.x, repeat.y) == (first.x, first.y);
        first.weight += if same { repeat.weight } else { 0.0 };
        same
    });
    let total: f64 = draws.iter().map(|draw| draw.weight).sum();
    let per_weight = total.recip();
    let effective_size =
        1.0 / draws.iter().map(|draw| (draw.weight * per_weight).powi(2)).sum::<f64>();
    let typical = resample(&draws, total);
    let slope = slope(&typical);
    let x: Vec<f64> = typical.iter().map(|point| point.0).collect();
    let residuals: Vec<f64> = typical.iter().map(|point| point.1 - slope * point.0).collect();
    let (Some(x), Some(residuals)) = (Sample::new(&x, None), Sample::new(&residuals, None)) else {
        return vec![Vec::new(); probabilities.len()];
    };
    let grids = |bandwidth| [&x, &residuals].map(|sample| Grid::new(sample, bandwidth));
    // The stretch does not depend on the bandwidth.
    let [across, up] = grids(1.0);
    for draw in &mut draws {
        (draw.x, draw.y) = (across.stretch(draw.x), up.stretch(draw.y - slope * draw.x));
    }
    let smoothed = |bandwidth| {
        let lattice = |factor| Lattice::new(grids(factor * bandwidth), bounds, slope);
        surface(&draws, total / effective_size, effective_size > PLENTY, [1.0, WIDER].map(lattice))
    };

    // A bandwidth that suits a normal blurs a ring or a banana. A narrower one is taken as long as
    // it holds the same probability in a clearly smaller area, given enough draws to tell.
    let mut bandwidth = 1.3 * effective_size.powf(-1.0 / 6.0);
    let mut best = smoothed(bandwidth);
    let has_area = x.spread().min(residuals.spread()) > Grid::FINEST;
    let attempts = if has_area && effective_size >= 300.0 { 3 } else { 0 };
    for _ in 0..attempts {
        bandwidth *= 0.55;
        let sharper = smoothed(bandwidth);
        if sharper.area(0.8) >= 0.92 * best.area(0.8) {
            break;
        }
        best = sharper;
    }
    let rings = |&probability: &f64| {
        let mut rings = best.field.paths(best.level(probability));
        rings.iter_mut().flatten().for_each(|point| point.1 += slope * point.0);
        rings
    };
    probabilities.iter().map(rings).collect()
}

/// A smoothed density over x and the residual of y.
struct Surface {
    field: Field,
    /// The area of the support around each node.
    areas: Vec<f64>,
    /// The density at each draw.
    heights: Option<Sample>,
}

impl Surface {
    fn level(&self, probability: f64) -> f64 {
        let level =
            self.heights.as_ref().map_or(0.0, |heights| heights.quantile(1.0 - probability));
        level.max(f64::MIN_POSITIVE)
    }

    /// The area of the densest region that holds `probability`.
    fn area(&self, probability: f64) -> f64 {
        let level = self.level(probability);
        self.field
            .z
            .iter()
            .zip(&self.areas)
            .filter(|node| *node.0 >= level)
            .map(|node| node.1)
            .sum()
    }
}

/// The `draws` are sheared and stretched. `usual` is the weight of one effective draw.
fn surface(draws: &[Draw], usual: f64, plenty: bool, [fine, wide]: [Lattice; 2]) -> Surface {
    let (masses, beyond) = fine.binned(draws.iter().map(|draw| ((draw.x, draw.y), draw.weight)));

    // The share of each node's mass that is smoothed widely. Even among few draws, a peak is no tail.
    let nearby = fine.blurred(&masses);
    let few = (FEW * usual * fine.peak()).min(0.3 * nearby.iter().copied().fold(0.0, f64::max));
    let thin = Vec::from_iter(nearby.iter().map(|mass| (1.0 - mass / few).max(0.0)));
    let split = || masses.iter().zip(&thin);
    let tail = fine.places().zip(split().map(|(mass, thin)| mass * thin));
    let tail = wide.density(&wide.binned(tail.filter(|part| part.1 > 0.0)).0);
    let mut density =
        fine.density(&Vec::from_iter(split().map(|(mass, thin)| mass * (1.0 - thin))));
    for (density, place) in density.iter_mut().zip(fine.places()) {
        *density += wide.shares(place).map_or(0.0, |shares| interpolated(&tail, shares));
    }
    // An empty rim closes every contour.
    let (columns, rows) = (fine.across.nodes.len(), fine.up.nodes.len());
    for (row, line) in density.chunks_mut(columns).enumerate() {
        (line[0], line[columns - 1]) = (0.0, 0.0);
        if row == 0 || row == rows - 1 {
            line.fill(0.0);
        }
    }

    // A draw's own kernel is taken out, or regions would hold these draws but too few fresh ones.
    let without = |weight: f64, full: f64, node: usize| {
        let own = fine.own(node) * (1.0 - thin[node] + thin[node] / WIDER.powi(2));
        (full - weight * own).max(0.3 * full)
    };
    let height = |draw: &Draw| {
        let Some(shares) = fine.shares((draw.x, draw.y)) else { return 0.0 };
        without(draw.weight, interpolated(&density, shares), shares[0].0)
    };
    let (heights, weights): (Vec<f64>, Vec<f64>) = if plenty {
        let filled = masses.iter().enumerate().filter(|node| *node.1 > 0.0);
        let nodes = filled.map(|(node, &mass)| (without(usual, density[node], node), mass));
        nodes.chain([(0.0, beyond)]).unzip()
    } else {
        draws.iter().map(|draw| (height(draw), draw.weight)).unzip()
    };
    let heights = Sample::new(&heights, Some(&weights));
    let field = Field { x: fine.across.nodes, y: fine.up.nodes, z: density };
    Surface { field, areas: fine.areas, heights }
}

fn interpolated(values: &[f64], shares: [(usize, f64); 4]) -> f64 {
    shares.iter().map(|&(node, share)| share * values[node]).sum()
}

/// Up to a few thousand equally weighted points, from which to judge the shape of the cloud.
fn resample(draws: &[Draw], total: f64) -> Vec<Point> {
    let step = total / draws.len().min(2000) as f64;
    let (mut points, mut owed) = (Vec::new(), step / 2.0);
    for draw in draws {
        owed += draw.weight;
        while owed >= step {
            points.push((draw.x, draw.y));
            owed -= step;
        }
    }
    points
}

/// The regression of y on x among the points in view, which far outliers cannot tilt.
fn slope(points: &[Point]) -> f64 {
    let seen = || points.iter().filter(|(x, y)| (0.0..=1.0).contains(x) && (0.0..=1.0).contains(y));
    let count = seen().count() as f64;
    let mean = seen().fold((0.0, 0.0), |sum, (x, y)| (sum.0 + x / count, sum.1 + y / count));
    let variance: f64 = seen().map(|(x, _)| (x - mean.0).powi(2)).sum();
    let covariance: f64 = seen().map(|(x, y)| (x - mean.0) * (y - mean.1)).sum();
    if variance > 1e-12 * count { covariance / variance } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::random::{Stream, normal, stream, uniform};
    use crate::plot::geometry::{distance, surrounds};

    const OPEN: [Point; 2] = [(-1e9, -1e9), (1e9, 1e9)];

    fn draws(count: usize, seed: u64, point: impl Fn(&mut Stream) -> Point) -> Vec<Draw> {
        let mut rng = stream(seed, 0);
        (0..count).map(|_| point(&mut rng)).map(|(x, y)| Draw { x, y, weight: 1.0 }).collect()
    }

    /// A normal draw whose standard deviation is a tenth of the panel.
    fn bell(rng: &mut Stream) -> f64 {
        0.5 + 0.1 * normal(rng)
    }

    fn assert_radius(rings: &[Vec<Point>], expected: f64) {
        assert_eq!(rings.len(), 1);
        let radii = || rings[0].iter().map(|&point| 10.0 * distance(point, (0.5, 0.5)));
        let mean = radii().sum::<f64>() / rings[0].len() as f64;
        assert!((mean - expected).abs() < 0.02, "{mean}");
        assert!(radii().all(|radius| (radius - expected).abs() < 0.15));
    }

    #[test]
    fn the_68_percent_contour_of_a_unit_normal_has_radius_1_51() {
        let found = regions(draws(40_000, 1, |rng| (bell(rng), bell(rng))), OPEN, &[0.68, 0.95]);
        assert_radius(&found[0], 1.51);
        assert_radius(&found[1], 2.448);
    }

    #[test]
    fn weights_shape_the_contour() {
        let mut draws = draws(80_000, 2, |rng| (uniform(rng), uniform(rng)));
        for draw in &mut draws {
            draw.weight = (-50.0 * distance((draw.x, draw.y), (0.5, 0.5)).powi(2)).exp();
        }
        assert_radius(&regions(draws, OPEN, &[0.68])[0], 1.51);
    }

    #[test]
    fn a_strong_correlation_stays_thin() {
        let width = 0.1 * (1.0 - 0.99999f64.powi(2)).sqrt();
        let ridge = |rng: &mut Stream| {
            let x = bell(rng);
            (x, x + width * normal(rng))
        };
        let found = regions(draws(4000, 3, ridge), OPEN, &[0.68]);
        let widest = found[0].iter().flatten().map(|(x, y)| (y - x).abs()).fold(0.0, f64::max);
        assert!((widest / width - 1.51).abs() < 0.2, "{}", widest / width);
    }

    #[test]
    fn a_thin_ring_is_not_blurred() {
        let ring = |rng: &mut Stream| {
            let (angle, radius) = (std::f64::consts::TAU * uniform(rng), 0.4 + 0.02 * normal(rng));
            (0.5 + radius * angle.cos(), 0.5 + radius * angle.sin())
        };
        let found = regions(draws(10_000, 7, ring), OPEN, &[0.95]);
        assert_eq!(found[0].len(), 2);
        for &point in found[0].iter().flatten() {
            let sigmas = (distance(point, (0.5, 0.5)) - 0.4).abs() / 0.02;
            assert!((sigmas - 1.96).abs() < 0.6, "{sigmas}");
        }
    }

    #[test]
    fn repeating_the_draws_changes_nothing() {
        let once = draws(500, 8, |rng| (bell(rng), bell(rng)));
        assert_eq!(regions(once.repeat(8), OPEN, &[0.95])[0].len(), 1);
        let extent = |draws| {
            regions(draws, OPEN, &[0.68])[0][0].iter().map(|point| point.0).fold(0.0, f64::max)
        };
        assert!((extent(once.repeat(8)) - extent(once)).abs() < 1e-9);
    }

    #[test]
    fn a_peak_on_a_bound_stays_there() {
        let folded = |rng: &mut Stream| (0.5 + (bell(rng) - 0.5).abs(), bell(rng));
        let found = regions(draws(40_000, 4, folded), [(0.5, -1e9), OPEN[1]], &[0.68]);
        assert!(
            surrounds(&found[0][0], (0.5005, 0.64)) && !surrounds(&found[0][0], (0.5005, 0.665))
        );
    }

    #[test]
    fn regions_hold_their_share_of_fresh_draws() {
        let shapes: [fn(&mut Stream) -> Point; 3] = [
            |rng| (0.5 + 0.05 * normal(rng) / normal(rng), 0.5 + 0.05 * normal(rng) / normal(rng)),
            |rng| (0.2 * bell(rng) + if uniform(rng) < 0.3 { 0.7 } else { 0.1 }, bell(rng)),
            |rng| {
                let (angle, radius) =
                    (std::f64::consts::TAU * uniform(rng), 0.4 + 0.02 * normal(rng));
                (0.5 + radius * angle.cos(), 0.5 + radius * angle.sin())
            },
        ];
        for (shape, count) in shapes.into_iter().flat_map(|shape| [(shape, 4000), (shape, 20_000)])
        {
            let found = regions(draws(count, 5, shape), OPEN, &[0.68, 0.95]);
            for (rings, claimed) in found.iter().zip([0.68, 0.95]) {
                let held = |draw: &&Draw| {
                    rings.iter().filter(|ring| surrounds(ring, (draw.x, draw.y))).count() % 2 == 1
                };
                let share = draws(10_000, 6, shape).iter().filter(held).count() as f64 / 1e4;
                assert!((share - claimed).abs() < 0.025, "{share} for {claimed}");
            }
        }
    }
}
