//! The single numbers that make up named parameters, and the point at which they stand.

use indexmap::IndexMap;

use crate::Result;
use crate::error::{invalid, unknown};
use crate::math::{Array, Shape};
use crate::model::Point;

/// A dense matrix of curvatures is out of reach beyond this.
const MOST: usize = 2000;

#[derive(Clone, Debug, Default)]
pub struct Parameters {
    /// Such as `a` and `theta[0]`.
    pub names: Vec<String>,
    /// NaN where none was given.
    pub values: Vec<f64>,
    /// Of the parameters that the numbers came from.
    shapes: IndexMap<String, Shape>,
}

crate::store::stored!(Parameters { names, values, shapes });

impl Parameters {
    /// Whether these, which are from a file, fit together.
    pub(super) fn is_sound(&self) -> bool {
        let sizes = self.shapes.values().map(|shape| shape.size());
        Self::named(Some(self.names.clone()), "", self.values.len()).is_ok()
            && sizes.max() <= Some(MOST)
    }

    pub fn at(point: &Point) -> Result<Self> {
        check_count(point.values().map(|value| value.len()).sum())?;
        let mut all = Self::default();
        for (name, value) in point {
            if !value.iter().all(|x| x.is_finite()) {
                invalid!("the point must be finite, but `{name}` is {value}");
            }
            all.names.extend((0..value.len()).map(|i| value.shape().element_name(name, i)));
            all.values.extend_from_slice(value);
            all.shapes.insert(name.clone(), value.shape());
        }
        Ok(all)
    }

    /// `count` numbers with these `names`, or else called `stem[0]`, `stem[1]` and so on.
    pub fn named(names: Option<Vec<String>>, stem: &str, count: usize) -> Result<Self> {
        check_count(count)?;
        let names = names.unwrap_or_else(|| (0..count).map(|i| format!("{stem}[{i}]")).collect());
        if names.len() != count {
            invalid!("there are {} names for {count} parameters", names.len());
        } else if let Some(i) = (0..count).find(|&i| names[..i].contains(&names[i])) {
            invalid!("the name `{}` is used twice", names[i]);
        }
        let mut shapes = IndexMap::new();
        for (stem, _) in
            names.iter().filter_map(|name| name.strip_suffix("[0]").map(|stem| (stem, name)))
        {
            let len = (0..).take_while(|i| names.contains(&format!("{stem}[{i}]"))).count();
            shapes.insert(stem.to_owned(), Shape::Vector(len));
        }
        Ok(Self { names, values: vec![f64::NAN; count], shapes })
    }

    pub fn count(&self) -> usize {
        self.names.len()
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|known| known == name)
    }

    /// The numbers that `names` stand for. The name of a vector stands for all its elements.
    pub fn find(&self, names: &[String]) -> Result<Vec<usize>> {
        let mut found = Vec::new();
        for name in names {
            let is_part = |known: &str| {
                known
                    .strip_prefix(&**name)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with('['))
            };
            let own = Vec::from_iter((0..self.count()).filter(|&i| is_part(&self.names[i])));
            if own.is_empty() {
                return Err(unknown("parameter", name, self.names.iter().map(String::as_str)));
            } else if own.iter().any(|i| found.contains(i)) {
                invalid!("the parameter `{name}` is named twice");
            }
            found.extend(own);
        }
        Ok(found)
    }

    /// Each number that `point` gives, with its position. One number serves for a whole vector.
    pub fn read(&self, point: &Point) -> Result<Vec<(usize, f64)>> {
        let mut all = Vec::new();
        for (name, value) in point {
            let own = self.find(std::slice::from_ref(name))?;
            if !value.shape().is_scalar() && value.len() != own.len() {
                invalid!("`{name}` has {} numbers, but is given {}", own.len(), value.shape());
            }
            all.extend(own.into_iter().enumerate().map(|(k, i)| (i, value.view().at(k))));
        }
        Ok(all)
    }

    pub fn placed(mut self, point: &Point) -> Result<Self> {
        for (i, value) in self.read(point)? {
            if value.is_infinite() {
                invalid!("the point must be finite, but `{}` is {value}", self.names[i]);
            }
            self.values[i] = value;
        }
        Ok(self)
    }

    pub fn select(&self, positions: &[usize]) -> Self {
        Self {
            names: positions.iter().map(|&i| self.names[i].clone()).collect(),
            values: positions.iter().map(|&i| self.values[i]).collect(),
            shapes: self.shapes.clone(),
        }
    }

    pub fn others(&self, positions: &[usize]) -> Vec<usize> {
        (0..self.count()).filter(|i| !positions.contains(i)).collect()
    }

    /// These followed by whatever is new in `other`, and where each of `other` then is.
    pub fn union(&self, other: &Self) -> Result<(Self, Vec<usize>)> {
        let mut all = self.clone();
        all.shapes.extend(other.shapes.clone());
        let mut places = Vec::new();
        for (name, &value) in other.names.iter().zip(&other.values) {
            let i = all.position(name).unwrap_or_else(|| {
                all.names.push(name.clone());
                all.values.push(value);
                all.count() - 1
            });
            let own = all.values[i];
            if (own - value).abs() > 4.0 * f64::EPSILON * own.abs() {
                invalid!(
                    "the two are at different points: `{name}` is {own} in one and {value} in \
                     the other"
                );
            } else if own.is_nan() {
                all.values[i] = value;
            }
            places.push(i);
        }
        check_count(all.count())?;
        Ok((all, places))
    }

    /// One value for each number, as a map in which whole vectors are put back together.
    pub fn group(&self, values: &[f64]) -> Point {
        let (mut point, mut used) = (Point::new(), vec![false; self.count()]);
        for (name, &shape) in &self.shapes {
            let own = (0..shape.size()).map(|i| self.position(&shape.element_name(name, i)));
            if let Some(own) = own.collect::<Option<Vec<usize>>>() {
                own.iter().for_each(|&i| used[i] = true);
                point.insert(
                    name.clone(),
                    Array::new(shape, own.iter().map(|&i| values[i]).collect()),
                );
            }
        }
        for i in (0..self.count()).filter(|&i| !used[i]) {
            point.insert(self.names[i].clone(), Array::filled(Shape::Scalar, values[i]));
        }
        point
    }

    /// The values, all of which `purpose` needs.
    pub fn centre(&self, purpose: &str) -> Result<&[f64]> {
        match self.values.iter().position(|x| x.is_nan()) {
            Some(i) => invalid!(
                "{purpose} needs a value for `{}`\nGive one with `f.at(point)`.",
                self.names[i]
            ),
            None => Ok(&self.values),
        }
    }
}

fn check_count(count: usize) -> Result<()> {
    if !(1..=MOST).contains(&count) {
        invalid!("a Fisher matrix takes from 1 to {MOST} parameters, not {count}");
    }
    Ok(())
}
