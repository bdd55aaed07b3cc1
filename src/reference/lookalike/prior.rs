//! A look-alike prior as a model: uniform parameters, and one term that makes their density Eq. 22.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;

use super::signal::percent;
use super::{Lookalike, Survey};
use crate::Result;
use crate::distribution::{Distribution, Form, Kind, Law, Side, Statistic};
use crate::error::invalid;
use crate::graph::{Expr, Value};
use crate::model::{Builder, Model, Role, Statement};

/// The uniform law of one parameter of the box. It carries the whole prior, which can so be found
/// again in any model that includes it.
pub(super) struct Edge {
    uniform: Arc<dyn Law>,
    pub prior: Lookalike,
    /// The parameter's first coordinate in the prior's cube.
    pub offset: usize,
}

impl Edge {
    pub fn of(distribution: &Distribution) -> Option<&Self> {
        let Form::Elements(law) = distribution.form() else { return None };
        (&**law as &dyn Any).downcast_ref()
    }
}

/// The look-alike prior of each parameter that has one.
fn priors(model: &Model) -> impl Iterator<Item = &Lookalike> {
    model.outline().iter().filter_map(|statement| match statement {
        Statement::Parameter { prior, .. } => Some(&Edge::of(prior)?.prior),
        _ => None,
    })
}

/// Whether `model` is or includes a look-alike prior.
pub fn is_included(model: &Model) -> bool {
    priors(model).next().is_some()
}

impl Lookalike {
    pub fn model(&self) -> Result<Model> {
        let prior = self.clone();
        let lost = percent(self.survey.lost.total());
        let place = format!("the look-alike term (r = {}, {lost} lost)", self.r);
        Model::new(Arc::new(move |m: &Builder| {
            let space = &prior.survey.space;
            let (mut values, mut offset) = (IndexMap::new(), 0);
            for axis in &space.axes {
                let law = Edge { uniform: axis.law.clone(), prior: prior.clone(), offset };
                let side =
                    Distribution::new(Arc::new(law), axis.bounds.clone().map(Value::from).into())?;
                values.insert(
                    axis.name.clone(),
                    m.parameter(&axis.name, side, axis.options.clone())?,
                );
                offset += axis.bounds[0].len();
            }
            let s = &m.include(&space.model, "", values)?[&space.name];
            m.term(Role::Prior, place.clone(), prior.ln_ratio(s)?);
            Ok(())
        }))
    }

    /// The log of the prior over a flat one, where the signal is `s`.
    fn ln_ratio(&self, s: &Value) -> Result<Value> {
        let Survey { signal, area, atoms, ln_covered, .. } = &*self.survey;
        if self.r == 1.0 {
            return Ok(0.0.into());
        }
        Value::map(&[s, &signal.distribution.ln_pdf(s)?], |x| {
            let ln_density = x[1] - *ln_covered - area.formula(x[0]);
            let is_off =
                atoms.iter().fold(Expr::from(1.0), |is_off, &atom| is_off & !x[0].equal(atom));
            is_off.guard((1.0 - self.r) * ln_density - self.ln_norm)
        })
    }

    /// The look-alike prior that `model` is, or includes.
    pub fn within(model: &Model) -> Result<Self> {
        let mut priors = priors(model);
        let Some(first) = priors.next() else {
            invalid!(
                "this model has no look-alike prior\nMake one with `space.lookalike(name, signal)`."
            );
        };
        if priors.any(|other| !Arc::ptr_eq(&other.survey, &first.survey)) {
            invalid!("this model includes several look-alike priors\nAsk each of them.");
        }
        Ok(first.clone())
    }
}

impl fmt::Debug for Edge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Law for Edge {
    fn name(&self) -> &str {
        "lookalike"
    }

    fn kind(&self) -> Kind {
        Kind::Continuous
    }

    fn support<'g>(&self, p: &[Expr<'g>]) -> [Expr<'g>; 2] {
        self.uniform.support(p)
    }

    fn ln_density<'g>(&self, p: &[Expr<'g>], x: Expr<'g>) -> Expr<'g> {
        self.uniform.ln_density(p, x)
    }

    fn ln_tail<'g>(&self, p: &[Expr<'g>], x: Expr<'g>, side: Side) -> Expr<'g> {
        self.uniform.ln_tail(p, x, side)
    }

    fn closed_quantile<'g>(
        &self,
        p: &[Expr<'g>],
        below: Expr<'g>,
        above: Expr<'g>,
    ) -> Option<Expr<'g>> {
        self.uniform.closed_quantile(p, below, above)
    }

    fn closed_statistic<'g>(&self, p: &[Expr<'g>], which: Statistic) -> Option<Expr<'g>> {
        self.uniform.closed_statistic(p, which)
    }
}
