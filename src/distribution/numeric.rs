//! Quantiles, draws and moments of any law, from its density and its tails alone.

use std::f64::consts::LN_2;
use std::sync::Arc;

use super::law::{Kind, Law, Side, Statistic, choose, numbers};
use crate::graph::natives::{Pointwise, pointwise};
use crate::graph::{Expr, Graph};
use crate::math::quadrature::integrate;
use crate::math::random::{self, Stream};
use crate::math::root::middle_number;
use crate::math::special::normal_quantile;
use crate::{Error, Result};

/// The quantile of any law, as a formula.
pub fn quantile<'g>(
    law: &Arc<dyn Law>,
    p: &[Expr<'g>],
    below: Expr<'g>,
    above: Expr<'g>,
) -> Expr<'g> {
    let [low, high] = law.support(p);
    match law.closed_quantile(p, below, above) {
        // Rounding must not leave the support.
        Some(x) => {
            let x = if super::law::is_infinite(low) { x } else { x.max(low) };
            if super::law::is_infinite(high) { x } else { x.min(high) }
        }
        None => pointwise(Inverse(law.clone()), &[p, &[below, above]].concat()),
    }
}

/// Takes the law's arguments, then the masses below and above.
#[derive(Debug)]
struct Inverse(Arc<dyn Law>);

impl Inverse {
    /// ∂x/∂θ = −(∂F/∂θ) / f, for argument `side`. The tail is differentiated in a graph of its own,
    /// in which x does not depend on θ.
    fn slope<'g>(&self, side: usize, args: &[Expr<'g>], x: Expr<'g>) -> Expr<'g> {
        let Expr::Node(graph, _) = x else { return 0.0.into() };
        let count = args.len() - 2;
        let given = [&args[..count], &[x, args[count].less_equal(args[count + 1])]].concat();
        let apart = Graph::default();
        let stand_in = |arg: &Expr| arg.number().map_or_else(|| apart.input(x.shape()), Expr::from);
        let inputs: Vec<Expr> = given.iter().map(stand_in).collect();
        let (p, at, lower) = (&inputs[..count], inputs[count], inputs[count + 1]);
        let tail = |side| self.0.ln_tail(p, at, side);
        let ln_tail = choose(lower, || tail(Side::Below), || tail(Side::Above));
        let slope = apart.pull_back(ln_tail, 1.0.into(), &[p[side]])[0]
            * (ln_tail - self.0.ln_density(p, at)).exp()
            * lower.select(-1.0, 1.0);
        let function = apart.finish(&[slope]);
        let symbols = Vec::from_iter(given.into_iter().filter(|arg| arg.number().is_none()));
        function.substitute(graph, &symbols).get(function.outputs[0])
    }
}

impl Pointwise for Inverse {
    fn name(&self) -> &str {
        "quantile"
    }

    fn value(&self, args: &[f64]) -> f64 {
        let (p, masses) = args.split_at(args.len() - 2);
        let (side, mass) = Side::smaller(masses[0], masses[1]);
        Fixed::new(&*self.0, p).search(side, mass)
    }

    fn partial<'g>(&self, side: usize, args: &[Expr<'g>], x: Expr<'g>) -> Option<Expr<'g>> {
        let count = args.len() - 2;
        match side {
            _ if side > count || self.0.kind() == Kind::Discrete => Some(0.0.into()),
            _ if side == count => Some((-self.0.ln_density(&args[..count], x)).exp()),
            _ => Some(self.slope(side, args, x)),
        }
    }

    fn cost(&self) -> f64 {
        1500.0
    }
}

/// A law with known arguments.
pub struct Fixed<'a> {
    law: &'a (dyn Law + 'static),
    values: &'a [f64],
    p: smallvec::SmallVec<[Expr<'static>; 8]>,
}

impl<'a> Fixed<'a> {
    pub fn new(law: &'a (dyn Law + 'static), values: &'a [f64]) -> Self {
        Self { law, values, p: numbers(values) }
    }

    fn ln_pdf(&self, x: f64) -> f64 {
        self.law.ln_pdf(&self.p, x.into()).value()
    }

    fn ln_mass(&self, x: f64, side: Side) -> f64 {
        self.law.ln_mass(&self.p, x.into(), side).value()
    }

    fn support(&self) -> [f64; 2] {
        self.law.support(&self.p).map(Expr::value)
    }

    /// The point with `mass` on the given side of it.
    pub fn quantile(&self, side: Side, mass: f64) -> f64 {
        let (below, above) = side.pick((mass, 1.0 - mass), (1.0 - mass, mass));
        let [low, high] = self.support();
        match self.law.closed_quantile(&self.p, below.into(), above.into()) {
            Some(x) => x.clamp(low, high).value(),
            None => self.search(side, mass),
        }
    }

    pub fn draws(&self, rng: &mut Stream, out: &mut [f64]) {
        if self.law.direct_draws(self.values, rng, out).is_none() {
            out.fill_with(|| {
                let (side, mass) = nearer_tail(Side::Below, random::uniform(rng));
                self.quantile(side, mass)
            });
        }
    }

    pub(super) fn search_nearer_tail(&self, side: Side, mass: f64) -> f64 {
        let (side, mass) = nearer_tail(side, mass);
        self.search(side, mass)
    }

    /// The same for many masses, of a discrete law. All but the ends of its support are among `counts`.
    pub(super) fn counts_among(&self, counts: &[f64], side: Side, masses: &[f64]) -> Vec<f64> {
        // Negated above, so that both rise.
        let rising = |side: Side, ln_mass: f64| side.pick(1.0, -1.0) * ln_mass;
        let tails = [Side::Below, Side::Above].map(|side| {
            Vec::from_iter(counts.iter().map(|&k| rising(side, self.ln_mass(k, side))))
        });
        let count = |&mass: &f64| match nearer_tail(side, mass) {
            (side, 0.0) => self.search(side, 0.0),
            (side, mass) => {
                let target = rising(side, forgiving(side, mass).ln());
                let place = tails[side as usize].partition_point(|&tail| tail < target);
                counts.get(place).copied().unwrap_or_else(|| self.search(side, mass))
            }
        };
        masses.iter().map(count).collect()
    }

    fn search(&self, side: Side, mass: f64) -> f64 {
        let [low, high] = self.support();
        if !(mass > 0.0 && low < high) {
            return if mass >= 0.0 { side.pick(low, high) } else { f64::NAN };
        }
        let mean = self.law.closed_statistic(&self.p, Statistic::Mean).map(Expr::value);
        let guesses = mean.into_iter().chain(self.law.peaks(self.values));
        let mut guesses = guesses.chain([low / 2.0 + high / 2.0, low + 1.0, high - 1.0, 0.0]);
        let start = guesses.find(|&x| low < x && x < high).unwrap_or(middle_number(low, high));
        // A normal law of the same width is seldom far out.
        let sd = self.law.closed_statistic(&self.p, Statistic::Sd).map_or(0.0, Expr::value);
        let guess = start + side.pick(sd, -sd) * normal_quantile(mass);
        let start = if low < guess && guess < high { guess } else { start };
        match self.law.kind() {
            Kind::Discrete => self.count(side, mass, start.round()),
            _ => self.newton(side, mass, start),
        }
    }

    /// Newton's method on the log of the tail, falling back on bisection.
    fn newton(&self, side: Side, mass: f64, mut x: f64) -> f64 {
        const NEWTON_STEPS: usize = 40;
        let [first, last] = self.support();
        let (mut low, mut high, target) = (first, last, mass.ln());
        for iteration in 0..NEWTON_STEPS + 66 {
            let (ln_tail, ln_pdf) = (self.ln_mass(x, side), self.ln_pdf(x));
            let excess = side.pick(ln_tail - target, target - ln_tail);
            let reached = excess.abs() <= 2.0 * f64::EPSILON * target.abs();
            match excess {
                _ if excess.is_nan() => return f64::NAN,
                // Across a gap in the support the CDF is level, and the quantile is its lower edge.
                _ if reached && ln_pdf == f64::NEG_INFINITY => high = x,
                _ if reached => return x,
                _ if excess < 0.0 => low = x,
                _ => high = x,
            }
            let step = -excess * (ln_tail - ln_pdf).exp();
            // Near a finite end the tail is a power of the distance, so step in its logarithm.
            let end = side.pick(first, last);
            let next = match step / (x - end) {
                ratio if ratio < -0.5 => end + (x - end) * ratio.exp(),
                ratio if end.is_finite() => x + (x - end) * ratio.exp_m1(),
                _ => x + step,
            };
            // A last step is safe only if the density holds over it, which between modes it may not.
            if excess.abs() < 1e-9
                && (low..=high).contains(&next)
                && (self.ln_pdf(next) - ln_pdf).abs() < 1e-3
            {
                return next;
            }
            // Far out, the logarithms cancel and a step of zero proves nothing: try the neighbour.
            let neighbour = if x == low { x.next_up() } else { x.next_down() };
            let next = if next == x { neighbour } else { next };
            let trusted = iteration < NEWTON_STEPS && low < next && next < high;
            x = if trusted { next } else { middle_number(low, high) };
            if x <= low || x >= high {
                break;
            }
        }
        if low == f64::NEG_INFINITY { low } else { high }
    }

    /// The least whole number whose CDF reaches the mass, by doubling and then halving.
    fn count(&self, side: Side, mass: f64, start: f64) -> f64 {
        let target = forgiving(side, mass).ln();
        let reached =
            |k: f64| side.pick(self.ln_mass(k, side) >= target, self.ln_mass(k, side) <= target);
        let (mut low, mut high, mut step) = (start - 1.0, start, 1.0_f64);
        while step.is_finite() && !reached(high) {
            (low, high, step) = (high, high + step, 2.0 * step);
        }
        while step.is_finite() && reached(low) {
            (low, high, step) = (low - step, low, 2.0 * step);
        }
        loop {
            let middle = (low / 2.0 + high / 2.0).floor();
            if !(low < middle && middle < high) {
                return high;
            }
            *(if reached(middle) { &mut high } else { &mut low }) = middle;
        }
    }

    pub fn statistic(&self, which: Statistic) -> Result<f64> {
        if let Some(closed) = self.law.closed_statistic(&self.p, which) {
            return Ok(closed.value());
        }
        let [lower, upper] = self.law.tail_orders(self.values);
        let median = self.quantile(Side::Below, 0.5);
        let spread = self.quantile(Side::Above, 0.1) - self.quantile(Side::Below, 0.1);
        let unit = if spread > 0.0 { spread } else { 1.0 };
        let shift = || self.average(|x| (x - median) / unit);
        Ok(match which {
            Statistic::Mean | Statistic::Sd if lower <= 1.0 && upper <= 1.0 => f64::NAN,
            Statistic::Mean if lower <= 1.0 => f64::NEG_INFINITY,
            Statistic::Mean if upper <= 1.0 => f64::INFINITY,
            Statistic::Mean => median + unit * shift()?,
            Statistic::Sd if lower.min(upper) <= 2.0 => f64::INFINITY,
            Statistic::Sd => {
                let shift = shift()?;
                unit * self.average(|x| ((x - median) / unit - shift).powi(2))?.sqrt()
            }
            Statistic::Entropy => {
                // Where rounding reaches an end at which the density is zero or infinite.
                let finite = |x: f64| if x.is_finite() { x } else { 0.0 };
                self.average(|x| -finite(self.ln_pdf(x)))?
            }
            Statistic::Mode => self.mode(),
        })
    }

    /// The mean of `f`. Integrating over ln(tail mass) tames poles, heavy tails and any scale alike.
    pub fn average(&self, f: impl Fn(f64) -> f64) -> Result<f64> {
        const MOST_TERMS: f64 = 1e8;
        const BREAKS: [f64; 10] = [LN_2, 1.5, 3.0, 6.0, 12.0, 25.0, 50.0, 100.0, 200.0, 700.0];
        let failure = || {
            Error::Invalid(format!("this moment of {} does not converge in time", self.law.name()))
        };
        if self.law.kind() == Kind::Discrete {
            let [low, high] = [Side::Below, Side::Above].map(|side| self.quantile(side, 1e-30));
            let terms = (0..=(high - low) as u64)
                .map(|k| low + k as f64)
                .map(|k| f(k) * self.ln_pdf(k).exp());
            return if high - low <= MOST_TERMS { Ok(terms.sum()) } else { Err(failure()) };
        }
        let (mut total, mut doubt, mut size) = (0.0, 0.0, 0.0);
        for side in [Side::Below, Side::Above] {
            let term = |t: f64| f(self.quantile(side, (-t).exp())) * (-t).exp();
            let mut last = 0.0;
            // A peak that holds little mass could otherwise fall between the nodes.
            let near_peaks: Vec<f64> = (self.law.peaks(self.values).into_iter())
                .map(|peak| -self.ln_mass(peak, side))
                .flat_map(|t| [-1e-2, -1e-4, -1e-6, 0.0, 1e-6, 1e-4, 1e-2].map(|step| t + step))
                .collect();
            for panel in BREAKS.windows(2) {
                let inside = near_peaks.iter().filter(|&&t| panel[0] < t && t < panel[1]);
                let mut breaks: Vec<f64> = inside.chain(panel).copied().collect();
                breaks.sort_by(f64::total_cmp);
                breaks.dedup();
                let part = integrate(term, &breaks, 1e-11);
                (total, doubt, size) =
                    (total + part.value, doubt + part.error, size + part.value.abs());
                last = term(panel[1]).abs() * panel[1];
                if panel[1] >= 50.0 && last <= 1e-14 * size {
                    break;
                }
            }
            doubt += last;
        }
        // The quantiles themselves are rounded, which sets a floor far from the origin.
        let (low, high) = (self.quantile(Side::Below, 0.25), self.quantile(Side::Above, 0.25));
        let rounding = 10.0 * f64::EPSILON * low.abs().max(high.abs()) / (high - low);
        if doubt <= size.max(1e-3) * rounding.max(1e-7) { Ok(total) } else { Err(failure()) }
    }

    /// The highest of many quantiles and the known peaks, refined between its neighbours.
    fn mode(&self) -> f64 {
        const GRID: usize = 400;
        let [low, high] = self.support();
        let mut places: Vec<f64> =
            (1..GRID).map(|i| self.quantile(Side::Below, i as f64 / GRID as f64)).collect();
        places.extend(self.law.peaks(self.values).into_iter().chain([low, high]));
        places.retain(|x| x.is_finite() && (low..=high).contains(x));
        places.sort_by(f64::total_cmp);
        places.dedup();
        let height = |x: f64| self.ln_pdf(x);
        let best = (0..places.len())
            .rev()
            .max_by(|&i, &j| height(places[i]).total_cmp(&height(places[j])));
        let Some(best) = best else { return f64::NAN };
        let (mut left, mut right) =
            (places[best.saturating_sub(1)], places[(best + 1).min(places.len() - 1)]);
        let snap = |x: f64| if self.law.kind() == Kind::Discrete { x.round() } else { x };
        for _ in 0..100 {
            let (a, b) = (left + (right - left) / 3.0, right - (right - left) / 3.0);
            if height(snap(a)) < height(snap(b)) { left = a } else { right = b }
        }
        let refined = snap(left);
        if height(refined) > height(places[best]) + 1e-14 { refined } else { places[best] }
    }
}

/// The same point by the smaller of its two masses, which is the accurate one.
fn nearer_tail(side: Side, mass: f64) -> (Side, f64) {
    let (below, above) = side.pick((mass, 1.0 - mass), (1.0 - mass, mass));
    Side::smaller(below, above)
}

/// Forgives rounding in `mass`, so that the quantile of a count's own CDF is that count.
fn forgiving(side: Side, mass: f64) -> f64 {
    // A mass above that may be 1 − CDF has the rounding of a number near one.
    let rounding = if 1.0 - (1.0 - mass) == mass { 0.5 * mass.min(2e-16) } else { 0.0 };
    side.pick(mass * (1.0 - 1e-13), mass * (1.0 + 1e-13) + rounding)
}
