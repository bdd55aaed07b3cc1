//! The Jeffreys prior π(θ) ∝ √det I(θ) of a traced model (Eq. 9).
//!
//! I = Jᵀ F J, where J is the Jacobian of the observations' arguments and F their information.
//! All of it is built in the graph, so the prior has a gradient like any other term.

use std::sync::Arc;

use indexmap::IndexMap;

use super::information::{Slopes, information};
use crate::Result;
use crate::distribution::{Distribution, Form, Kind, families};
use crate::error::invalid;
use crate::graph::{Expr, Function, Graph, Replay, Value};
use crate::math::Shape;
use crate::model::{Builder, Coordinates, Model, ParameterOptions, Point, Role, Statement, Usage};

/// The graph grows as the square of this.
const MOST_PARAMETERS: usize = 30;

pub struct Jeffreys {
    model: Model,
    /// From the parameters to ½ ln det I, and to the least share of any parameter's information
    /// that the ones before it do not explain.
    function: Function,
}

impl Jeffreys {
    pub fn new(model: &Model) -> Result<Self> {
        const PURPOSE: &str = "the Jeffreys prior";
        model.require_trace(PURPOSE)?;
        model.observer(PURPOSE, Usage::ONCE)?;
        let size = model.dimension(Coordinates::Declared);
        if !(1..=MOST_PARAMETERS).contains(&size) {
            invalid!(
                "{PURPOSE} takes 1 to {MOST_PARAMETERS} parameters, and this model has {size}"
            );
        } else if let Some(name) = model.parameter_of_kind(Kind::Discrete) {
            invalid!("{PURPOSE} needs continuous parameters, and `{name}` is discrete");
        }
        let (observed, mut observations, mut trace) = (model.observed(), Vec::new(), None);
        for statement in model.outline() {
            match statement {
                Statement::Parameter { value, .. } => trace = trace.or(value.trace()),
                Statement::Observation { name, distribution, .. } => {
                    if !is_regular(distribution)? {
                        invalid!(
                            "the range of `{name}` depends on parameters, so its Fisher \
                             information is no guide\n\
                             For one parameter use `reference_prior`."
                        );
                    }
                    let shape =
                        observed.get(name).map_or(distribution.shape(), |data| data.shape());
                    observations.push((distribution, shape));
                }
                _ => {}
            }
        }
        let Some(trace) = trace else { invalid!("{PURPOSE} needs a parameter") };
        let args = Vec::from_iter(observations.iter().flat_map(|(law, _)| law.args()));
        let slopes = jacobian(&trace.finish(&args)?);

        let graph = Graph::default();
        let mut inputs = Vec::from_iter(
            slopes.inputs().take(model.parameters().count()).map(|shape| graph.input(shape)),
        );
        inputs.extend(slopes.inputs().skip(inputs.len()).map(|shape| graph.fill(1.0, shape)));
        let outputs = slopes.substitute(&graph, &inputs).all(&slopes.outputs);
        let mut per_arg = outputs.chunks(1 + size);
        let mut entries = vec![Expr::from(0.0); size * size];
        for (distribution, shape) in observations {
            let args = distribution.args().iter().zip(&mut per_arg).map(|(arg, found)| Slopes {
                value: found[0],
                by_parameter: if arg.is_known() { &[] } else { &found[1..] },
            });
            let entry = information(&graph, distribution, shape, &Vec::from_iter(args))?;
            for (j, k) in (0..size).flat_map(|j| (0..=j).map(move |k| (j, k))) {
                entries[j * size + k] = entries[j * size + k] + entry(j, k);
                entries[k * size + j] = entries[j * size + k];
            }
        }
        let matrix = graph.concat(&entries, Shape::Matrix(size, size));
        let pivots = graph.cholesky(matrix).diagonal();
        let least = (pivots.square() / matrix.diagonal()).elements().into_iter().reduce(Expr::min);
        let function = graph.finish(&[pivots.ln().sum(), least.unwrap_or(1.0.into())]).simplified();
        Self { model: model.clone(), function }.checked()
    }

    /// Refuses a model whose information is singular wherever it is tried.
    fn checked(self) -> Result<Self> {
        let free = self.model.dimension(Coordinates::Free);
        for attempt in 1..=8 {
            let point = Vec::from_iter((1..=free).map(|i| ((attempt * (i + 7) * i) as f64).sin()));
            let Ok(record) = self.model.record(Coordinates::Free, &point) else { continue };
            if self.output(1, record.parameters().map(|(_, value)| value.clone()))?.number()?
                > 1e-12
            {
                return Ok(self);
            }
        }
        invalid!(
            "the Fisher information is singular, so there is no Jeffreys prior\n\
             The data must tell every parameter from the others. Fix or merge those that they \
             cannot."
        )
    }

    fn output(&self, index: usize, parameters: impl Iterator<Item = Value>) -> Result<Value> {
        let mut replay = Replay::new(&self.function);
        parameters.for_each(|value| replay.give_next_input(value));
        replay.output(index)
    }

    fn ln_density(&self, parameters: impl Iterator<Item = Value>) -> Result<Value> {
        // Where the information is singular its factor is NaN, and the prior is zero.
        Value::map(&[&self.output(0, parameters)?], |x| x[0].equal(x[0]).guard(x[0]))
    }

    /// ½ ln det I at `point`.
    pub fn at(&self, point: &Point) -> Result<f64> {
        let record = self.model.record(Coordinates::Declared, &self.model.flatten(point)?)?;
        self.ln_density(record.parameters().map(|(_, value)| value.clone()))?.number()
    }

    /// The same model with this prior, within the bounds of its own.
    pub fn model(self) -> Result<Model> {
        let mut parameters: Vec<(String, Distribution, ParameterOptions)> = Vec::new();
        for statement in self.model.outline() {
            if let Statement::Parameter { name, prior, options, .. } = statement {
                let periodic = options.periodic || prior.kind() == Kind::Circular;
                let options = ParameterOptions { periodic, ..options.clone() };
                parameters.push((name.clone(), level(name, prior)?, options));
            }
        }
        Model::new(Arc::new(move |m: &Builder| {
            let mut values = IndexMap::new();
            for (name, prior, options) in &parameters {
                values.insert(name.clone(), m.parameter(name, prior.clone(), options.clone())?);
            }
            m.term(
                Role::Prior,
                "the Jeffreys prior".into(),
                self.ln_density(values.values().cloned())?,
            );
            m.include(&self.model, "", values).map(drop)
        }))
    }
}

/// Whether a traced distribution's range is the same for all values of the parameters.
fn is_regular(distribution: &Distribution) -> Result<bool> {
    Ok(distribution.support()?.iter().all(Value::is_known))
}

/// A constant density on the support of `prior`.
fn level(name: &str, prior: &Distribution) -> Result<Distribution> {
    if !(matches!(prior.form(), Form::Elements(_)) && is_regular(prior)?) {
        invalid!(
            "the Jeffreys prior needs each number between fixed bounds, but `{name}` has a {} \
             prior that ties it to others",
            prior.name()
        );
    }
    let [low, high] = prior.support()?.map(|end| end.part(0, prior.shape()));
    let (low, high) = (low?, high?);
    if low.known()?.iter().chain(high.known()?.iter()).all(|end| end.is_finite()) {
        return families::named("uniform", vec![low, high]);
    }
    families::named("flat", Vec::new())?.truncate(&low, &high)
}

/// Each output of `function`, followed by its derivative in each input number. There is a further
/// input for each output, on which nothing depends.
///
/// The gradient of w · output is linear in w, so its own gradient in w is a column of the Jacobian.
fn jacobian(function: &Function) -> Function {
    let graph = Graph::default();
    let inputs = Vec::from_iter(function.inputs().map(|shape| graph.input(shape)));
    let mut results = Vec::new();
    for output in function.substitute(&graph, &inputs).all(&function.outputs) {
        let weights = graph.input(output.shape());
        let gradient = graph.pull_back(output, weights, &inputs);
        results.push(output);
        for slope in gradient.into_iter().flat_map(Expr::elements) {
            results.push(graph.pull_back(slope, 1.0.into(), &[weights])[0]);
        }
    }
    graph.finish(&results)
}
