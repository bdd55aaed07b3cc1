//! A law restricted to an interval and renormalised.

use std::sync::Arc;

use super::law::{Kind, Law, Side, choose, from_smaller, is_infinite};
use crate::graph::Expr;

/// Takes the inner law's arguments, then the two bounds, which are included.
#[derive(Debug)]
pub struct Truncated {
    pub inner: Arc<dyn Law>,
    pub kind: Kind,
}

fn inner<T>(p: &[T]) -> &[T] {
    &p[..p.len() - 2]
}

impl Truncated {
    /// The log of the inner law's mass from `low` to `high`, from whichever tail is the smaller.
    fn ln_between<'g>(&self, p: &[Expr<'g>], low: Expr<'g>, high: Expr<'g>) -> Expr<'g> {
        let (law, p) = (&self.inner, inner(p));
        let low = if self.kind == Kind::Discrete { low - 1.0 } else { low };
        if law.kind() == Kind::Improper {
            return (high - low).ln();
        } else if is_infinite(low) {
            return law.ln_mass(p, high, Side::Below);
        } else if is_infinite(high) {
            return law.ln_mass(p, low, Side::Above);
        }
        let [under, up_to] = [low, high].map(|x| law.ln_mass(p, x, Side::Below));
        let upper = under.greater(-0.7);
        let outer = choose(upper, || law.ln_mass(p, low, Side::Above), || up_to);
        let gap = choose(upper, || law.ln_mass(p, high, Side::Above), || under) - outer;
        let difference =
            || outer.greater(f64::NEG_INFINITY).guard(outer + gap.min(0.0).ln_1m_exp());
        if self.kind == Kind::Discrete {
            return difference();
        }
        // Over a sliver the two tails cancel, while the density barely changes: two-point Gauss.
        let offset = (high - low) * (0.5 - 0.5 / 3f64.sqrt());
        let [left, right] = [low + offset, high - offset].map(|x| law.ln_pdf(p, x));
        let sliver = gap.greater(-1e-4) & (left - right).abs().less(1e-3);
        choose(sliver, || left.ln_add_exp(right) + (0.5 * (high - low)).ln(), difference)
    }

    fn ln_total<'g>(&self, p: &[Expr<'g>]) -> Expr<'g> {
        let [low, high] = self.support(p);
        self.ln_between(p, low, high)
    }
}

impl Law for Truncated {
    fn name(&self) -> &str {
        "truncate"
    }

    fn kind(&self) -> Kind {
        self.kind
    }

    fn written(&self, args: &[String]) -> String {
        format!(
            "{}.truncate({})",
            self.inner.written(inner(args)),
            args[args.len() - 2..].join(", ")
        )
    }

    fn condition<'g>(&self, p: &[Expr<'g>]) -> Option<(Expr<'g>, &'static str)> {
        let [low, high] = self.support(p);
        let ordered =
            if self.kind == Kind::Discrete { low.less_equal(high) } else { low.less(high) };
        let holds = ordered & self.ln_total(p).greater(f64::NEG_INFINITY);
        Some((holds, "lo < hi, with some probability between them"))
    }

    fn support<'g>(&self, p: &[Expr<'g>]) -> [Expr<'g>; 2] {
        let ([first, last], low, high) =
            (self.inner.support(inner(p)), p[p.len() - 2], p[p.len() - 1]);
        let (low, high) =
            if self.kind == Kind::Discrete { (low.ceil(), high.floor()) } else { (low, high) };
        let is = |x: Expr, value| x.number() == Some(value);
        [
            if is(first, f64::NEG_INFINITY) { low } else { low.max(first) },
            if is(last, f64::INFINITY) { high } else { high.min(last) },
        ]
    }

    fn ln_density<'g>(&self, p: &[Expr<'g>], x: Expr<'g>) -> Expr<'g> {
        let ln_density = self.inner.ln_density(inner(p), x);
        if self.kind == Kind::Improper { ln_density } else { ln_density - self.ln_total(p) }
    }

    fn ln_tail<'g>(&self, p: &[Expr<'g>], x: Expr<'g>, side: Side) -> Expr<'g> {
        let ([low, high], total) = (self.support(p), self.ln_total(p));
        let next = if self.kind == Kind::Discrete { x + 1.0 } else { x };
        from_smaller(side, |side| match side {
            Side::Below => self.ln_between(p, low, x) - total,
            Side::Above => self.ln_between(p, next, high) - total,
        })
    }

    /// Through the inner quantile, where the interval is known to hold enough mass to resolve.
    fn closed_quantile<'g>(
        &self,
        p: &[Expr<'g>],
        below: Expr<'g>,
        above: Expr<'g>,
    ) -> Option<Expr<'g>> {
        let total = self.ln_total(p).number().filter(|&total| total > -5.0)?.exp();
        if self.kind != Kind::Continuous {
            return None;
        }
        let [low, high] = self.support(p);
        let cut = |x, side| self.inner.ln_mass(inner(p), x, side).exp();
        let (below, above) =
            (cut(low, Side::Below) + total * below, cut(high, Side::Above) + total * above);
        self.inner.closed_quantile(inner(p), below, above)
    }

    fn tail_orders(&self, p: &[f64]) -> [f64; 2] {
        let orders = self.inner.tail_orders(inner(p));
        [0, 1].map(|i| if p[p.len() - 2 + i].is_finite() { f64::INFINITY } else { orders[i] })
    }

    fn peaks(&self, p: &[f64]) -> Vec<f64> {
        self.inner.peaks(inner(p))
    }
}
