//! The result of every sampler: draws that carry their weights, with their diagnostics.

mod column;
pub mod diagnostics;
pub mod pareto;
mod stored;
mod summary;
mod verdict;

use std::sync::{Arc, OnceLock};

pub use column::Column;
pub use summary::{Row, rounded_quantile};
pub use verdict::HIGHEST_RHAT;

use crate::Result;
use crate::error::{invalid, unknown};
use crate::math::table::{self, Table};
use crate::math::{Array, Shape};

/// A named parameter or derived value.
#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub shape: Shape,
    pub label: Option<String>,
    /// The support of each element. Where there is no entry it is unknown.
    pub bounds: Vec<(f64, f64)>,
    /// Whether the two bounds are one point.
    pub periodic: bool,
    pub derived: bool,
}

impl Variable {
    pub fn new(name: &str, shape: Shape) -> Self {
        Self {
            name: name.to_owned(),
            shape,
            label: None,
            bounds: Vec::new(),
            periodic: false,
            derived: false,
        }
    }

    /// The bounds of one element, or the whole line if they are unknown.
    pub fn support(&self, element: usize) -> (f64, f64) {
        self.bounds.get(element).copied().unwrap_or((f64::NEG_INFINITY, f64::INFINITY))
    }
}

/// How the draws of one run relate to each other.
#[derive(Clone, Debug)]
pub enum Design {
    /// This many Markov chains of equal length, one after another.
    Chains(usize),
    /// Independent draws with these weights, which sum to one.
    Weighted(Vec<f64>),
    /// Independent draws that stand for this many effective ones.
    Equal(f64),
}

/// The log of the evidence, and its standard error.
#[derive(Clone, Copy, Debug)]
pub struct Evidence {
    pub ln: f64,
    pub error: f64,
}

/// What a sampler knows about its run besides the draws.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    pub method: String,
    pub seed: u64,
    /// The seeds of any other runs that were merged with it.
    pub merged: Option<Vec<u64>>,
    /// Evaluations of the density or its gradient, warm-up included.
    pub calls: u64,
    /// The draws whose trajectory diverged.
    pub divergent: Vec<usize>,
    /// Whether steps were already short or mixing slow. Any divergence then points to a region that
    /// the chains seldom enter, however much of the posterior lies there.
    pub wary: bool,
    pub evidence: Option<Evidence>,
    /// For weighted draws that are not independent, how many of them are worth one that is.
    pub redundancy: Option<f64>,
    /// For the draws of a nested run, which are in order of death: the points alive at each.
    pub alive: Option<Vec<f64>>,
    /// Reasons not to trust the draws, as sentences with advice.
    pub faults: Vec<String>,
    /// Remarks that do not affect the verdict.
    pub notes: Vec<String>,
}

/// Cheap to clone, and immutable.
#[derive(Clone)]
pub struct Draws(Arc<Inner>);

#[derive(Clone)]
struct Inner {
    variables: Vec<Variable>,
    /// One for each element of each variable.
    columns: Vec<Array>,
    design: Arc<Design>,
    len: usize,
    origin: Origin,
    summary: OnceLock<Vec<Row>>,
}

impl Draws {
    /// `rows` holds one draw after another, each with the elements of all `variables`.
    pub fn from_rows(
        variables: Vec<Variable>,
        rows: &[f64],
        design: Design,
        origin: Origin,
    ) -> Self {
        let width: usize = variables.iter().map(|variable| variable.shape.size()).sum();
        let len = rows.len() / width.max(1);
        let mut columns = vec![Vec::with_capacity(len); width];
        for row in rows.chunks_exact(width.max(1)) {
            columns.iter_mut().zip(row).for_each(|(column, &x)| column.push(x));
        }
        Self::new(variables, columns.into_iter().map(Array::from).collect(), design, origin)
    }

    /// `columns` has one for each element of each variable.
    pub fn new(
        variables: Vec<Variable>,
        columns: Vec<Array>,
        design: Design,
        origin: Origin,
    ) -> Self {
        let len = columns.first().map_or(0, |column| column.len());
        Self(Arc::new(Inner {
            variables,
            columns,
            design: Arc::new(design),
            len,
            origin,
            summary: OnceLock::new(),
        }))
    }

    /// As one more result for each of `parent`'s draws, so that their columns pair up.
    pub fn paired_with(mut self, parent: &Self) -> Self {
        let own = Arc::make_mut(&mut self.0);
        (own.design, own.summary) = (parent.0.design.clone(), OnceLock::new());
        self
    }

    /// With one more reason not to trust them, which comes first.
    pub fn with_fault(mut self, fault: &str) -> Self {
        Arc::make_mut(&mut self.0).origin.faults.insert(0, fault.into());
        self
    }

    /// With one more remark.
    pub fn with_note(mut self, note: &str) -> Self {
        Arc::make_mut(&mut self.0).origin.notes.push(note.into());
        self
    }

    /// The same draws with another design and origin.
    pub fn reweighted(&self, design: Design, origin: Origin) -> Self {
        Self::new(self.0.variables.clone(), self.0.columns.clone(), design, origin)
    }

    /// The draws at `indices`.
    pub fn select(&self, indices: &[usize], design: Design, origin: Origin) -> Self {
        let columns =
            self.0.columns.iter().map(|column| indices.iter().map(|&i| column[i]).collect());
        Self::new(self.0.variables.clone(), columns.collect(), design, origin)
    }

    pub fn count(&self) -> usize {
        self.0.len
    }

    pub fn variables(&self) -> &[Variable] {
        &self.0.variables
    }

    pub fn design(&self) -> &Design {
        &self.0.design
    }

    pub fn origin(&self) -> &Origin {
        &self.0.origin
    }

    /// Each variable with the columns of its elements.
    pub fn groups(&self) -> impl Iterator<Item = (&Variable, &[Array])> {
        let mut rest = &self.0.columns[..];
        self.0.variables.iter().map(move |variable| {
            let (own, later) = rest.split_at(variable.shape.size());
            rest = later;
            (variable, own)
        })
    }

    /// Each single number, as its variable, its place there and its draws.
    pub fn elements(&self) -> impl Iterator<Item = (&Variable, usize, Column)> {
        self.groups().flat_map(move |(variable, columns)| {
            (0..columns.len())
                .map(move |i| (variable, i, Column::of(self, variable, columns, Some(i))))
        })
    }

    /// The elements of the chosen variables in draw `index`, end to end.
    pub fn read(&self, index: usize, chosen: impl Fn(&Variable) -> bool) -> Vec<f64> {
        let groups = self.groups().filter(|(variable, _)| chosen(variable));
        groups.flat_map(|(_, columns)| columns.iter().map(|column| column[index])).collect()
    }

    /// The weight of each draw. They sum to one.
    pub fn weights(&self) -> Vec<f64> {
        self.design()
            .weights()
            .map_or_else(|| vec![1.0 / self.count() as f64; self.count()], <[f64]>::to_vec)
    }

    /// Every draw, after a column for its chain or its weight. That one's name gets underscores
    /// until it is unlike any variable's.
    pub fn table(&self) -> Result<Table> {
        let (name, values): (&str, Vec<f64>) = match self.design() {
            Design::Chains(chains) => {
                ("chain", (0..self.count()).map(|i| (i * chains / self.count()) as f64).collect())
            }
            _ => ("weight", self.weights()),
        };
        let mut name = name.to_owned();
        while self.column(&name).is_ok() {
            name.push('_');
        }
        let columns = self.elements().map(|(variable, i, column)| {
            (
                variable.shape.element_name(&variable.name, i),
                table::Column::Numbers(column.elements()[0].clone()),
            )
        });
        Table::new(std::iter::once((name, values.into())).chain(columns))
    }

    /// A whole variable, or one element such as `theta[0]`.
    pub fn column(&self, name: &str) -> Result<Column> {
        let names = || self.variables().iter().map(|variable| &*variable.name);
        if let Some((variable, columns)) = self.groups().find(|(variable, _)| variable.name == name)
        {
            return Ok(Column::of(self, variable, columns, None));
        }
        let Some((whole, index)) = name.strip_suffix(']').and_then(|name| name.rsplit_once('['))
        else {
            return Err(unknown("column", name, names()));
        };
        match index.trim().parse() {
            Ok(index) => self.column(whole)?.item(index),
            Err(_) => invalid!("the index in `{name}` must be a whole number, as in `theta[0]`"),
        }
    }
}

impl Design {
    pub fn weights(&self) -> Option<&[f64]> {
        match self {
            Self::Weighted(weights) => Some(weights),
            _ => None,
        }
    }
}
