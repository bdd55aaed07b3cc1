//! A model: parameters with priors, observations and derived values, written once as a [`Body`].
//!
//! The body is traced into a graph when the model is made. Each use of the model replays that graph
//! in the coordinates it needs, and compiles the result. A body that cannot be traced is run as it is.

mod builder;
mod constraint;
mod coordinates;
mod evaluate;
mod observations;
mod point;
mod record;
mod statement;
mod tracing;

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex};

use indexmap::IndexMap;

pub use builder::{Body, Builder};
pub use coordinates::{Coordinates, Start};
pub use evaluate::{Evaluator, Plan, Quantity, Usage};
pub use observations::{Observation, Observer};
pub use point::Point;
pub use record::Record;
pub use statement::{Fault, ParameterOptions, Role, Statement};

use crate::distribution::Kind;
pub use crate::draws::Variable;
use crate::error::{invalid, unknown};
use crate::graph::{Program, Value};
use crate::math::{Array, text};
use crate::{Error, Result};

/// Cheap to clone, and immutable.
#[derive(Clone)]
pub struct Model(Arc<Inner>);

struct Inner {
    body: Arc<dyn Body>,
    /// The body as it was given, before any tracing.
    author: Arc<dyn Body>,
    /// The number of nodes in the trace, or why there is none.
    nodes: std::result::Result<usize, String>,
    /// One run of the body, for its names, shapes and kinds. Its values mean nothing.
    outline: Arc<Record>,
    variables: Vec<Variable>,
    /// Data that replace the body's own, by observation.
    data: IndexMap<String, Array>,
    programs: Mutex<HashMap<(Quantity, Usage), Arc<Program>>>,
}

impl Model {
    pub fn new(body: Arc<dyn Body>) -> Result<Self> {
        let (traced, outline) = tracing::trace(&*body)?;
        let nodes =
            traced.as_ref().map(|traced| traced.function.nodes.len()).map_err(String::clone);
        let variables =
            outline.statements.iter().filter_map(|statement| variable(statement, nodes.is_ok()));
        Ok(Self(Arc::new(Inner {
            variables: variables.collect(),
            author: body.clone(),
            body: traced.map_or(body, |traced| Arc::new(traced)),
            nodes,
            outline: Arc::new(outline),
            data: IndexMap::new(),
            programs: Mutex::default(),
        })))
    }

    /// The same model on other data. It is not traced again.
    pub fn given(&self, mut data: IndexMap<String, Array>) -> Result<Self> {
        for (name, values) in &mut data {
            let Some((_, distribution)) = self.observations().find(|(known, _)| known == name)
            else {
                return Err(unknown(
                    "observation",
                    name,
                    self.observations().map(|(name, _)| name),
                ));
            };
            *values = builder::checked_data(name, distribution, values.clone())?;
        }
        let Inner { body, author, nodes, outline, variables, .. } = &*self.0;
        Ok(Self(Arc::new(Inner {
            body: body.clone(),
            author: author.clone(),
            nodes: nodes.clone(),
            outline: outline.clone(),
            variables: variables.clone(),
            data: self.0.data.clone().into_iter().chain(data).collect(),
            programs: Mutex::default(),
        })))
    }

    pub fn author(&self) -> &dyn Body {
        &*self.0.author
    }

    fn body(&self) -> &dyn Body {
        &*self.0.body
    }

    fn data(&self) -> &IndexMap<String, Array> {
        &self.0.data
    }

    /// What the body declares. The values in these statements mean nothing.
    pub fn outline(&self) -> &[Statement] {
        &self.0.outline.statements
    }

    fn observations(&self) -> impl Iterator<Item = (&str, &crate::distribution::Distribution)> {
        self.outline().iter().filter_map(|statement| match statement {
            Statement::Observation { name, distribution, .. } => Some((&**name, distribution)),
            _ => None,
        })
    }

    /// The data of each observation that has any.
    pub fn observed(&self) -> IndexMap<String, Array> {
        let observed = self.outline().iter().filter_map(|statement| match statement {
            Statement::Observation { name, data, .. } => {
                Some((name.clone(), self.0.data.get(name).or(data.as_ref())?.clone()))
            }
            _ => None,
        });
        observed.collect()
    }

    /// Parameters and derived values, in the order they were declared.
    pub fn variables(&self) -> &[Variable] {
        &self.0.variables
    }

    /// How many numbers they have in all.
    pub fn width(&self) -> usize {
        self.variables().iter().map(|variable| variable.shape.size()).sum()
    }

    /// Of each single number of the parameters, in the order they were declared.
    pub fn element_names(&self) -> Vec<String> {
        let names = |p: &Variable| {
            Vec::from_iter((0..p.shape.size()).map(|i| p.shape.element_name(&p.name, i)))
        };
        self.parameters().flat_map(names).collect()
    }

    pub fn parameters(&self) -> impl Iterator<Item = &Variable> + Clone {
        self.0.variables.iter().filter(|variable| !variable.derived)
    }

    /// The first parameter whose prior is of this kind.
    pub fn parameter_of_kind(&self, kind: Kind) -> Option<&str> {
        self.outline().iter().find_map(|statement| match statement {
            Statement::Parameter { name, prior, .. } if prior.kind() == kind => Some(&**name),
            _ => None,
        })
    }

    /// Whether the body has a raw term in this role.
    pub fn has_raw_term(&self, role: Role) -> bool {
        self.outline()
            .iter()
            .any(|statement| matches!(statement, Statement::Term { role: own, .. } if *own == role))
    }

    /// Whether the model is known to be a prior alone. An interpreted body may add terms at some points only.
    pub fn is_prior(&self) -> bool {
        self.why_untraced().is_none()
            && self.outline().iter().all(|statement| statement.role() != Some(Role::Likelihood))
    }

    /// For each of a point's numbers in the cube, whether its two ends are one place.
    pub fn seams(&self) -> Vec<bool> {
        let parameters = self.parameters().zip(self.layout(Coordinates::Cube));
        parameters.flat_map(|(parameter, (_, len))| vec![parameter.periodic; len]).collect()
    }

    /// For each of them, whether [`Coordinates::Stretched`] draw it out.
    pub fn endless_tops(&self) -> Vec<bool> {
        let each = self.outline().iter().flat_map(|statement| match statement {
            Statement::Parameter { prior, options, .. } => {
                vec![coordinates::has_endless_top(prior, options); prior.cube_len()]
            }
            _ => Vec::new(),
        });
        each.collect()
    }

    /// How many numbers make a point.
    pub fn dimension(&self, coordinates: Coordinates) -> usize {
        self.layout(coordinates).map(|(_, len)| len).sum()
    }

    /// Each parameter's name, and how many of a point's numbers stand for it.
    pub fn layout(&self, coordinates: Coordinates) -> impl Iterator<Item = (&str, usize)> {
        self.outline().iter().filter_map(move |statement| match statement {
            Statement::Parameter { name, prior, options, .. } => {
                Some((&**name, coordinates.shape(prior, options).size()))
            }
            _ => None,
        })
    }

    /// Why the interpreter has to evaluate this model, if it does.
    pub fn why_untraced(&self) -> Option<&str> {
        self.0.nodes.as_ref().err().map(String::as_str)
    }

    /// Fails, naming `what` needs a trace and why there is none.
    pub fn require_trace(&self, what: &str) -> Result<()> {
        match self.why_untraced() {
            Some(reason) => {
                invalid!("{what} needs a traced model, and this one could not be traced: {reason}")
            }
            None => Ok(()),
        }
    }
}

fn variable(statement: &Statement, traced: bool) -> Option<Variable> {
    match statement {
        Statement::Derived { name, value } => {
            Some(Variable { derived: true, ..Variable::new(name, value.shape()) })
        }
        Statement::Parameter { name, prior, options, .. } => {
            // Without a trace there is no telling whether a bound moves with other parameters.
            let periodic = options.periodic || prior.kind() == Kind::Circular;
            let known = |end: Value| end.known().ok().filter(|_| traced || periodic);
            let [low, high] = prior.support().map_or([None, None], |ends| ends.map(known));
            let bounds = |i: usize| {
                let at = |end: &Option<Array>, open: f64| {
                    end.as_ref().map_or(open, |end| end.view().at(i))
                };
                (at(&low, f64::NEG_INFINITY), at(&high, f64::INFINITY))
            };
            Some(Variable {
                label: options.label.clone(),
                bounds: (0..prior.shape().size()).map(bounds).collect(),
                periodic,
                ..Variable::new(name, prior.shape())
            })
        }
        _ => None,
    }
}

fn unsteady() -> Error {
    Error::Invalid(
        "a model must declare the same parameters and derived values at every point".into(),
    )
}

/// `a = 1.5, b = [2, 3]`, shortened if there are many.
pub fn describe_point<'a>(point: impl Iterator<Item = (&'a str, &'a Value)>) -> String {
    const MOST: usize = 12;
    let mut parts: Vec<String> =
        point.map(|(name, value)| format!("{name} = {value}")).take(MOST + 1).collect();
    if parts.len() > MOST {
        parts[MOST] = "…".into();
    }
    parts.join(", ")
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0.nodes {
            Ok(nodes) => write!(f, "model, traced into {nodes} operations")?,
            Err(reason) => write!(f, "model, interpreted because {reason}")?,
        }
        let (mut kinds, mut names, mut details) = (Vec::new(), Vec::new(), Vec::new());
        for statement in self.outline() {
            let (kind, name, detail) = match statement {
                Statement::Parameter { name, prior, .. } => ("param", name, format!("~ {prior}")),
                Statement::Observation { name, distribution, .. } => {
                    ("observe", name, format!("~ {}", distribution.name()))
                }
                Statement::Derived { name, value } => ("derive", name, value.shape().to_string()),
                Statement::Term { place, .. } => ("term", place, String::new()),
                Statement::Requirement { .. } => continue,
            };
            kinds.push(kind.to_owned());
            names.push(name.clone());
            details.push(detail);
        }
        let lines = text::align(&[(true, kinds), (true, names), (true, details)]);
        let mut shown = text::excerpt(lines.len(), 40).into_iter();
        shown.try_for_each(|line| write!(f, "\n  {}", line.map_or("…", |i| &lines[i])))
    }
}
