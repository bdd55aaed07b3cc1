//! Probability distributions, whose arguments may be known or depend on a model's parameters.
//!
//! A [`Law`] holds the formulas of a family of one number, and a [`Joint`] those of a family of
//! vectors or matrices. A [`Distribution`] is either of them with its arguments.

mod construct;
mod curve;
pub mod families;
mod interval;
mod joint;
mod law;
mod many;
mod mixture;
mod numeric;
mod tabulated;
#[cfg(test)]
mod tests;
mod truncated;

use std::fmt;
use std::sync::Arc;

pub(crate) use curve::{Curve, Query};
pub use joint::{Joint, Space};
pub use law::{Domain, Kind, Law, Side, Statistic};
pub(crate) use numeric::Fixed;

use crate::Result;
use crate::error::invalid;
use crate::graph::{Expr, Graph, Value};
use crate::math::elementwise::Unary;
use crate::math::random::{self, Stream};
use crate::math::{Array, Shape, text};

#[derive(Clone, Debug)]
pub enum Form {
    /// Independent elements. Each argument is one number or has the distribution's shape.
    Elements(Arc<dyn Law>),
    /// Dependent elements, and the shape of one event. Further events are independent rows.
    Joint(Arc<dyn Joint>, Shape),
}

#[derive(Clone)]
pub struct Distribution {
    form: Form,
    args: Vec<Value>,
    /// The shape of one draw.
    shape: Shape,
}

impl Distribution {
    pub fn form(&self) -> &Form {
        &self.form
    }

    pub fn shape(&self) -> Shape {
        self.shape
    }

    pub fn args(&self) -> &[Value] {
        &self.args
    }

    /// For replaying a trace: the new arguments must have the old shapes, and are not checked.
    pub fn args_mut(&mut self) -> &mut [Value] {
        &mut self.args
    }

    pub fn kind(&self) -> Kind {
        match &self.form {
            Form::Elements(law) => law.kind(),
            Form::Joint(joint, _) if joint.space() == Space::Counts => Kind::Discrete,
            Form::Joint(..) => Kind::Continuous,
        }
    }

    /// Whether data of this shape are one draw, or several independent ones.
    pub fn describes(&self, data: Shape) -> bool {
        let single = match self.form {
            Form::Elements(_) => self.shape.is_scalar(),
            Form::Joint(_, event) => {
                event == self.shape && data.items().is_some_and(|(_, item)| item == event)
            }
        };
        single || data == self.shape
    }

    fn expect(&self, data: Shape) -> Result<()> {
        if !self.describes(data) {
            invalid!("this {} describes {}, not {data}", self.name(), self.shape);
        }
        Ok(())
    }

    /// The arguments, followed by `more`.
    fn with<'a>(&'a self, more: &[&'a Value]) -> Vec<&'a Value> {
        self.args.iter().chain(more.iter().copied()).collect()
    }

    /// Applies `formula` to the arguments and `x`, element by element.
    fn each(
        &self,
        x: &Value,
        formula: impl for<'g> Fn(&[Expr<'g>], Expr<'g>) -> Expr<'g>,
    ) -> Result<Value> {
        let shape = self.shape.broadcast(x.shape())?;
        if let Some(result) = self.at_many(x).map_or(Ok(None), |many| many.each(&formula))? {
            return Ok(result);
        }
        let result =
            Value::map(&self.with(&[x]), |all| formula(&all[..all.len() - 1], all[all.len() - 1]))?;
        if result.shape() == shape { Ok(result) } else { result.part(0, shape) }
    }

    /// Applies `formula` to the arguments and to `x` as a matrix with one event in each row.
    fn each_event(
        &self,
        event: Shape,
        x: &Value,
        formula: impl for<'g> FnOnce(&'g Graph, &[Expr<'g>], Expr<'g>) -> Vec<Expr<'g>>,
    ) -> Result<Vec<Value>> {
        self.expect(x.shape())?;
        let rows = x.shape().size() / event.size();
        Value::compute_all(&self.with(&[x]), |graph, all| {
            let (x, args) = (all[all.len() - 1], &all[..all.len() - 1]);
            formula(graph, args, x.slice(0, Shape::Matrix(rows, event.size())))
        })
    }

    pub fn name(&self) -> &str {
        match &self.form {
            Form::Elements(law) => law.name(),
            Form::Joint(joint, _) => joint.name(),
        }
    }

    fn proper(&self, what: &str) -> Result<()> {
        if self.kind() == Kind::Improper {
            invalid!(
                "{self} is improper, so it has no {what}; use `uniform` or another proper law"
            );
        }
        Ok(())
    }

    /// One value for each element, or for each event of a joint law.
    pub fn ln_pdf(&self, x: &Value) -> Result<Value> {
        match &self.form {
            Form::Elements(law) => self.each(x, |p, x| {
                // A NaN stays one, and no density reaches to infinity.
                law::choose(x.is_finite(), || law.ln_pdf(p, x), || -x.abs())
            }),
            Form::Joint(joint, event) => {
                let rows = self.each_event(*event, x, |graph, p, x| {
                    vec![
                        joint
                            .contains(graph, p, x)
                            .select(joint.ln_density(graph, p, x), f64::NEG_INFINITY),
                    ]
                })?;
                if x.shape() == *event { rows[0].item(0) } else { Ok(rows[0].clone()) }
            }
        }
    }

    /// Whether all of `x` is in the support, and its total log density if it is.
    pub fn score(&self, x: &Value) -> Result<[Value; 2]> {
        let parts = match &self.form {
            Form::Joint(joint, event) => self.each_event(*event, x, |graph, p, x| {
                vec![joint.contains(graph, p, x).all(), joint.ln_density(graph, p, x).sum()]
            })?,
            Form::Elements(law) => {
                let shape = x.shape();
                self.expect(shape)?;
                Value::compute_all(&self.with(&[x]), |graph, all| {
                    let (x, p) = (all[all.len() - 1], &all[..all.len() - 1]);
                    vec![law.contains(p, x).all(), graph.fill(law.ln_density(p, x), shape).sum()]
                })?
            }
        };
        Ok([parts[0].clone(), parts[1].clone()])
    }

    /// The log of the probability on one side of `x`. `Below` includes `x`.
    pub fn ln_mass(&self, x: &Value, side: Side) -> Result<Value> {
        self.proper("CDF")?;
        match &self.form {
            Form::Elements(law) => self.each(x, |p, x| {
                law::choose(x.unary(Unary::IsNan), || x, || law.ln_mass(p, x, side))
            }),
            Form::Joint(joint, event) => {
                let (args, known) = (self.known_args()?, x.known()?);
                self.expect(x.shape())?;
                let below = known.chunks(event.size()).map(|x| joint::ln_cdf(&**joint, &args, x));
                let below = Value::from(below.collect::<Result<Vec<f64>>>()?);
                let rows = Value::map(&[&below], |x| side.pick(x[0], x[0].ln_1m_exp()))?;
                if x.shape() == *event { rows.item(0) } else { Ok(rows) }
            }
        }
    }

    /// The probability itself.
    pub fn mass(&self, x: &Value, side: Side) -> Result<Value> {
        self.proper("CDF")?;
        match &self.form {
            Form::Elements(law) if self.with(&[x]).into_iter().all(Value::is_known) => self
                .each(x, |p, x| law::choose(x.unary(Unary::IsNan), || x, || law.mass(p, x, side))),
            // A model will take the logarithm, which then undoes this and cannot underflow.
            _ => self.ln_mass(x, side)?.unary(Unary::Exp),
        }
    }

    /// The law of each element on its own.
    pub fn marginals(&self) -> Result<Self> {
        let Form::Joint(joint, event) = &self.form else { return Ok(self.clone()) };
        let (law, args) = joint.marginals(&self.args)?;
        let single = Self { form: Form::Elements(law), args, shape: *event };
        if self.shape == *event { Ok(single) } else { single.iid(self.shape.size() / event.size()) }
    }

    /// The law of one element on its own.
    pub fn element(&self, index: usize) -> Result<Self> {
        let Self { form, args, .. } = self.marginals()?;
        let own =
            |arg: &Value| arg.part(if arg.shape().is_scalar() { 0 } else { index }, Shape::Scalar);
        Ok(Self { form, args: args.iter().map(own).collect::<Result<_>>()?, shape: Shape::Scalar })
    }

    /// For a joint law, the quantile of each element.
    pub fn quantile(&self, p: &Value) -> Result<Value> {
        construct::check("a probability", Domain::Probability, p)?;
        self.tail_quantile(p, Side::Below)
    }

    /// The point with probability `mass`, which is not checked, on the given side of it.
    pub fn tail_quantile(&self, mass: &Value, side: Side) -> Result<Value> {
        self.proper("quantiles")?;
        let Form::Elements(law) = &self.form else {
            return self.marginals()?.tail_quantile(mass, side);
        };
        self.shape.broadcast(mass.shape())?;
        if let Some(counts) = self.at_many(mass).and_then(|many| many.counts(side)) {
            return Ok(counts);
        }
        self.each(mass, |p, mass| {
            let (below, above) = side.pick((mass, 1.0 - mass), (1.0 - mass, mass));
            numeric::quantile(law, p, below, above)
        })
    }

    /// The central interval that holds probability `mass`.
    pub fn interval(&self, mass: &Value) -> Result<[Value; 2]> {
        construct::check("a probability", Domain::Probability, mass)?;
        let tail = Value::map(&[mass], |mass| 0.5 * (1.0 - mass[0]))?;
        Ok([self.tail_quantile(&tail, Side::Below)?, self.tail_quantile(&tail, Side::Above)?])
    }

    /// The least and greatest value of each element.
    pub fn support(&self) -> Result<[Value; 2]> {
        let Form::Elements(law) = &self.form else { return self.marginals()?.support() };
        let ends = Value::compute_all(&self.with(&[]), |_, p| law.support(p).into())?;
        Ok([ends[0].clone(), ends[1].clone()])
    }

    /// One value for each element; but a joint law has one entropy.
    pub fn statistic(&self, which: Statistic) -> Result<Value> {
        self.proper("moments")?;
        match (&self.form, which) {
            (Form::Joint(..), Statistic::Mean | Statistic::Sd) => {
                self.marginals()?.statistic(which)
            }
            (Form::Joint(joint, event), _) => {
                let one = joint.statistic(&self.args, which)?;
                let rows = self.shape.size() / event.size();
                if self.shape == *event { Ok(one) } else { Value::stack(vec![one; rows]) }
            }
            (Form::Elements(law), _) => {
                let mut closed = Value::compute_all(&self.with(&[]), |graph, p| {
                    Vec::from_iter(
                        law.closed_statistic(p, which).map(|x| graph.fill(x, self.shape)),
                    )
                })?;
                if let Some(result) = closed.pop() {
                    return Ok(result);
                }
                let args = self.known_args()?;
                let distinct = if args.iter().all(|arg| arg.shape().is_scalar()) {
                    1
                } else {
                    self.shape.size()
                };
                let at = |i| Fixed::new(&**law, &row(&args, i)).statistic(which);
                let values: Vec<f64> = (0..distinct).map(at).collect::<Result<_>>()?;
                Ok(Array::new(
                    self.shape,
                    values.into_iter().cycle().take(self.shape.size()).collect(),
                )
                .into())
            }
        }
    }

    fn known_args(&self) -> Result<Vec<Array>> {
        self.args.iter().map(Value::known).collect()
    }

    /// How many uniform numbers [`Self::transform`] takes.
    pub fn cube_len(&self) -> usize {
        match &self.form {
            Form::Elements(_) => self.shape.size(),
            Form::Joint(joint, event) => self.shape.size() / event.size() * joint.cube_len(),
        }
    }

    /// Maps uniform numbers on (0, 1) to a draw.
    pub fn transform(&self, uniform: &Value) -> Result<Value> {
        self.proper("draws")?;
        match &self.form {
            Form::Elements(_) => self.tail_quantile(&uniform.reshape(self.shape)?, Side::Below),
            Form::Joint(joint, event) => Value::compute(&self.with(&[uniform]), |graph, all| {
                let (uniform, p, each) =
                    (all[all.len() - 1], &all[..all.len() - 1], joint.cube_len());
                let draw = |row: usize| {
                    joint.transform(graph, p, uniform.slice(row * each, Shape::Vector(each)))
                };
                graph.concat(
                    &Vec::from_iter((0..self.shape.size() / event.size()).map(draw)),
                    self.shape,
                )
            }),
        }
    }

    pub fn draw(&self, rng: &mut Stream) -> Result<Value> {
        self.proper("draws")?;
        /// From this many on, inverting the CDF is quicker for all of them at once.
        const MANY: usize = 16;
        let by_inversion = |rng: &mut Stream| {
            self.transform(
                &Vec::from_iter((0..self.cube_len()).map(|_| random::uniform(rng))).into(),
            )
        };
        let Form::Elements(law) = &self.form else { return by_inversion(rng) };
        let (args, mut draws) = (self.known_args()?, vec![0.0; self.shape.size()]);
        if draws.len() >= MANY && law.direct_draws(&row(&args, 0), rng, &mut []).is_none() {
            return by_inversion(rng);
        }
        let alike = args.iter().all(|arg| arg.shape().is_scalar());
        for (i, draws) in draws.chunks_mut(if alike { usize::MAX } else { 1 }).enumerate() {
            Fixed::new(&**law, &row(&args, i)).draws(rng, draws);
        }
        Ok(Array::new(self.shape, draws).into())
    }
}

/// The arguments of element `index`.
fn row(args: &[Array], index: usize) -> smallvec::SmallVec<[f64; 8]> {
    args.iter().map(|arg| arg.view().at(index)).collect()
}

impl fmt::Display for Distribution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let written = |arg: &Value| match arg.shape() {
            Shape::Matrix(rows, columns) => format!("<{rows} × {columns} matrix>"),
            _ => arg.number().map_or_else(|_| arg.to_string(), text::plain),
        };
        let args: Vec<String> = self.args.iter().map(written).collect();
        let (text, account, single) = match &self.form {
            Form::Elements(law) => (
                law.written(&args),
                law.account(),
                Value::common_shape(&self.with(&[])).unwrap_or(self.shape),
            ),
            Form::Joint(joint, event) => (joint.written(&args), joint.account(), *event),
        };
        match self.shape.items() {
            Some((count, _)) if single != self.shape => write!(f, "{text}.iid({count})"),
            _ => f.write_str(&account.unwrap_or(text)),
        }
    }
}
