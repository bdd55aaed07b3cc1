//! The mass of any law between two points.

use super::law::{Kind, Law, Side, choose, is_infinite};
use crate::graph::Expr;

impl dyn Law {
    /// The log of the mass from `low` to `high`, both included. For an angle they may lie anywhere,
    /// at most one turn apart.
    pub(super) fn ln_between<'g>(&self, p: &[Expr<'g>], low: Expr<'g>, high: Expr<'g>) -> Expr<'g> {
        match self.kind() {
            Kind::Improper => (high - low).ln(),
            Kind::Continuous => self.ln_tail_difference(p, low, high),
            Kind::Discrete => self.ln_tail_difference(p, low - 1.0, high),
            Kind::Circular => {
                let ([seam, top], turn) = (self.support(p), self.period());
                let shift = turn * ((low - seam) / turn).floor();
                let (low, high) = (low - shift, high - shift);
                let past_seam = self.ln_mass(p, high - turn, Side::Below);
                self.ln_tail_difference(p, low, high.min(top)).ln_add_exp(past_seam)
            }
        }
    }

    /// ln P(`low` < X ≤ `high`), from whichever tail is the smaller.
    fn ln_tail_difference<'g>(&self, p: &[Expr<'g>], low: Expr<'g>, high: Expr<'g>) -> Expr<'g> {
        if is_infinite(low) {
            return self.ln_mass(p, high, Side::Below);
        } else if is_infinite(high) {
            return self.ln_mass(p, low, Side::Above);
        }
        let [under, up_to] = [low, high].map(|x| self.ln_mass(p, x, Side::Below));
        let upper = under.greater(-0.7);
        let outer = choose(upper, || self.ln_mass(p, low, Side::Above), || up_to);
        let gap = choose(upper, || self.ln_mass(p, high, Side::Above), || under) - outer;
        let difference =
            || outer.greater(f64::NEG_INFINITY).guard(outer + gap.min(0.0).ln_1m_exp());
        if self.kind() == Kind::Discrete {
            return difference();
        }
        // Over a sliver the two tails cancel, while the density barely changes: two-point Gauss.
        let offset = (high - low) * (0.5 - 0.5 / 3f64.sqrt());
        let [left, right] = [low + offset, high - offset].map(|x| self.ln_pdf(p, x));
        let sliver = gap.greater(-1e-4) & (left - right).abs().less(1e-3) & low.less(high);
        choose(sliver, || left.ln_add_exp(right) + (0.5 * (high - low)).ln(), difference)
    }
}
