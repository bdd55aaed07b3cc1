//! Putting values into an archive, and taking them out with every bit as it was.
//!
//! Lists and tables of floats become arrays. All else is JSON in the header.

use std::sync::Arc;

use indexmap::IndexMap;
use nalgebra::{DMatrix, DVector};
pub use serde_json::Value as Json;
use serde_json::{Number, json};

use super::Archive;
use super::npy::{dimensions, shape_of};
use crate::Result;
use crate::error::invalid;
use crate::math::{Array, Shape, linalg, text};

/// A value that an [`Archive`] can hold. [`stored!`] implements this for a struct.
pub trait Stored: Sized {
    /// The entry for the header. Arrays are added to `archive`, with names that start with `key`.
    fn put(&self, key: &str, archive: &mut Archive) -> Json;

    /// This checks types only. Whoever reads a file has to check that the parts fit together.
    fn take(entry: &Json, archive: &Archive) -> Result<Self>;

    /// How a `Vec` of these is kept. Override this and `take_list` if there can be thousands.
    fn put_list(items: &[Self], key: &str, archive: &mut Archive) -> Json {
        put_each(items, key, archive)
    }

    fn take_list(entry: &Json, archive: &Archive) -> Result<Vec<Self>> {
        take_each(entry, archive)
    }

    /// How a `Vec` of `Vec`s of these is kept.
    fn put_rows(rows: &[Vec<Self>], key: &str, archive: &mut Archive) -> Json {
        put_each(rows, key, archive)
    }

    fn take_rows(entry: &Json, archive: &Archive) -> Result<Vec<Vec<Self>>> {
        take_each(entry, archive)
    }
}

/// Implements [`Stored`] for a struct, as in `stored!(Evidence { ln, error });`. Fields that are
/// not kept follow a semicolon with their values: `stored!(Walk { step; cache: Vec::new() });`.
///
/// The names are part of the format. A field that is added later has to be an `Option`.
macro_rules! stored {
    ($kind:ty { $($field:ident),* $(,)? $(; $($other:ident: $value:expr),* $(,)?)? }) => {
        impl $crate::store::Stored for $kind {
            fn put(&self, key: &str, archive: &mut $crate::store::Archive) -> $crate::store::Json {
                $crate::store::Json::from_iter([$((
                    stringify!($field),
                    $crate::store::Stored::put(
                        &self.$field,
                        &format!("{key}/{}", stringify!($field)),
                        archive,
                    ),
                )),*])
            }

            fn take(
                entry: &$crate::store::Json,
                archive: &$crate::store::Archive,
            ) -> $crate::Result<Self> {
                Ok(Self {
                    $($field: archive.field(entry.get(stringify!($field)), stringify!($field))?,)*
                    $($($other: $value,)*)?
                })
            }
        }
    };
}
pub(crate) use stored;

fn put_each<T: Stored>(items: &[T], key: &str, archive: &mut Archive) -> Json {
    items.iter().enumerate().map(|(i, item)| item.put(&format!("{key}/{i}"), archive)).collect()
}

fn take_each<T: Stored>(entry: &Json, archive: &Archive) -> Result<Vec<T>> {
    expect(entry.as_array(), "a list")?.iter().map(|item| T::take(item, archive)).collect()
}

fn expect<T>(found: Option<T>, what: &str) -> Result<T> {
    found.map_or_else(|| invalid!("expected {what}"), Ok)
}

/// JSON has no numbers but finite ones. The others are written as text, as Stan does.
pub fn number(x: f64) -> Json {
    Number::from_f64(x).map_or_else(|| text::exact(x).into(), Json::Number)
}

/// The number that `text` stands for, if JSON has no other way to write it.
pub fn non_finite(text: &str) -> Option<f64> {
    match text {
        "NaN" => Some(f64::NAN),
        "Inf" | "Infinity" => Some(f64::INFINITY),
        "-Inf" | "-Infinity" => Some(f64::NEG_INFINITY),
        _ => None,
    }
}

impl Stored for f64 {
    fn put(&self, _: &str, _: &mut Archive) -> Json {
        number(*self)
    }

    fn take(entry: &Json, _: &Archive) -> Result<Self> {
        expect(entry.as_f64().or_else(|| non_finite(entry.as_str()?)), "a number")
    }

    fn put_list(items: &[Self], key: &str, archive: &mut Archive) -> Json {
        Array::from(items.to_vec()).put(key, archive)
    }

    fn take_list(entry: &Json, archive: &Archive) -> Result<Vec<Self>> {
        Ok(Array::take(entry, archive)?.to_vec())
    }

    /// As a matrix, if the rows are of one length and not empty.
    fn put_rows(rows: &[Vec<Self>], key: &str, archive: &mut Archive) -> Json {
        let width = rows.first().map_or(0, Vec::len);
        if width == 0 || rows.iter().any(|row| row.len() != width) {
            return put_each(rows, key, archive);
        }
        Array::new(Shape::Matrix(rows.len(), width), rows.concat()).put(key, archive)
    }

    fn take_rows(entry: &Json, archive: &Archive) -> Result<Vec<Vec<Self>>> {
        if entry.is_array() {
            return take_each(entry, archive);
        }
        let all = Array::take(entry, archive)?;
        let Shape::Matrix(rows, width) = all.shape() else { invalid!("expected a matrix") };
        if width == 0 && rows > 0 {
            // They take no room in a file, so there could be any number.
            invalid!("its {rows} rows are empty");
        }
        Ok((0..rows).map(|i| all[i * width..][..width].to_vec()).collect())
    }
}

macro_rules! plain {
    ($($kind:ty: $what:literal,)*) => {$(
        impl Stored for $kind {
            fn put(&self, _: &str, _: &mut Archive) -> Json {
                json!(self)
            }

            fn take(entry: &Json, _: &Archive) -> Result<Self> {
                expect(serde::Deserialize::deserialize(entry).ok(), $what)
            }
        }
    )*};
}

plain! {
    bool: "true or false",
    u8: "a byte",
    u32: "a count",
    u64: "a count",
    usize: "a count",
    i64: "a whole number",
    String: "text",
    Json: "JSON",
}

/// Types that are kept as another one.
macro_rules! through {
    ($($kind:ty as $other:ty: $there:expr, $back:expr;)*) => {$(
        impl Stored for $kind {
            fn put(&self, key: &str, archive: &mut Archive) -> Json {
                let there: fn(&Self) -> $other = $there;
                there(self).put(key, archive)
            }

            fn take(entry: &Json, archive: &Archive) -> Result<Self> {
                <$other>::take(entry, archive).and_then($back)
            }
        }
    )*};
}

through! {
    Shape as Vec<usize>: |shape| dimensions(*shape), |lens| shape_of(&lens);
    DVector<f64> as Vec<f64>: |vector| vector.as_slice().to_vec(), |values| Ok(values.into());
    DMatrix<f64> as Array: linalg::from_nalgebra, |values| match values.shape() {
        Shape::Matrix(rows, columns) => Ok(DMatrix::from_row_slice(rows, columns, &values)),
        _ => invalid!("expected a matrix"),
    };
}

impl Stored for Array {
    fn put(&self, key: &str, archive: &mut Archive) -> Json {
        archive.add(key, self.clone().into())
    }

    fn take(entry: &Json, archive: &Archive) -> Result<Self> {
        archive.member(entry)?.array()
    }
}

impl<T: Stored> Stored for Vec<T> {
    fn put(&self, key: &str, archive: &mut Archive) -> Json {
        T::put_list(self, key, archive)
    }

    fn take(entry: &Json, archive: &Archive) -> Result<Self> {
        T::take_list(entry, archive)
    }

    fn put_list(items: &[Self], key: &str, archive: &mut Archive) -> Json {
        T::put_rows(items, key, archive)
    }

    fn take_list(entry: &Json, archive: &Archive) -> Result<Vec<Self>> {
        T::take_rows(entry, archive)
    }
}

impl<T: Stored, const N: usize> Stored for [T; N] {
    fn put(&self, key: &str, archive: &mut Archive) -> Json {
        put_each(self, key, archive)
    }

    fn take(entry: &Json, archive: &Archive) -> Result<Self> {
        expect(take_each(entry, archive)?.try_into().ok(), &format!("{N} items"))
    }
}

impl<A: Stored, B: Stored> Stored for (A, B) {
    fn put(&self, key: &str, archive: &mut Archive) -> Json {
        json!([self.0.put(&format!("{key}/0"), archive), self.1.put(&format!("{key}/1"), archive)])
    }

    fn take(entry: &Json, archive: &Archive) -> Result<Self> {
        Ok((A::take(&entry[0], archive)?, B::take(&entry[1], archive)?))
    }
}

impl<T: Stored> Stored for Option<T> {
    fn put(&self, key: &str, archive: &mut Archive) -> Json {
        self.as_ref().map_or(Json::Null, |value| value.put(key, archive))
    }

    fn take(entry: &Json, archive: &Archive) -> Result<Self> {
        (!entry.is_null()).then(|| T::take(entry, archive)).transpose()
    }
}

impl<T: Stored> Stored for Arc<T> {
    fn put(&self, key: &str, archive: &mut Archive) -> Json {
        T::put(self, key, archive)
    }

    fn take(entry: &Json, archive: &Archive) -> Result<Self> {
        T::take(entry, archive).map(Self::new)
    }
}

impl<T: Stored> Stored for IndexMap<String, T> {
    fn put(&self, key: &str, archive: &mut Archive) -> Json {
        self.iter()
            .map(|(name, item)| (name, item.put(&format!("{key}/{name}"), archive)))
            .collect()
    }

    fn take(entry: &Json, archive: &Archive) -> Result<Self> {
        let item =
            |(name, item): (&String, _)| Ok((name.clone(), archive.field(Some(item), name)?));
        expect(entry.as_object(), "a map")?.iter().map(item).collect()
    }
}
