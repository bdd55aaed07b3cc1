//! The result of one run of a body.

use super::statement::{Fault, Role, Statement};
use super::{Variable, describe_point};
use crate::Result;
use crate::graph::{Expr, Value};

#[derive(Clone, Default)]
pub struct Record {
    pub statements: Vec<Statement>,
    /// For each parameter, what its coordinates add to the log prior.
    pub(super) corrections: Vec<Value>,
    /// The free coordinates of a start.
    pub(super) free: Vec<f64>,
}

impl Record {
    /// The parameters and derived values, in the order they were declared.
    pub fn variables(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.statements.iter().filter_map(|statement| match statement {
            Statement::Parameter { name, value, .. } | Statement::Derived { name, value } => {
                Some((&**name, value))
            }
            _ => None,
        })
    }

    pub fn parameters(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.statements.iter().filter_map(|statement| match statement {
            Statement::Parameter { name, value, .. } => Some((&**name, value)),
            _ => None,
        })
    }

    /// Whether this run declared just these variables.
    pub(super) fn declares(&self, variables: &[Variable]) -> bool {
        let own = self.variables().map(|(name, value)| (name, value.shape()));
        own.eq(variables.iter().map(|variable| (&*variable.name, variable.shape)))
    }

    /// The sum of `extra` and the log densities of the chosen statements. It is −∞ if any of them
    /// rules the point out, whatever the others are.
    ///
    /// With `inside`, the parameters are known to lie in their supports.
    pub(super) fn total(
        &self,
        chosen: impl Fn(&Statement) -> bool,
        inside: bool,
        extra: &[Value],
    ) -> Result<Value> {
        let (mut conditions, mut terms, mut vetoes) = (Vec::new(), extra.to_vec(), Vec::new());
        for statement in self.statements.iter().filter(|statement| chosen(statement)) {
            let [allowed, term] = statement.score()?;
            match statement {
                Statement::Parameter { .. } if inside => {}
                Statement::Term { role: Role::Prior, .. } => vetoes.push(term.clone()),
                _ => conditions.push(allowed),
            }
            terms.push(term);
        }
        let args: Vec<&Value> = conditions.iter().chain(&vetoes).chain(&terms).collect();
        Value::compute(&args, |_, args| {
            let (conditions, rest) = args.split_at(conditions.len());
            let (vetoes, terms) = rest.split_at(vetoes.len());
            let spared = vetoes.iter().map(|term| !term.equal(f64::NEG_INFINITY));
            let allowed = conditions
                .iter()
                .copied()
                .chain(spared)
                .fold(Expr::from(1.0), |all, one| all & one);
            allowed.guard(terms.iter().copied().sum::<Expr>())
        })
    }

    /// Why these known values give no finite density. An impossibility comes before a mistake.
    pub(super) fn fault(&self, chosen: impl Fn(&Statement) -> bool) -> Result<Option<Fault>> {
        let faults =
            self.statements.iter().filter(|statement| chosen(statement)).map(Statement::fault);
        let faults: Vec<Fault> = faults.filter_map(Result::transpose).collect::<Result<_>>()?;
        let worst =
            faults.iter().find(|fault| matches!(fault, Fault::Impossible(_))).or(faults.first());
        Ok(worst.map(|fault| match fault {
            Fault::Impossible(message) => Fault::Impossible(self.locate(message)),
            Fault::Undefined(message) => Fault::Undefined(self.locate(message)),
        }))
    }

    pub(super) fn locate(&self, message: &str) -> String {
        match self.parameters().next() {
            Some(_) => format!("{message}, where {}", describe_point(self.parameters())),
            None => message.to_owned(),
        }
    }
}
