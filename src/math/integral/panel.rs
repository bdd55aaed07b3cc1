//! One panel of an adaptive integral: 21 samples, their Kronrod sum and the polynomial through them.

use std::sync::LazyLock;

use nalgebra::DMatrix;
use smallvec::{SmallVec, smallvec};

use super::Integrand;
use crate::Result;
use crate::error::domain;
use crate::math::chebyshev::clenshaw;
use crate::math::quadrature::KRONROD;

const NODES: usize = 21;
type Samples = [f64; NODES];
/// One number for each component of the integrand.
pub type Components = SmallVec<[f64; 4]>;

/// Linear functionals of the samples, on [−1, 1].
struct Rule {
    nodes: Samples,
    weights: Samples,
    /// The Chebyshev coefficients of the polynomial through the samples.
    series: [Samples; NODES],
    /// That polynomial at −1 and 1.
    ends: [Samples; 2],
    /// Its slope at each node.
    slopes: [Samples; NODES],
}

static RULE: LazyLock<Rule> = LazyLock::new(|| {
    use std::array::from_fn;
    let nodes: Samples = from_fn(|i| KRONROD[i.abs_diff(10)].0.copysign(i as f64 - 10.0));
    let angle = |i: usize, k: usize| k as f64 * nodes[i].acos();
    let values = DMatrix::from_fn(NODES, NODES, |i, k| angle(i, k).cos());
    let series = values.try_inverse().expect("the nodes are distinct");
    let combined = |basis: &dyn Fn(usize) -> f64| -> Samples {
        from_fn(|j| (0..NODES).map(|k| basis(k) * series[(k, j)]).sum())
    };
    Rule {
        nodes,
        weights: from_fn(|i| KRONROD[i.abs_diff(10)].1),
        series: from_fn(|k| from_fn(|j| series[(k, j)])),
        ends: [-1f64, 1.0].map(|end| combined(&|k| end.powi(k as i32))),
        slopes: from_fn(|i| combined(&|k| k as f64 * angle(i, k).sin() / angle(i, 1).sin())),
    }
});

#[inline]
fn dot(a: &Samples, b: &Samples) -> f64 {
    // Three chains of additions overlap where one would wait.
    let chain =
        |first: usize| (0..NODES / 3).map(|i| a[3 * i + first] * b[3 * i + first]).sum::<f64>();
    chain(0) + chain(1) + chain(2)
}

/// What is known of the integrand at the end of a panel.
#[derive(Clone)]
pub enum Edge {
    /// Its value there.
    Trusted(Components),
    /// Its value just inside a limit or a break, where a formula such as (1 − cos x) / x² is noise.
    Untested(Components),
    Noisy,
    /// It is unbounded or undefined there.
    Singular,
}

impl Edge {
    /// Looks at `f` just beside `at`, on the side of `toward`.
    pub fn probe(f: &mut impl Integrand, at: f64, toward: f64) -> Result<Self> {
        let step = (2.0 * f64::EPSILON * at.abs()).max(1e-100 * (toward - at).abs().min(1.0));
        let mut beside = |steps: f64| {
            let mut values: Components = smallvec![0.0; f.width()];
            let distance = (steps * step).min(0.5 * (toward - at).abs());
            f.call(at + distance.copysign(toward - at), &mut values).map(|()| values)
        };
        let (near, far) = (beside(1.0)?, beside(64.0)?);
        let bounded = near.iter().zip(&far).all(|(a, b)| a.is_finite() && a.abs() <= 2.0 * b.abs());
        Ok(if bounded { Self::Untested(near) } else { Self::Singular })
    }
}

/// One component over one panel.
#[derive(Clone)]
pub struct Part {
    pub value: f64,
    pub error: f64,
    /// The integral of the absolute value.
    pub size: f64,
    /// The integrand times dx/du, where u runs from −1 to 1.
    samples: Samples,
}

pub struct Panel {
    pub from: f64,
    pub to: f64,
    pub parts: SmallVec<[Part; 1]>,
    edges: [Edge; 2],
    /// The singular end, if there is just one. Distance from it goes as the square of u, which
    /// makes an inverse square root smooth.
    pole: Option<usize>,
}

impl Panel {
    /// `from` is below `to`.
    pub fn new(f: &mut impl Integrand, from: f64, to: f64, edges: [Edge; 2]) -> Result<Self> {
        let rule = &*RULE;
        let pole = match edges {
            [Edge::Singular, Edge::Singular] => None,
            _ => edges.iter().position(|edge| matches!(edge, Edge::Singular)),
        };
        let blank = Part { value: 0.0, error: 0.0, size: 0.0, samples: [0.0; NODES] };
        let mut panel = Self { from, to, parts: smallvec![blank; f.width()], edges, pole };
        let mut values: Components = smallvec![0.0; f.width()];
        let mut places = [0.0; NODES];
        for (i, place) in places.iter_mut().enumerate() {
            let stretch;
            (*place, stretch) = panel.place(rule.nodes[i]);
            f.call(*place, &mut values)?;
            for (part, value) in panel.parts.iter_mut().zip(&values) {
                if !value.is_finite() {
                    domain!("the integrand is {value} at {place:?}");
                }
                part.samples[i] = value * stretch;
            }
        }
        if (1e-12..1e-3).contains(&panel.graininess()) && pole.is_none() {
            panel.undo_rounding(&places);
        }
        panel.assess(f)?;
        Ok(panel)
    }

    /// x and dx/du at u.
    fn place(&self, u: f64) -> (f64, f64) {
        let radius = 0.5 * self.to - 0.5 * self.from;
        let Some(side) = self.pole else { return (self.from + radius + radius * u, radius) };
        let (end, sign) = [(self.from, 1.0), (self.to, -1.0)][side];
        let distance = 0.5 * radius * (1.0 + sign * u).powi(2);
        let x = end + sign * distance.max(f64::EPSILON * end.abs());
        // From x as it was rounded, so that the two factors of the product agree.
        (x, radius * (2.0 * (x - end).abs() / radius).sqrt())
    }

    /// u at x.
    #[inline]
    fn coordinate(&self, x: f64) -> f64 {
        let share = (x - self.from) / (self.to - self.from);
        match self.pole {
            None => 2.0 * share - 1.0,
            Some(0) => 2.0 * share.sqrt() - 1.0,
            Some(_) => 1.0 - 2.0 * ((self.to - x) / (self.to - self.from)).sqrt(),
        }
    }

    /// The spacing of floating-point numbers here, as a share of the width.
    fn graininess(&self) -> f64 {
        (f64::EPSILON * self.from.abs().max(self.to.abs())).max(1e-300) / (self.to - self.from)
    }

    /// Far from the origin, as at a GPS time, nodes are rounded by a fair share of the width. This
    /// slides each sample back to its node along the polynomial.
    fn undo_rounding(&mut self, places: &Samples) {
        let shifts: Samples = std::array::from_fn(|i| RULE.nodes[i] - self.coordinate(places[i]));
        for part in &mut self.parts {
            let taken = part.samples;
            for _ in 0..4 {
                let slopes = RULE.slopes.each_ref().map(|row| dot(row, &part.samples));
                part.samples = std::array::from_fn(|i| {
                    let bend = dot(&RULE.slopes[i], &slopes);
                    taken[i] + shifts[i] * (slopes[i] - 0.5 * shifts[i] * bend)
                });
            }
        }
    }

    fn assess(&mut self, f: &mut impl Integrand) -> Result<()> {
        let rule = &*RULE;
        for part in &mut self.parts {
            let samples = &part.samples;
            part.value = dot(&rule.weights, samples);
            part.size = dot(&rule.weights, &samples.map(f64::abs));
            part.error = rule.series[NODES - 2..].iter().map(|row| dot(row, samples).abs()).sum();
        }
        // What lies between the last node and the edge shows as a mismatch at the edge.
        for (side, k) in (0..f.width()).flat_map(|k| [(0, k), (1, k)]) {
            let (Edge::Trusted(values) | Edge::Untested(values)) = &self.edges[side] else {
                continue;
            };
            let Part { ref samples, error, size, .. } = self.parts[k];
            let found = values[k] * self.place([-1.0, 1.0][side]).1;
            // The value was taken a few roundings away from the edge.
            let excused =
                8.0 * self.graininess() * dot(&rule.slopes[side * (NODES - 1)], samples).abs();
            let expected = dot(&rule.ends[side], samples);
            let mismatch = (found - expected).abs() - excused;
            if matches!(self.edges[side], Edge::Untested(_))
                && mismatch > 100.0 * error + 1e-12 * size
            {
                // Cancellation loses terms, so it cannot explain a value that is far too large.
                if found.abs() < 10.0 * expected.abs() && self.is_noise(f, side, k, mismatch)? {
                    self.edges[side] = Edge::Noisy;
                    continue;
                }
                self.edges[side] = Edge::Trusted(values.clone());
            }
            self.parts[k].error += (1.0 - rule.nodes[NODES - 1]) * mismatch.max(0.0);
        }
        Ok(())
    }

    /// Walks to the edge until component `k` starts to leave the polynomial. A true feature is
    /// smooth there or leaves at one jump, and noise does neither.
    fn is_noise(
        &self,
        f: &mut impl Integrand,
        side: usize,
        k: usize,
        mismatch: f64,
    ) -> Result<bool> {
        let series = self.series(k);
        let mut values: Components = smallvec![0.0; f.width()];
        let mut departure = |gap: f64| {
            let (x, stretch) = self.place([gap - 1.0, 1.0 - gap][side]);
            f.call(x, &mut values).map(|()| values[k] * stretch - self.sum_series(&series, [x])[0])
        };
        let mut gap = 1.0 - RULE.nodes[NODES - 1];
        while gap > (1e4 * self.graininess()).max(1e-14) {
            gap /= 2.0;
            let found = departure(gap)?.abs();
            if found > 0.3 * mismatch {
                return Ok(false);
            } else if found > 1e-3 * mismatch {
                let mut difference = 0.0;
                for (i, weight) in [1.0, -4.0, 6.0, -4.0, 1.0].into_iter().enumerate() {
                    difference += weight * departure(gap * (1.0 + 0.0173 * i as f64))?;
                }
                return Ok(difference.abs() > 0.1 * found);
            }
        }
        Ok(false)
    }

    /// Whether the outer nodes of each half would still differ from its ends.
    pub fn is_divisible(&self) -> bool {
        self.graininess() < 1e-3
    }

    pub fn halves(&self, f: &mut impl Integrand) -> Result<[Self; 2]> {
        let middle = self.from.midpoint(self.to);
        let mut values: Components = smallvec![0.0; f.width()];
        f.call(middle, &mut values)?;
        let finite = values.iter().all(|value| value.is_finite());
        let edge = if finite { Edge::Trusted(values) } else { Edge::Singular };
        let [low, high] = self.edges.clone();
        Ok([
            Self::new(f, self.from, middle, [low, edge.clone()])?,
            Self::new(f, middle, self.to, [edge, high])?,
        ])
    }

    fn series(&self, k: usize) -> Samples {
        RULE.series.each_ref().map(|row| dot(row, &self.parts[k].samples))
    }

    /// The integral of component `k` from the start of the panel, as a Chebyshev series in u.
    pub fn antiderivative(&self, k: usize) -> [f64; NODES + 1] {
        let series = self.series(k);
        let term = |n: usize| series.get(n).map_or(0.0, |c| if n == 0 { 2.0 * c } else { *c });
        let mut integral = [0.0; NODES + 1];
        for n in 1..=NODES {
            integral[n] = (term(n - 1) - term(n + 1)) / (2 * n) as f64;
            integral[0] += if n % 2 == 1 { integral[n] } else { -integral[n] };
        }
        integral
    }

    /// Sums a Chebyshev series at several x at once.
    pub fn sum_series<const N: usize>(&self, series: &[f64], places: [f64; N]) -> [f64; N] {
        clenshaw(series, places.map(|x| self.coordinate(x)))
    }
}
