//! Choosing the range of an axis, and mapping values on to it.
//!
//! Differences are taken between halves, so that a range of ±1e308 does not overflow.

use super::figure::{Axis, Direction, Panel};
use super::geometry::{Point, Rectangle};
use crate::Result;
use crate::error::invalid;

#[derive(Clone, Copy, Debug)]
pub struct Scale {
    /// The values at the two ends; `from` is the greater on a reversed axis.
    pub from: f64,
    pub to: f64,
    pub log: bool,
    /// Half of each end, after taking logarithms.
    halves: (f64, f64),
}

impl Scale {
    pub fn new((from, to): (f64, f64), log: bool) -> Self {
        let half = |value: f64| if log { value.ln() / 2.0 } else { value / 2.0 };
        Self { from, to, log, halves: (half(from), half(to)) }
    }

    pub fn linear(ends: (f64, f64)) -> Self {
        Self::new(ends, false)
    }

    /// One that suits all the panels, whose axes in that direction have the same settings.
    pub fn shared<'a>(
        panels: impl Iterator<Item = &'a Panel>,
        direction: Direction,
    ) -> Result<Self> {
        let (side, mut common) = (direction as usize, None);
        for panel in panels {
            let mut reaches = [Reach::new(&panel.x, "x")?, Reach::new(&panel.y, "y")?];
            common.into_iter().for_each(|common| reaches[side] = common);
            let [across, up] = &mut reaches;
            panel.layers.iter().for_each(|layer| layer.shape.reach(across, up));
            common = Some(reaches[side]);
        }
        common.map_or(Ok(Self::linear((0.0, 1.0))), |common| common.scale(["x", "y"][side]))
    }

    pub fn range(&self) -> (f64, f64) {
        (self.from.min(self.to), self.from.max(self.to))
    }

    /// How far along the axis a value lies. What is far off the page is held at a finite distance.
    #[inline]
    pub fn fraction(&self, value: f64) -> f64 {
        let value = if self.log { if value < 0.0 { 0.0 } else { value }.ln() } else { value };
        ((value / 2.0 - self.halves.0) / (self.halves.1 - self.halves.0)).clamp(-1e9, 1e9)
    }

    /// The inverse of [`Scale::fraction`], always finite.
    pub fn value(&self, fraction: f64) -> f64 {
        if fraction == 0.0 || fraction == 1.0 {
            return if fraction == 0.0 { self.from } else { self.to };
        }
        let value = 2.0 * (self.halves.0 + fraction * (self.halves.1 - self.halves.0));
        if self.log { value.exp().clamp(5e-324, f64::MAX) } else { value.clamp(f64::MIN, f64::MAX) }
    }

    fn admits(&self, value: f64) -> bool {
        value.is_finite() && (!self.log || value > 0.0)
    }
}

/// The range itself, unless it is too narrow for doubles to subdivide.
pub fn widened((low, high): (f64, f64)) -> (f64, f64) {
    let size = low.abs().max(high.abs());
    let half = match high - low {
        0.0 if size == 0.0 => 1.0,
        0.0 => (0.1 * size).max(1e-300),
        span if span < (4e-15 * size).max(1e-300) => (4e-15 * size).max(1e-300),
        _ => 0.0,
    };
    ((low - half).max(f64::MIN), (high + half).min(f64::MAX))
}

/// Gathers the values that one axis has to show.
#[derive(Clone, Copy)]
pub struct Reach {
    pub log: bool,
    limits: (f64, f64),
    all: (f64, f64),
    /// The range of the values that must not touch the frame.
    inset: (f64, f64),
    any_finite: bool,
    /// Something stands on zero, so the axis needs no margin below that.
    pub grounded: bool,
}

impl Reach {
    fn new(axis: &Axis, name: &str) -> Result<Self> {
        let limits = axis.limits.unwrap_or((f64::NEG_INFINITY, f64::INFINITY));
        let (from, to) = limits;
        if from.is_nan() || to.is_nan() || from == to {
            invalid!(
                "the limits of the {name} axis must be two different numbers, not {from} and {to}"
            );
        }
        if axis.log && [from, to].iter().any(|&limit| limit.is_finite() && limit <= 0.0) {
            invalid!(
                "the limits of a logarithmic {name} axis must be positive, not {from} and {to}"
            );
        }
        let nothing = (f64::INFINITY, f64::NEG_INFINITY);
        Ok(Self {
            log: axis.log,
            limits,
            all: nothing,
            inset: nothing,
            any_finite: false,
            grounded: false,
        })
    }

    pub fn admits(&self, value: f64) -> bool {
        let (from, to) = self.limits;
        (from.min(to)..=from.max(to)).contains(&value) && (!self.log || value > 0.0)
    }

    pub fn add(&mut self, value: f64, margin: bool) {
        self.any_finite |= value.is_finite() && (value <= 0.0 || self.admits(value));
        if value.is_finite() && self.admits(value) {
            self.all = (self.all.0.min(value), self.all.1.max(value));
            if margin {
                self.inset = (self.inset.0.min(value), self.inset.1.max(value));
            }
        }
    }

    fn scale(&self, name: &str) -> Result<Scale> {
        const MARGIN: f64 = 0.05;
        let (from, to) = self.limits;
        let (floor, ceiling) = (from.min(to), from.max(to));
        let finite_or = |limit: f64, other| if limit.is_finite() { limit } else { other };
        let (low, high) = if self.all.0 <= self.all.1 {
            self.all
        } else if self.log && self.any_finite && !(floor.is_finite() && ceiling.is_finite()) {
            invalid!("the {name} axis is logarithmic, but none of its values is positive");
        } else {
            let anchor = finite_or(floor, finite_or(ceiling, f64::from(u8::from(self.log))));
            (anchor, anchor)
        };
        let scale = self.spanning(finite_or(floor, low), finite_or(ceiling, high));
        let floor = if self.grounded && low == 0.0 && floor.is_infinite() { 0.0 } else { floor };
        let low = scale.value((scale.fraction(self.inset.0) - MARGIN).min(0.0));
        let high = scale.value((scale.fraction(self.inset.1) + MARGIN).max(1.0));
        let scale = self.spanning(finite_or(floor, low), finite_or(ceiling, high));
        Ok(if from > to { Scale::new((scale.to, scale.from), self.log) } else { scale })
    }

    fn spanning(&self, low: f64, high: f64) -> Scale {
        match self.log {
            true if high / low < 1.0 + 1e-12 => {
                Scale::new(((low / 3.0).max(5e-324), (high * 3.0).min(f64::MAX)), true)
            }
            true => Scale::new((low, high), true),
            false => Scale::linear(widened((low, high))),
        }
    }
}

/// A panel's two scales and its place on the page.
#[derive(Clone, Copy)]
pub struct Frame {
    pub x: Scale,
    pub y: Scale,
    pub area: Rectangle,
}

impl Frame {
    /// The scales that suit a panel, not yet placed.
    pub fn around(panel: &Panel) -> Result<Self> {
        let (mut across, mut up) = (Reach::new(&panel.x, "x")?, Reach::new(&panel.y, "y")?);
        panel.layers.iter().for_each(|layer| layer.shape.reach(&mut across, &mut up));
        Ok(Self { x: across.scale("x")?, y: up.scale("y")?, area: Rectangle::default() })
    }

    pub fn across(&self, x: f64) -> f64 {
        self.area.left + self.x.fraction(x) * self.area.width()
    }

    pub fn down(&self, y: f64) -> f64 {
        self.area.bottom - self.y.fraction(y) * self.area.height()
    }

    /// Where the end of a bar or the edge of a band lies: off the page if an axis cannot show it.
    pub fn toward(&self, (x, y): Point) -> Point {
        (self.across(x), self.down(y))
    }

    /// Where a point lies, or NaN if an axis cannot show it.
    pub fn place(&self, point: Point) -> Point {
        let shown = self.x.admits(point.0) && self.y.admits(point.1);
        if shown { self.toward(point) } else { (f64::NAN, f64::NAN) }
    }
}
