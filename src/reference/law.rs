//! A [`Density`] as a distribution, which can be the prior of a model's parameter.

use std::sync::Arc;

use super::density::Density;
use crate::Result;
use crate::distribution::{Curve, Distribution, Kind, Law, Query, Side, Statistic};
use crate::graph::Expr;

/// `written` is how it prints.
pub fn distribution(density: Arc<Density>, written: String) -> Result<Distribution> {
    Distribution::new(Arc::new(Posterior { density, written }), Vec::new())
}

#[derive(Debug)]
struct Posterior {
    density: Arc<Density>,
    written: String,
}

impl Curve for Arc<Density> {
    const NAME: &str = "posterior";

    fn ln_density_at(&self, s: f64) -> f64 {
        self.ln_pdf(s)
    }

    fn slope_at(&self, s: f64) -> f64 {
        self.slope(s)
    }

    fn ln_tail_at(&self, s: f64, side: Side) -> f64 {
        self.ln_tail(s, side)
    }

    fn quantile_of(&self, mass: f64, side: Side) -> f64 {
        self.quantile(side, mass)
    }

    fn scale_at(&self, s: f64) -> f64 {
        self.scale(s)
    }

    fn cost(query: Query) -> f64 {
        match query {
            Query::LnDensity | Query::Slope => 40.0,
            Query::LnTail(_) => 200.0,
            Query::Quantile => 700.0,
        }
    }
}

impl Law for Posterior {
    fn name(&self) -> &str {
        "posterior"
    }

    fn kind(&self) -> Kind {
        Kind::Continuous
    }

    fn written(&self, _: &[String]) -> String {
        self.written.clone()
    }

    fn support<'g>(&self, _: &[Expr<'g>]) -> [Expr<'g>; 2] {
        [0.0.into(), f64::INFINITY.into()]
    }

    fn ln_density<'g>(&self, _: &[Expr<'g>], x: Expr<'g>) -> Expr<'g> {
        self.density.formula(Query::LnDensity, &[x])
    }

    fn ln_tail<'g>(&self, _: &[Expr<'g>], x: Expr<'g>, side: Side) -> Expr<'g> {
        self.density.formula(Query::LnTail(side), &[x])
    }

    fn closed_quantile<'g>(
        &self,
        _: &[Expr<'g>],
        below: Expr<'g>,
        above: Expr<'g>,
    ) -> Option<Expr<'g>> {
        Some(self.density.formula(Query::Quantile, &[below, above]))
    }

    fn closed_statistic<'g>(&self, _: &[Expr<'g>], which: Statistic) -> Option<Expr<'g>> {
        let density = &self.density;
        let mean = || density.average(|s| s);
        Some(Expr::from(match which {
            Statistic::Mean => mean(),
            Statistic::Sd => {
                let mean = mean();
                density.average(|s| (s - mean).powi(2)).sqrt()
            }
            Statistic::Mode => density.mode(),
            Statistic::Entropy => density.average(|s| -density.ln_pdf(s)),
        }))
    }
}
