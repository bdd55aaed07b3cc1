//! Building values and taking them apart. Along the first axis, an item is an element or a row.

use std::ops::Range;
use std::sync::Arc;

use super::Value;
use crate::error::invalid;
use crate::math::Shape;
use crate::{Error, Result};

impl Value {
    fn from_elements(shape: Shape, elements: Vec<Self>) -> Self {
        let listed = Self::Elements(shape, Arc::new(elements));
        listed.known().map_or(listed, Self::from)
    }

    /// Numbers make a vector, and vectors the rows of a matrix.
    pub fn stack(items: Vec<Self>) -> Result<Self> {
        let item = items.first().map_or(Shape::Scalar, Self::shape);
        if let Some(i) = items.iter().position(|other| other.shape() != item) {
            invalid!("the items differ: item 0 is {item} and item {i} is {}", items[i].shape());
        }
        let shape = item.stacked(items.len())?;
        if item.is_scalar() {
            return Ok(Self::from_elements(shape, items));
        }
        Self::compute(&Vec::from_iter(&items), |graph, rows| graph.concat(rows, shape))
    }

    /// The elements of all `parts` as one vector.
    pub fn concat(parts: &[&Self]) -> Result<Self> {
        Shape::Vector(parts.iter().map(|part| part.shape().size()).sum()).checked()?;
        if let [Self::Array(first), Self::Array(second)] = parts {
            return Ok([&first[..], &second[..]].concat().into());
        }
        Self::compute(parts, |graph, parts| graph.vector(parts))
    }

    /// `shape.size()` consecutive elements from `start` on.
    pub fn part(&self, start: usize, shape: Shape) -> Result<Self> {
        let range = start..start + shape.size();
        match self {
            Self::Array(values) if range.len() == values.len() => Ok(values.reshaped(shape).into()),
            Self::Array(values) => Ok(Self::from_slice(shape, &values[range])),
            Self::Elements(_, elements) if shape.is_scalar() => Ok(elements[start].clone()),
            Self::Elements(_, elements) => Ok(Self::from_elements(shape, elements[range].to_vec())),
            _ if self.shape().is_scalar() => {
                Self::compute(&[self], |graph, x| graph.fill(x[0], shape))
            }
            _ => Self::compute(&[self], |_, x| x[0].slice(start, shape)),
        }
    }

    pub fn reshape(&self, shape: Shape) -> Result<Self> {
        if shape.size() != self.shape().size() {
            invalid!("{} cannot become {shape}", self.shape());
        }
        self.part(0, shape)
    }

    pub fn elements(&self) -> Result<Vec<Self>> {
        (0..self.shape().size()).map(|i| self.part(i, Shape::Scalar)).collect()
    }

    /// The number of items and the shape of each.
    pub fn axis(&self) -> Result<(usize, Shape)> {
        self.shape().items().ok_or_else(|| Error::Invalid("a single number has no elements".into()))
    }

    /// The position of item `index`. A negative one counts from the end, as in a list.
    pub fn position(&self, index: i64) -> Result<usize> {
        let len = self.axis()?.0 as i64;
        if !(-len..len).contains(&index) {
            invalid!("index {index} is outside {}; indices start at 0", self.shape());
        }
        Ok(index.rem_euclid(len) as usize)
    }

    pub fn item(&self, index: i64) -> Result<Self> {
        let item = self.axis()?.1;
        self.part(self.position(index)? * item.size(), item)
    }

    pub fn items(&self) -> Result<Vec<Self>> {
        (0..self.axis()?.0).map(|i| self.item(i as i64)).collect()
    }

    fn checked_range(&self, range: Range<i64>) -> Result<(usize, Shape)> {
        let (len, item) = self.axis()?;
        let [start, end] = [range.start, range.end].map(|i| if i < 0 { i + len as i64 } else { i });
        if [start, end].iter().any(|at| !(0..=len as i64).contains(at)) {
            invalid!("the range {range:?} is outside {}", self.shape());
        } else if start > end {
            invalid!("the range {range:?} ends before it starts");
        }
        Ok((start as usize * item.size(), item.stacked((end - start) as usize)?))
    }

    pub fn range(&self, range: Range<i64>) -> Result<Self> {
        let (start, shape) = self.checked_range(range)?;
        self.part(start, shape)
    }

    /// The items at `indices`, in that order.
    pub fn pick(&self, indices: &[i64]) -> Result<Self> {
        let item = self.axis()?.1;
        let shape = item.stacked(indices.len())?;
        if let (Self::Array(values), Shape::Scalar) = (self, item) {
            let (len, mut inside) = (values.len() as i64, true);
            let element = |&index: &i64| {
                let found = values.get((if index < 0 { index + len } else { index }) as usize);
                inside &= found.is_some();
                found.copied().unwrap_or_default()
            };
            let picked = Vec::from_iter(indices.iter().map(element));
            if inside {
                return Ok(picked.into());
            }
        }
        let rows: Vec<usize> = indices.iter().map(|&i| self.position(i)).collect::<Result<_>>()?;
        let positions = rows.iter().flat_map(|row| row * item.size()..(row + 1) * item.size());
        Self::compute(&[self], |_, x| x[0].gather(positions, shape))
    }

    /// The items where `mask`, which has one element for each, is not zero.
    pub fn filter(&self, mask: &[f64]) -> Result<Self> {
        let (Self::Array(values), Shape::Vector(_)) = (self, self.shape()) else {
            return self
                .pick(&Vec::from_iter((0..).zip(mask).filter(|x| *x.1 != 0.0).map(|x| x.0)));
        };
        // Every element is written, and only a chosen one kept, since a branch would be a guess.
        let (mut kept, mut count) = (vec![0.0; mask.iter().filter(|&&x| x != 0.0).count() + 1], 0);
        for (&value, &wanted) in values.iter().zip(mask) {
            kept[count] = value;
            count += usize::from(wanted != 0.0);
        }
        kept.pop();
        Ok(kept.into())
    }

    pub fn set_item(&mut self, index: i64, new: &Self) -> Result<()> {
        let item = self.axis()?.1;
        self.set_part(self.position(index)? * item.size(), item, new)
    }

    pub fn set_range(&mut self, range: Range<i64>, new: &Self) -> Result<()> {
        let (start, shape) = self.checked_range(range)?;
        self.set_part(start, shape, new)
    }

    fn set_part(&mut self, start: usize, shape: Shape, new: &Self) -> Result<()> {
        if new.shape() != shape && !new.shape().is_scalar() {
            invalid!("{} cannot take the place of {shape}", new.shape());
        }
        let range = start..start + shape.size();
        match (&mut *self, new) {
            (Self::Array(values), Self::Number(x)) => values.make_mut()[range].fill(*x),
            (Self::Array(values), Self::Array(new)) => {
                values.make_mut()[range].copy_from_slice(new)
            }
            (Self::Elements(_, elements), _) => {
                let new = new.elements()?;
                let slots = Arc::make_mut(elements)[range].iter_mut();
                slots.zip(new.iter().cycle()).for_each(|(slot, new)| *slot = new.clone());
            }
            _ => {
                *self = Self::Elements(self.shape(), Arc::new(self.elements()?));
                return self.set_part(start, shape, new);
            }
        }
        Ok(())
    }
}
