//! The draws of one variable, or of a formula in several, with their weights.

use std::fmt;
use std::sync::Arc;

use super::{Design, Draws, Variable};
use crate::Result;
use crate::error::{invalid, require_probabilities};
use crate::graph::Value;
use crate::math::elementwise::truth;
use crate::math::rounding::round_by_error;
use crate::math::statistics::Sample;
use crate::math::{Array, Shape, order, text};

#[derive(Clone)]
pub struct Column {
    shape: Shape,
    /// The draws of each element.
    elements: Vec<Array>,
    /// The support of each element. Empty if it is unknown.
    bounds: Vec<(f64, f64)>,
    /// Whether the two bounds are one point.
    periodic: bool,
    /// What to call it on an axis, if it is a variable or a part of one.
    label: Option<String>,
    /// Shared by all columns of one run, and only by them.
    design: Arc<Design>,
}

impl Column {
    /// All of `variable`, or one element.
    pub(super) fn of(
        draws: &Draws,
        variable: &Variable,
        columns: &[Array],
        element: Option<usize>,
    ) -> Self {
        let (range, shape) =
            element.map_or((0..columns.len(), variable.shape), |i| (i..i + 1, Shape::Scalar));
        let label = variable.label.as_ref().unwrap_or(&variable.name);
        let bounds = variable.bounds.get(range.clone()).unwrap_or_default().to_vec();
        Self {
            shape,
            elements: columns[range].to_vec(),
            bounds,
            periodic: variable.periodic,
            label: Some(element.map_or(label.clone(), |i| variable.shape.element_name(label, i))),
            design: draws.0.design.clone(),
        }
    }

    /// One more value for each of `draws`.
    pub fn beside(draws: &Draws, values: Array) -> Self {
        Self::computed(&draws.0.design, Shape::Scalar, vec![values])
    }

    /// The result of a formula, which has no label and no known bounds.
    fn computed(design: &Arc<Design>, shape: Shape, elements: Vec<Array>) -> Self {
        let design = design.clone();
        Self { shape, elements, bounds: Vec::new(), periodic: false, label: None, design }
    }

    /// The shape of one draw.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    pub fn count(&self) -> usize {
        self.elements.first().map_or(0, |draws| draws.len())
    }

    pub fn design(&self) -> &Design {
        &self.design
    }

    /// The support of one element, if it is known.
    pub fn bounds(&self, element: usize) -> Option<(f64, f64)> {
        self.bounds.get(element).copied()
    }

    pub fn label(&self) -> Option<&str> {
        self.label.as_deref()
    }

    pub fn is_periodic(&self) -> bool {
        self.periodic
    }

    /// The draws of each element, as they were made.
    pub fn elements(&self) -> &[Array] {
        &self.elements
    }

    /// The draws, one in each row, if they are a fair sample as they stand.
    pub fn values(&self) -> Result<Array> {
        if self.design.weights().is_some_and(|all| all.iter().any(|&weight| weight != all[0])) {
            invalid!(
                "these draws have weights, without which their values would mislead\n\
                 Use the column's own `mean()` or `quantile(p)`, or take the column from \
                 `fit.resample(n)`. `unweighted()` gives the values to pair with `fit.weights`."
            );
        }
        self.unweighted()
    }

    /// The draws without any weights that they have, one in each row.
    pub fn unweighted(&self) -> Result<Array> {
        let each =
            if self.shape.is_scalar() { Shape::Scalar } else { Shape::Vector(self.shape.size()) };
        let rows = (0..self.count()).flat_map(|i| self.elements.iter().map(move |draws| draws[i]));
        Ok(Array::new(each.stacked(self.count())?, rows.collect()))
    }

    pub fn item(&self, index: i64) -> Result<Self> {
        let Some((len, shape)) = self.shape.items() else {
            invalid!(
                "these are draws of a single number; `values()` gives them as a vector to index"
            );
        };
        if !(-(len as i64)..len as i64).contains(&index) {
            invalid!("index {index} is outside {}; indices start at 0", self.shape);
        }
        let start = index.rem_euclid(len as i64) as usize * shape.size();
        let range = start..start + shape.size();
        let bounds = self.bounds.get(range.clone()).unwrap_or_default().to_vec();
        Ok(Self {
            shape,
            elements: self.elements[range].to_vec(),
            bounds,
            periodic: self.periodic,
            label: self
                .label
                .as_ref()
                .map(|label| format!("{label}[{}]", index.rem_euclid(len as i64))),
            design: self.design.clone(),
        })
    }

    /// Applies an elementwise `formula` draw by draw. Each operand is a column or a constant.
    pub fn combine(
        operands: &[std::result::Result<&Self, &Value>],
        formula: impl Fn(&[Value]) -> Result<Value>,
    ) -> Result<Self> {
        let mut columns = operands.iter().flatten();
        let Some(first) = columns.next() else { invalid!("there is no column of draws here") };
        if !columns.all(|column| Arc::ptr_eq(&column.design, &first.design)) {
            invalid!(
                "these columns come from different runs, so their draws do not pair up; \
                 `resample(n)` both and use `values()`"
            );
        }
        let mut shapes =
            operands.iter().map(|operand| operand.map_or_else(Value::shape, Self::shape));
        let shape = shapes.try_fold(Shape::Scalar, Shape::broadcast)?;
        Shape::Matrix(first.count(), shape.size()).checked()?;
        let element = |i: usize| {
            let args = operands.iter().map(|operand| match operand {
                Ok(column) => {
                    Ok(column.elements[if column.shape.is_scalar() { 0 } else { i }].clone().into())
                }
                Err(constant) => Ok(constant.known()?.view().at(i).into()),
            });
            formula(&args.collect::<Result<Vec<Value>>>()?)?.known()
        };
        let elements = (0..shape.size()).map(element).collect::<Result<_>>()?;
        Ok(Self::computed(&first.design, shape, elements))
    }

    /// The draws of one element. A periodic one that lies across its seam is moved into one piece.
    pub fn unwrapped(&self, element: usize) -> Array {
        self.across_seam(element).unwrap_or_else(|| self.elements[element].clone())
    }

    /// The same, but only if they had to be moved.
    pub fn across_seam(&self, element: usize) -> Option<Array> {
        let values = &self.elements[element];
        let (low, high) =
            self.bounds(element).filter(|(low, high)| self.periodic && (high - low).is_finite())?;
        let (period, weights) = (high - low, self.design.weights());
        let sample = Sample { values, weights };
        let angle = |x: f64| std::f64::consts::TAU * (x - low) / period;
        let direction =
            sample.average(|x| angle(x).sin()).atan2(sample.average(|x| angle(x).cos()));
        let centre = low + (direction / std::f64::consts::TAU).rem_euclid(1.0) * period;
        let moved: Array =
            values.iter().map(|x| x - period * ((x - centre) / period).round()).collect();
        (Sample { values: &moved, weights }.sd() < 0.9 * sample.sd()).then_some(moved)
    }

    /// With every element unwrapped.
    pub fn in_one_piece(&self) -> Self {
        let elements = (0..self.elements.len()).map(|i| self.unwrapped(i)).collect();
        Self { elements, ..self.clone() }
    }

    /// Applies `operation` to the whole vector or matrix of each draw.
    pub fn each_draw(&self, operation: impl Fn(&Value) -> Result<Value>) -> Result<Self> {
        let result = |i: usize| {
            let draw = self.elements.iter().map(|draws| draws[i]).collect();
            operation(&Array::new(self.shape, draw).into())?.known()
        };
        let shape = result(0)?.shape();
        Shape::Matrix(self.count(), shape.size()).checked()?;
        let results: Vec<Array> = (0..self.count()).map(result).collect::<Result<_>>()?;
        let element = |k: usize| results.iter().map(|result| result[k]).collect();
        let elements = (0..shape.size()).map(element).collect();
        Ok(Self::computed(&self.design, shape, elements))
    }

    /// The sum of the elements of each draw.
    pub fn total(&self) -> Self {
        let sums = Array::from_blocks(Shape::Vector(self.count()), |at, sums| {
            for draws in &self.elements {
                sums.iter_mut().zip(&draws[at.clone()]).for_each(|(sum, draw)| *sum += draw);
            }
        });
        Self::computed(&self.design, Shape::Scalar, vec![sums])
    }

    pub fn sample(&self, element: usize) -> Sample<'_> {
        Sample { values: &self.elements[element], weights: self.design.weights() }
    }

    /// `statistic` of each element, for each of the numbers in `at`. One of the two must be single.
    fn each(&self, at: &Array, statistic: impl Fn(Sample) -> Vec<f64>) -> Result<Value> {
        if !self.shape.is_scalar() && !at.shape().is_scalar() {
            invalid!("these are draws of {}, so give one number at a time", self.shape);
        }
        let one = |i| statistic(self.sample(i));
        Ok(Array::new(
            self.shape.broadcast(at.shape())?,
            (0..self.elements.len()).flat_map(one).collect(),
        )
        .into())
    }

    pub fn statistic(&self, statistic: impl Fn(Sample) -> f64) -> Result<Value> {
        self.each(&Array::filled(Shape::Scalar, 0.0), |sample| vec![statistic(sample)])
    }

    /// Element by element, and with the same correction for few draws as the variance has.
    pub fn covariance(&self, other: &Self) -> Result<Value> {
        let mean = |column: &Self| column.statistic(|sample| sample.mean());
        let (first, second) = (mean(self)?, mean(other)?);
        let products = Self::combine(&[Ok(self), Err(&first), Ok(other), Err(&second)], |v| {
            Value::map(&[&v[0], &v[1], &v[2], &v[3]], |v| (v[0] - v[1]) * (v[2] - v[3]))
        })?;
        products.statistic(|sample| sample.mean() / (1.0 - 1.0 / sample.effective_size()))
    }

    pub fn quantile(&self, probabilities: &Array) -> Result<Value> {
        require_probabilities(probabilities)?;
        self.each(probabilities, |sample| sample.quantiles(probabilities))
    }

    /// The share of the weight at or below `x`.
    pub fn cdf(&self, x: &Array) -> Result<Value> {
        /// Beyond this many points it pays to sort the draws.
        const FEW: usize = 32;
        let below = |draw: f64, x: f64| {
            if draw.is_nan() || x.is_nan() { f64::NAN } else { truth(draw <= x) }
        };
        self.each(x, |sample| match x.len() {
            ..=FEW => x.iter().map(|&x| sample.average(|draw| below(draw, x))).collect(),
            _ => sorted_cdf(sample, x),
        })
    }
}

fn sorted_cdf(sample: Sample, points: &[f64]) -> Vec<f64> {
    let (mut values, mut sums) = (Vec::new(), vec![0.0]);
    for i in order::sorting(sample.values) {
        let weight = sample.weights.map_or(1.0, |weights| weights[i]);
        if weight > 0.0 {
            sums.push(sums[values.len()] + weight);
            values.push(sample.values[i]);
        }
    }
    let total = if values.iter().any(|x| x.is_nan()) { f64::NAN } else { sums[values.len()] };
    let share = |x: f64| sums[values.partition_point(|&draw| draw <= x)] / total;
    points.iter().map(|&x| if x.is_nan() { x } else { share(x) }).collect()
}

impl fmt::Display for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let one = |i: usize| {
            let sample = self.sample(i);
            let (mean, sd) = round_by_error(sample.mean(), sample.sd());
            format!("{mean} ± {sd}")
        };
        let values =
            if self.shape.is_scalar() { one(0) } else { text::list(self.elements.len(), one) };
        write!(f, "{values} ({} draws)", self.count())
    }
}
