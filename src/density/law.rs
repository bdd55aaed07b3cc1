//! An estimate in one dimension as a distribution, which models can trace and differentiate.

use super::estimate::Estimate;
use crate::distribution::{Curve, Kind, Law, Query, Side, Statistic};
use crate::graph::Expr;
use crate::math::special::ln_1m_exp;

impl Curve for Estimate {
    const NAME: &str = "density";

    fn ln_density_at(&self, x: f64) -> f64 {
        self.line().ln_density(self.axes()[0].wrap(x))
    }

    fn slope_at(&self, x: f64) -> f64 {
        self.line().slope(self.axes()[0].wrap(x))
    }

    fn ln_tail_at(&self, x: f64, side: Side) -> f64 {
        match self.line().ln_tail(x, side) {
            small @ ..-0.5 => small,
            _ => ln_1m_exp(self.line().ln_tail(x, side.other())),
        }
    }

    fn quantile_of(&self, mass: f64, side: Side) -> f64 {
        self.line().quantile(mass, side)
    }

    fn scale_at(&self, x: f64) -> f64 {
        self.axes()[0].scale_at(x)
    }
}

impl Law for Estimate {
    fn name(&self) -> &str {
        Self::NAME
    }

    fn kind(&self) -> Kind {
        if self.axes()[0].periodic { Kind::Circular } else { Kind::Continuous }
    }

    fn period(&self) -> f64 {
        self.axes()[0].bounds.1 - self.axes()[0].bounds.0
    }

    fn written(&self, _: &[String]) -> String {
        self.brief()
    }

    fn account(&self) -> Option<String> {
        Some(self.to_string())
    }

    fn support<'g>(&self, _: &[Expr<'g>]) -> [Expr<'g>; 2] {
        [self.axes()[0].bounds.0.into(), self.axes()[0].bounds.1.into()]
    }

    fn ln_density<'g>(&self, _: &[Expr<'g>], x: Expr<'g>) -> Expr<'g> {
        self.formula(Query::LnDensity, &[x])
    }

    fn ln_tail<'g>(&self, _: &[Expr<'g>], x: Expr<'g>, side: Side) -> Expr<'g> {
        self.formula(Query::LnTail(side), &[x])
    }

    fn closed_quantile<'g>(
        &self,
        _: &[Expr<'g>],
        below: Expr<'g>,
        above: Expr<'g>,
    ) -> Option<Expr<'g>> {
        Some(self.formula(Query::Quantile, &[below, above]))
    }

    fn closed_statistic<'g>(&self, _: &[Expr<'g>], which: Statistic) -> Option<Expr<'g>> {
        Some(Expr::from(match which {
            Statistic::Mean => self.line().mean_and_sd().0,
            Statistic::Sd => self.line().mean_and_sd().1,
            Statistic::Mode => self.line().mode(),
            Statistic::Entropy => self.entropy(),
        }))
    }

    fn peaks(&self, _: &[f64]) -> Vec<f64> {
        self.modes(1e-6).into_iter().flatten().take(50).chain([self.line().mode()]).collect()
    }
}
