//! Dense arrays of up to two dimensions, stored by rows and cheap to clone.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::simd::elementary::ROUNDER;
use crate::Result;
use crate::error::invalid;

/// The most numbers one array may hold (2 GiB). Arbitrary, and well above real use.
pub const MAX_LEN: usize = 1 << 28;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    Scalar,
    Vector(usize),
    Matrix(usize, usize),
}

impl Shape {
    /// The number of elements.
    pub fn size(self) -> usize {
        match self {
            Self::Scalar => 1,
            Self::Vector(len) => len,
            Self::Matrix(rows, columns) => rows.saturating_mul(columns),
        }
    }

    pub fn is_scalar(self) -> bool {
        self == Self::Scalar
    }

    /// Refuses a shape too large to allocate.
    pub fn checked(self) -> Result<Self> {
        if self.size() > MAX_LEN {
            invalid!("{self} is too large: the limit is {MAX_LEN} numbers");
        }
        Ok(self)
    }

    /// The shape of an element-by-element result. Only a single number is ever repeated.
    pub fn broadcast(self, other: Self) -> Result<Self> {
        match (self, other) {
            (Self::Scalar, shape) | (shape, Self::Scalar) => Ok(shape),
            _ if self == other => Ok(self),
            (Self::Matrix(..), Self::Vector(_)) | (Self::Vector(_), Self::Matrix(..)) => invalid!(
                "{self} and {other} cannot be combined element by element; \
                 the matrix product is `@`"
            ),
            (Self::Vector(left), Self::Vector(right)) => {
                invalid!("the lengths differ: {left} and {right}")
            }
            _ => invalid!("the shapes differ: {self} and {other}"),
        }
    }

    /// The shape of `count` of these, one above another.
    pub fn stacked(self, count: usize) -> Result<Self> {
        match self {
            Self::Scalar => Self::Vector(count).checked(),
            Self::Vector(len) => Self::Matrix(count, len).checked(),
            Self::Matrix(..) => invalid!("matrices cannot be stacked: use a list of them"),
        }
    }

    /// The number of items along the first axis, and the shape of each.
    pub fn items(self) -> Option<(usize, Self)> {
        match self {
            Self::Scalar => None,
            Self::Vector(len) => Some((len, Self::Scalar)),
            Self::Matrix(rows, columns) => Some((rows, Self::Vector(columns))),
        }
    }

    /// How element `index` of a value called `name` is written in a script.
    pub fn element_name(self, name: &str, index: usize) -> String {
        match self {
            Self::Scalar => name.to_owned(),
            Self::Vector(_) => format!("{name}[{index}]"),
            Self::Matrix(_, columns) => format!("{name}[{}][{}]", index / columns, index % columns),
        }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar => write!(f, "a number"),
            Self::Vector(len) => write!(f, "a vector of length {len}"),
            Self::Matrix(rows, columns) => write!(f, "a {rows} × {columns} matrix"),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    shape: Shape,
    /// Exactly `shape.size()` numbers.
    data: Arc<Vec<f64>>,
}

impl Array {
    /// # Panics
    /// If `data` does not fill `shape`.
    pub fn new(shape: Shape, data: Vec<f64>) -> Self {
        assert_eq!(shape.size(), data.len(), "the data must fill the shape");
        Self { shape, data: Arc::new(data) }
    }

    pub fn filled(shape: Shape, value: f64) -> Self {
        Self::new(shape, vec![value; shape.size()])
    }

    /// `fill` is given each block and its positions. A block is still in cache from being cleared.
    #[inline]
    pub fn from_blocks(shape: Shape, mut fill: impl FnMut(Range<usize>, &mut [f64])) -> Self {
        const BLOCK: usize = 512;
        let mut data = Vec::with_capacity(shape.size());
        for start in (0..shape.size()).step_by(BLOCK) {
            let end = shape.size().min(start + BLOCK);
            data.resize(end, 0.0);
            fill(start..end, &mut data[start..]);
        }
        Self::new(shape, data)
    }

    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The same numbers in another shape of the same size, with no copy.
    pub fn reshaped(&self, shape: Shape) -> Self {
        assert_eq!(shape.size(), self.len(), "reshaping keeps the size");
        Self { shape, data: self.data.clone() }
    }

    /// Copies the numbers first if they are shared.
    pub fn make_mut(&mut self) -> &mut [f64] {
        Arc::make_mut(&mut self.data).as_mut_slice()
    }

    pub fn view(&self) -> View<'_> {
        View { shape: self.shape, data: self }
    }
}

impl std::ops::Deref for Array {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        &self.data
    }
}

impl From<Vec<f64>> for Array {
    fn from(data: Vec<f64>) -> Self {
        Self::new(Shape::Vector(data.len()), data)
    }
}

impl FromIterator<f64> for Array {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        Vec::from_iter(values).into()
    }
}

/// A borrowed array.
#[derive(Clone, Copy, Debug)]
pub struct View<'a> {
    pub shape: Shape,
    pub data: &'a [f64],
}

impl View<'_> {
    /// Element `index`, with a single number standing for every element.
    pub fn at(self, index: usize) -> f64 {
        self.data[if self.shape.is_scalar() { 0 } else { index }]
    }
}

/// The values as integers, if all are whole and below 2⁵¹ in size.
pub fn integers(values: &[f64]) -> Option<Vec<i64>> {
    // Unlike a cast, this converts several at a time.
    let is_whole = |x: f64| ((x + ROUNDER) - ROUNDER == x) & (x.abs() < ROUNDER / 3.0);
    let integer = |x: &f64| (x + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits()) as i64;
    let all = values.iter().fold(true, |all, &x| all & is_whole(x));
    all.then(|| values.iter().map(integer).collect())
}

/// `count` evenly spaced numbers that start and end exactly at the given ones.
pub fn linspace(first: f64, last: f64, count: usize) -> Vec<f64> {
    // A narrow counter converts to floats several at a time.
    let at = |i: i32| first + (last - first) * f64::from(i) / (count - 1) as f64;
    let mut values = Vec::from_iter((0..count as i32).map(at));
    if let Some(end) = values.last_mut() {
        *end = last;
        values[0] = first;
    }
    values
}
