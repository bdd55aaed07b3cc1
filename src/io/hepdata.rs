//! One data table of HEPData, in its YAML or the same as JSON.

use std::path::Path;

use indexmap::{IndexMap, IndexSet};
use serde::Deserialize;

use crate::error::{invalid, unknown};
use crate::math::table::{Column, Table};
use crate::math::{Array, Shape, text};
use crate::{Error, Result, store};

const LARGEST: u64 = 64 << 20;
/// The side of a covariance matrix.
const MOST_BINS: usize = 4000;

#[derive(Deserialize)]
struct File {
    #[serde(default)]
    independent_variables: Vec<Variable>,
    dependent_variables: Vec<Variable>,
}

#[derive(Deserialize)]
struct Variable {
    header: Header,
    #[serde(default)]
    qualifiers: Vec<Qualifier>,
    values: Vec<Entry>,
}

#[derive(Deserialize)]
struct Header {
    name: Scalar,
}

#[derive(Deserialize)]
struct Qualifier {
    value: Option<Scalar>,
}

#[derive(Deserialize)]
struct Entry {
    value: Option<Scalar>,
    low: Option<Scalar>,
    high: Option<Scalar>,
    errors: Option<Vec<Uncertainty>>,
}

#[derive(Deserialize)]
struct Uncertainty {
    label: Option<Scalar>,
    symerror: Option<Scalar>,
    asymerror: Option<Sides>,
}

#[derive(Deserialize)]
struct Sides {
    plus: Option<Scalar>,
    minus: Option<Scalar>,
}

/// As it was written, since numbers may be quoted and labels may look like numbers.
#[derive(Deserialize)]
#[serde(transparent)]
struct Scalar(String);

/// One dependent variable, with the bins that it was measured in.
pub struct Measurement {
    bins: Vec<Variable>,
    values: Vec<f64>,
    /// For each source of error, the signed shifts `[plus, minus]` in each bin.
    shifts: IndexMap<String, Vec<[f64; 2]>>,
    name: String,
}

impl Scalar {
    /// NaN for a blank or a dash, and `None` for other text.
    fn number(&self) -> Option<f64> {
        match self.0.trim() {
            "" | "-" => Some(f64::NAN),
            text => text.to_lowercase().replace(".inf", "inf").replace(".nan", "nan").parse().ok(),
        }
    }
}

fn number(scalar: Option<&Scalar>) -> Result<f64> {
    let Some(scalar) = scalar else { return Ok(f64::NAN) };
    scalar.number().ok_or_else(|| Error::Invalid(format!("{:?} is not a number", scalar.0)))
}

/// A signed shift of `value`, which may be a percentage. A side that is left blank has none.
fn shift(scalar: Option<&Scalar>, value: f64) -> Result<f64> {
    match scalar.map_or("", |scalar| scalar.0.trim()) {
        "" => Ok(0.0),
        text => match text.strip_suffix('%') {
            Some(percent) => Ok(number(Some(&Scalar(percent.into())))? * value.abs() / 100.0),
            None => number(scalar),
        },
    }
}

/// How far a pair of shifts reaches up, and how far down.
fn reach([plus, minus]: [f64; 2]) -> [f64; 2] {
    if (plus + minus).is_nan() {
        return [f64::NAN; 2];
    }
    [plus.max(minus).max(0.0), -plus.min(minus).min(0.0)]
}

impl Variable {
    fn describe(&self) -> String {
        let values = self.qualifiers.iter().filter_map(|qualifier| qualifier.value.as_ref());
        Vec::from_iter([&self.header.name].into_iter().chain(values).map(|part| &*part.0))
            .join(", ")
    }

    /// The columns `stem`, `stem_low` and `stem_high`. Without a value, a bin stands at its centre.
    fn columns(&self, stem: &str) -> Result<Vec<(String, Column)>> {
        let each = |read: fn(&Entry) -> Option<&Scalar>| -> Result<Vec<f64>> {
            self.values.iter().map(|entry| number(read(entry))).collect()
        };
        let (low, high) = (each(|entry| entry.low.as_ref())?, each(|entry| entry.high.as_ref())?);
        let centre = |(i, x): (usize, f64)| if x.is_nan() { low[i].midpoint(high[i]) } else { x };
        let values: Column = match each(|entry| entry.value.as_ref()) {
            Ok(values) => Vec::from_iter(values.into_iter().enumerate().map(centre)).into(),
            Err(_) => Vec::from_iter(self.values.iter().map(Entry::key)).into(),
        };
        let mut columns = vec![(stem.to_owned(), values)];
        if self.values.iter().any(|entry| entry.low.is_some()) {
            columns.extend([
                (format!("{stem}_low"), low.into()),
                (format!("{stem}_high"), high.into()),
            ]);
        }
        Ok(columns)
    }
}

impl Entry {
    /// Text that is the same for the same bin, however its numbers were written.
    fn key(&self) -> String {
        let plain = |part: &Scalar| part.number().map_or(part.0.clone(), |x| text::plain(x + 0.0));
        match (&self.low, &self.high, &self.value) {
            (Some(low), Some(high), _) => format!("{} to {}", plain(low), plain(high)),
            (.., value) => value.as_ref().map(plain).unwrap_or_default(),
        }
    }
}

/// `wanted` picks the dependent variable: its index, its name or one of its qualifiers.
pub fn read(path: &Path, wanted: Option<&str>) -> Result<Measurement> {
    let text = super::source::read_within(path, LARGEST)?;
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_events: 20_000_000,
            max_nodes: 10_000_000,
            enforce_alias_anchor_ratio: false,
        },
        with_snippet: false,
    };
    let file = serde_saphyr::from_str_with_options(&text, options)
        .or_else(|error| invalid!("it is not a data table of HEPData: {error}"));
    file.and_then(|file| Measurement::new(file, wanted)).map_err(store::within(path))
}

impl Measurement {
    fn new(file: File, wanted: Option<&str>) -> Result<Self> {
        let all = &file.dependent_variables;
        let index =
            wanted.and_then(|wanted| wanted.parse().ok()).filter(|&i: &usize| i < all.len());
        let matches = |&i: &usize| match (index, wanted) {
            (Some(index), _) => i == index,
            (_, Some(wanted)) => {
                all[i].describe().split(", ").any(|part| part == wanted)
                    || all[i].describe() == wanted
            }
            _ => true,
        };
        let [chosen] = Vec::from_iter((0..all.len()).filter(matches))[..] else {
            let listed = all
                .iter()
                .enumerate()
                .take(20)
                .map(|(i, one)| format!("\n{i}: {}", one.describe()));
            invalid!(
                "it has {} dependent variables, and the option `variable` has to pick one{}",
                all.len(),
                String::from_iter(listed)
            );
        };
        let (variable, count) = (&all[chosen], all[chosen].values.len());
        if let Some(other) =
            file.independent_variables.iter().find(|bins| bins.values.len() != count)
        {
            let (name, len) = (&other.header.name.0, other.values.len());
            invalid!("`{name}` has {len} values and `{}` has {count}", variable.header.name.0);
        }
        let name = variable.describe();
        let mut found = Self {
            bins: file.independent_variables,
            values: Vec::new(),
            shifts: IndexMap::new(),
            name,
        };
        for (row, entry) in variable.values.iter().enumerate() {
            found
                .push(entry, count)
                .or_else(|error| -> Result<()> { invalid!("row {row}: {error}") })?;
        }
        // A bin with no error at all has an unknown one, and not one of zero.
        for (row, entry) in variable.values.iter().enumerate() {
            if entry.errors.as_ref().is_none_or(Vec::is_empty) {
                found.shifts.values_mut().for_each(|shifts| shifts[row] = [f64::NAN; 2]);
            }
        }
        Ok(found)
    }

    fn push(&mut self, entry: &Entry, count: usize) -> Result<()> {
        let (value, mut seen) = (number(entry.value.as_ref())?, IndexMap::new());
        for error in entry.errors.iter().flatten() {
            let shifts = match (&error.symerror, &error.asymerror) {
                (Some(size), None) => shift(Some(size), value).map(|size| [size, -size])?,
                (None, Some(Sides { plus, minus })) => {
                    [shift(plus.as_ref(), value)?, shift(minus.as_ref(), value)?]
                }
                _ => invalid!("an error needs either `symerror` or `asymerror`"),
            };
            let label = error.label.as_ref().map_or("error", |label| &label.0);
            let label = match *seen.entry(label).and_modify(|times| *times += 1).or_insert(1) {
                1 => label.to_owned(),
                times => format!("{label} {times}"),
            };
            Shape::Matrix(8 * self.shifts.len(), count).checked()?;
            self.shifts.entry(label).or_insert_with(|| vec![[0.0; 2]; count])[self.values.len()] =
                shifts;
        }
        self.values.push(value);
        Ok(())
    }

    /// The errors upwards and downwards in bin `row`, of the sources that `counts`, in quadrature.
    fn total(&self, row: usize, counts: impl Fn(&String) -> bool) -> [f64; 2] {
        let sources = self.shifts.iter().filter(|(label, _)| counts(label));
        let reaches = sources.map(|(_, shifts)| reach(shifts[row]));
        reaches.fold([0.0; 2], |sum, one| [sum[0].hypot(one[0]), sum[1].hypot(one[1])])
    }

    /// The bins as `x`, `x2` and so on, the values as `y`, the total errors, and each source.
    pub fn table(&self) -> Result<Table> {
        let mut columns = Vec::new();
        for (k, bins) in self.bins.iter().enumerate() {
            columns.extend(bins.columns(&if k == 0 {
                "x".into()
            } else {
                format!("x{}", k + 1)
            })?);
        }
        columns.push(("y".into(), self.values.clone().into()));
        let totals = Vec::from_iter((0..self.values.len()).map(|row| self.total(row, |_| true)));
        let column = |pairs: &[[f64; 2]], read: fn([f64; 2]) -> f64| {
            Column::Numbers(pairs.iter().copied().map(read).collect())
        };
        if !self.shifts.is_empty() {
            columns.push(("error".into(), column(&totals, |[up, down]| up.midpoint(down))));
            columns.push(("error_up".into(), column(&totals, |[up, _]| up)));
            columns.push(("error_down".into(), column(&totals, |[_, down]| down)));
        }
        for (label, shifts) in &self.shifts {
            columns.push((format!("{label} +"), column(shifts, |[plus, _]| plus)));
            columns.push((format!("{label} -"), column(shifts, |[_, minus]| minus)));
        }
        Table::new(columns)
    }

    /// From the errors, of which those labelled `correlated` move all bins together.
    pub fn covariance_of_errors(&self, correlated: &[String]) -> Result<Array> {
        let count = self.values.len();
        if let Some(label) = correlated.iter().find(|label| !self.shifts.contains_key(*label)) {
            return Err(unknown("error", label, self.shifts.keys().map(String::as_str)));
        } else if self.shifts.is_empty() || count > MOST_BINS {
            invalid!("a covariance needs a table with errors, and of at most {MOST_BINS} bins");
        }
        let mut matrix = vec![0.0; count * count];
        for row in 0..count {
            let [up, down] = self.total(row, |label| !correlated.contains(label));
            matrix[row * count + row] = up.midpoint(down).powi(2);
        }
        for (_, shifts) in self.shifts.iter().filter(|(label, _)| correlated.contains(label)) {
            // As large as the source's own symmetrised error, and in the direction of `plus`.
            let moved = Vec::from_iter(shifts.iter().map(|&[plus, minus]| {
                let [up, down] = reach([plus, minus]);
                up.midpoint(down).copysign(plus - minus)
            }));
            matrix
                .iter_mut()
                .enumerate()
                .for_each(|(at, x)| *x += moved[at / count] * moved[at % count]);
        }
        Ok(Array::new(Shape::Matrix(count, count), matrix))
    }

    /// The matrix that a long table over two bins holds, with bins in the order they first appear.
    /// One triangle is enough. A table of correlations is scaled by the `errors` of the bins.
    pub fn covariance(&self, errors: Option<&[f64]>) -> Result<Array> {
        let [first, second] = &self.bins[..] else {
            invalid!(
                "a covariance is a table over two independent variables, and this has {}\n\
                 To build one from its errors, list those that are `correlated`, if any.",
                self.bins.len()
            );
        };
        let keys =
            |bins: &Variable| IndexSet::<String>::from_iter(bins.values.iter().map(Entry::key));
        let (bins, others) = (keys(first), keys(second));
        let (count, names) =
            (bins.len(), |i: usize, j: usize| format!("({}) and ({})", bins[i], bins[j]));
        if bins != others || count > MOST_BINS {
            invalid!("a covariance needs the same bins on both sides, and at most {MOST_BINS}");
        }
        let mut given = vec![f64::NAN; count * count];
        for ((row, column), &value) in first.values.iter().zip(&second.values).zip(&self.values) {
            let [i, j] = [row, column].map(|entry| bins.get_index_of(&entry.key()).unwrap_or(0));
            if !std::mem::replace(&mut given[i * count + j], value).is_nan() {
                invalid!("the bins {} have two entries", names(i, j));
            }
        }
        let entry = |at: usize| {
            let (i, j) = (at / count, at % count);
            let scale = (given[i * count + i] * given[j * count + j]).abs().sqrt();
            match (given[at], given[j * count + i]) {
                (a, b) if a.is_nan() && b.is_nan() => {
                    invalid!("the bins {} have no entry", names(i, j))
                }
                // Published entries are rounded.
                (a, b) if (a - b).abs() > 0.02 * scale => {
                    invalid!(
                        "the matrix is not symmetric: the bins {} have {a} and {b}",
                        names(i, j)
                    )
                }
                (a, b) if a.is_nan() || b.is_nan() => Ok(a.max(b)),
                (a, b) => Ok(a.midpoint(b)),
            }
        };
        let mut matrix: Vec<f64> = (0..count * count).map(entry).collect::<Result<_>>()?;
        let is_diagonal =
            |unit: &f64| (0..count).all(|i| (matrix[i * count + i] / unit - 1.0).abs() < 1e-3);
        let unit = [1.0, 100.0].into_iter().find(is_diagonal);
        match (unit, errors) {
            (Some(unit), Some(errors)) if errors.len() == count => {
                matrix
                    .iter_mut()
                    .enumerate()
                    .for_each(|(at, x)| *x *= errors[at / count] * errors[at % count] / unit);
            }
            (Some(_), _) if errors.is_some() || !self.name.to_lowercase().contains("cov") => {
                invalid!(
                    "`{}` holds correlations, so it needs the option `errors` with one for each \
                     of its {count} bins",
                    self.name
                )
            }
            (None, Some(_)) => {
                invalid!("`errors` are for correlations, and `{}` is a covariance", self.name)
            }
            _ => {}
        }
        Ok(Array::new(Shape::Matrix(count, count), matrix))
    }
}
