//! The bins along one coordinate. A *position* counts bins from the first edge.

/// t = asinh((x − centre)/scale): linear across the bulk and logarithmic in the tails.
#[derive(Clone, Copy, Debug)]
pub struct Stretch {
    pub centre: f64,
    pub scale: f64,
}

impl Stretch {
    pub fn apply(self, x: f64) -> f64 {
        ((x - self.centre) / self.scale).asinh()
    }

    pub fn undo(self, t: f64) -> f64 {
        self.centre + self.scale * t.sinh()
    }
}

/// A number from −½ to ½ for value `index` of a coordinate. The pairs fill their square evenly.
pub fn dither(index: usize, coordinate: usize) -> f64 {
    const STRIDES: [f64; 2] = [0.754_877_666_246_692_7, 0.569_840_290_998_053_3];
    (index as f64 * STRIDES[coordinate]).fract() - 0.5
}

#[derive(Clone, Debug)]
pub struct Axis {
    pub bins: usize,
    /// The support. It may cut the end bins short or, if periodic, start within one.
    pub bounds: (f64, f64),
    pub periodic: bool,
    /// The first edge and the width of a bin, after any stretch.
    pub(super) start: f64,
    pub(super) step: f64,
    pub(super) stretch: Option<Stretch>,
    /// What the values are rounded to, if that matters on this grid.
    pub(super) rounding: Option<f64>,
    /// Whether the bins do not fit the rounding, so that values are spread over their own step.
    pub(super) dithered: bool,
}

impl Axis {
    /// Equal bins from one bound to the other.
    pub(super) fn even(bounds: (f64, f64), bins: usize, stretch: Option<Stretch>) -> Self {
        let [start, end] =
            [bounds.0, bounds.1].map(|x| stretch.map_or(x, |stretch| stretch.apply(x)));
        let step = (end - start) / bins as f64;
        Self {
            bins,
            bounds,
            periodic: false,
            start,
            step,
            stretch,
            rounding: None,
            dithered: false,
        }
    }

    /// Of all the bins, after any stretch.
    pub(super) fn length(&self) -> f64 {
        self.step * self.bins as f64
    }

    pub fn is_stretched(&self) -> bool {
        self.stretch.is_some()
    }

    /// Whether the bins are as fine as the rounding of the values allows.
    pub(super) fn is_finest(&self) -> bool {
        let narrowest = self.step * self.stretch.map_or(1.0, |stretch| stretch.scale);
        self.rounding.is_some_and(|rounding| narrowest < 1.5 * rounding)
    }

    pub fn position(&self, x: f64) -> f64 {
        (self.stretch.map_or(x, |stretch| stretch.apply(x)) - self.start) / self.step
    }

    pub fn value(&self, position: f64) -> f64 {
        let t = self.start + position * self.step;
        self.stretch.map_or(t, |stretch| stretch.undo(t)).clamp(self.bounds.0, self.bounds.1)
    }

    /// dx for each unit of position.
    pub(super) fn slope(&self, position: f64) -> f64 {
        let t = self.start + position * self.step;
        self.step * self.stretch.map_or(1.0, |stretch| stretch.scale * t.cosh())
    }

    /// The scale for differences of a slope near `x`. They then span whole bins, and so see the
    /// curvature and not the knots.
    pub(super) fn scale_at(&self, x: f64) -> f64 {
        512.0 * self.slope(self.position(x))
    }

    pub(super) fn holds(&self, x: f64) -> bool {
        (self.bounds.0..=self.bounds.1).contains(&x)
    }

    /// The error in a position that comes from the rounding of floating-point numbers.
    fn slack(&self) -> f64 {
        (4.0 * f64::EPSILON * ((self.start / self.step).abs() + self.bins as f64)).min(1e-3)
    }

    /// The positions of the bounds.
    pub(super) fn span(&self) -> (f64, f64) {
        let snapped = |x: f64| {
            let position = self.position(x);
            if (position - position.round()).abs() <= self.slack() {
                position.round()
            } else {
                position
            }
        };
        (snapped(self.bounds.0), snapped(self.bounds.1))
    }

    pub fn centres(&self) -> Vec<f64> {
        (0..self.bins).map(|i| self.value(i as f64 + 0.5)).collect()
    }

    /// The share of each bin that lies within the bounds.
    pub(super) fn exposures(&self) -> Vec<f64> {
        let (low, high) = if self.periodic { (0.0, self.bins as f64) } else { self.span() };
        (0..self.bins).map(|i| high.min(i as f64 + 1.0) - low.max(i as f64)).collect()
    }

    pub fn widths(&self) -> Vec<f64> {
        let exposures = self.exposures().into_iter().enumerate();
        exposures.map(|(i, share)| share * self.slope(i as f64 + 0.5)).collect()
    }

    /// `x`, moved by whole periods to lie within the bounds.
    pub fn wrap(&self, x: f64) -> f64 {
        let (low, high) = self.bounds;
        if self.periodic && !(low..=high).contains(&x) {
            low + (x - low).rem_euclid(high - low)
        } else {
            x
        }
    }

    /// The bin of each value, or `bins` if it has none. A value on an edge goes to the upper bin.
    /// The dither depends on the index of the first value and on which coordinate this is.
    pub(super) fn locate(
        &self,
        values: &[f64],
        (first, coordinate): (usize, usize),
        places: &mut [usize],
    ) {
        // Adding this leaves the nearest integer in the low bits, which vectorises as a cast does not.
        const ROUNDER: f64 = 6_755_399_441_055_744.0;
        let ((low, high), bins) = (self.bounds, self.bins as f64);
        let (start, inverse, nudge) = (self.start, 1.0 / self.step, self.slack() - 0.5);
        let place = |inside: bool, position: f64| {
            let centred = position + nudge;
            let centred = if centred > 0.0 { centred } else { 0.0 };
            let centred = if centred < bins - 1.0 { centred } else { bins - 1.0 };
            ((if inside { centred } else { bins } + ROUNDER).to_bits() & 0xffff_ffff) as usize
        };
        if !(self.periodic || self.dithered || self.is_stretched()) {
            for (found, &x) in places.iter_mut().zip(values) {
                *found = place((low <= x) & (x <= high), (x - start) * inverse);
            }
            return;
        }
        let rounding = self.rounding.filter(|_| self.dithered).unwrap_or(0.0);
        for (i, (found, &x)) in places.iter_mut().zip(values).enumerate() {
            let moved = x + rounding * dither(first + i, coordinate);
            *found = if self.periodic {
                let slack = self.slack();
                place(x.is_finite(), (self.position(moved) + slack).rem_euclid(bins) - slack)
            } else {
                let reflected = moved + 2.0 * (moved.clamp(low, high) - moved);
                place((low..=high).contains(&x), self.position(reflected))
            };
        }
    }
}
