//! The derivatives of a signal in named parameters.

use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;

use super::Parameters;
use super::slopes::{Tangents, differences};
use crate::Result;
use crate::error::invalid;
use crate::graph::{Trace, Value};
use crate::math::dense::Matrix;
use crate::math::{Array, Shape, linalg};
use crate::model::Point;
use crate::monitor::Monitor;

/// A function of a point, with several results. The flag says whether the point holds symbols.
pub type Formula<'a> = &'a dyn Fn(IndexMap<String, Value>, bool) -> Result<Vec<Value>>;

#[derive(Clone)]
pub struct Jacobian {
    pub parameters: Parameters,
    /// A row for each sample.
    pub matrix: Arc<Matrix>,
}

impl Jacobian {
    pub fn new(matrix: &Array, names: Option<Vec<String>>) -> Result<Self> {
        if matrix.shape().is_scalar() || matrix.is_empty() {
            invalid!(
                "a Jacobian has a row for each sample and a column for each parameter, so it \
                 cannot be {}",
                matrix.shape()
            );
        } else if let Some(at) = matrix.iter().position(|x| !x.is_finite()) {
            invalid!(
                "a Jacobian must be finite, but {} is {}",
                matrix.shape().element_name("element ", at),
                matrix[at]
            );
        }
        let matrix = linalg::to_nalgebra(matrix.view());
        Ok(Self {
            parameters: Parameters::named(names, "theta", matrix.ncols())?,
            matrix: Arc::new(matrix),
        })
    }

    pub fn renamed(self, names: Vec<String>) -> Result<Self> {
        Ok(Self { parameters: Parameters::named(Some(names), "", self.matrix.ncols())?, ..self })
    }

    /// By automatic differentiation if `formula` can be traced, and else by checked differences.
    pub fn of(formula: Formula, point: &Point, monitor: &Monitor) -> Result<Self> {
        let parameters = Parameters::at(point)?;
        let on_numbers = |mut numbers: &[f64]| -> Result<Vec<Array>> {
            let named = point.iter().map(|(name, value)| {
                let own = numbers.split_off(..value.len()).unwrap_or_default();
                (name.clone(), Value::from_slice(value.shape(), own))
            });
            formula(named.collect(), false)?.iter().map(Value::known).collect()
        };
        let flat =
            |parts: &[Array]| Vec::from_iter(parts.iter().flat_map(|part| part.iter().copied()));
        let parts = on_numbers(&parameters.values)?;
        let signal = flat(&parts);
        if signal.is_empty() || !signal.iter().all(|x| x.is_finite()) {
            invalid!("the function must give finite numbers at the point");
        }
        Shape::Matrix(signal.len(), parameters.count()).checked()?;
        let trace = Trace::default();
        let symbols = point.iter().map(|(name, value)| (name.clone(), trace.input(value.shape())));
        // It works on numbers, so any failure is the tracing's.
        let traced = formula(symbols.collect(), true).ok();
        let alike = |outputs: &Vec<Value>| {
            outputs.iter().map(Value::shape).eq(parts.iter().map(Array::shape))
        };
        let exact = match traced.filter(alike) {
            Some(outputs) => Tangents::new(&trace.finish(&Vec::from_iter(&outputs))?)
                .at(&parameters.values, monitor)?,
            None => None,
        };
        let blocks = Vec::from_iter(parts.iter().map(|part| part.len()));
        let matrix = match exact {
            Some(matrix) => matrix,
            None => differences(
                |numbers| Ok(flat(&on_numbers(numbers)?)),
                &parameters,
                &blocks,
                monitor,
            )?,
        };
        Ok(Self { parameters, matrix: Arc::new(matrix) })
    }

    /// The same, with its columns in the order of `first`, whose names it must have.
    pub fn matched(&self, first: &Self) -> Result<Self> {
        let (own, wanted) = (&self.parameters, &first.parameters);
        if own.names == wanted.names {
            return Ok(self.clone());
        }
        let order: Option<Vec<usize>> =
            wanted.names.iter().map(|name| own.position(name)).collect();
        let Some(order) = order.filter(|order| order.len() == own.count()) else {
            invalid!(
                "the parameter names do not match: one Jacobian has {} and another has {}",
                wanted.names.join(", "),
                own.names.join(", ")
            );
        };
        Ok(Self {
            parameters: own.select(&order),
            matrix: Arc::new(self.matrix.select_columns(&order)),
        })
    }
}

impl fmt::Display for Jacobian {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Jacobian of {} samples in {}",
            self.matrix.nrows(),
            self.parameters.names.join(", ")
        )
    }
}
