//! Script values as people read them.

use rhai::{Dynamic, FnPtr};

use super::bindings::object;
use super::numeric::{Mask, peek};
use crate::graph::Complex;
use crate::math::{Shape, text};

/// What `print` writes.
pub fn show(value: &Dynamic) -> String {
    if value.is_string() || value.is_char() || value.is_unit() {
        return value.to_string();
    }
    quoted(value)
}

/// Like [`show`], with text in quotes.
pub fn quoted(value: &Dynamic) -> String {
    if let Ok(x) = value.as_float() {
        text::exact(x)
    } else if let Ok(items) = value.as_array_ref() {
        format!("[{}]", Vec::from_iter(items.iter().map(quoted)).join(", "))
    } else if let Ok(map) = value.as_map_ref() {
        let entry = |(key, value): (&rhai::Identifier, _)| match rhai::is_valid_identifier(key) {
            true => format!("{key}: {}", quoted(value)),
            false => format!("{key:?}: {}", quoted(value)),
        };
        let entries = Vec::from_iter(map.iter().map(entry)).join(", ");
        if map.is_empty() { "#{}".into() } else { format!("#{{ {entries} }}") }
    } else if let Some(known) = value.read_lock::<Mask>().and_then(|mask| mask.value.known().ok()) {
        nested(known.shape(), |i| (known[i] != 0.0).to_string())
    } else if let Some(real) = peek(value) {
        real.to_string()
    } else if let Some(z) = value.read_lock::<Complex>() {
        complex(&z)
    } else if value.is::<FnPtr>() {
        "<function>".into()
    } else if let Some((_, text)) = object(value, true) {
        text
    } else {
        format!("{:?}", value.flatten_clone())
    }
}

fn nested(shape: Shape, element: impl Fn(usize) -> String) -> String {
    match shape {
        Shape::Scalar => element(0),
        Shape::Vector(len) => text::list(len, element),
        Shape::Matrix(rows, len) => {
            text::list(rows, |row| text::list(len, |i| element(row * len + i)))
        }
    }
}

fn complex(z: &Complex) -> String {
    let (Ok(re), Ok(im)) = (z.re.known(), z.im.known()) else { return z.re.to_string() };
    let readable = text::readable(&[&re[..], &im[..]].concat());
    let number = |x: f64| if z.shape().is_scalar() { text::plain(x) } else { readable(x) };
    nested(z.shape(), |i| {
        format!(
            "{} {} {}i",
            number(re[i]),
            if im[i] < 0.0 { '-' } else { '+' },
            number(im[i].abs())
        )
    })
}

/// A few words for an error message: the value itself if it is short, and otherwise its kind.
pub fn describe(value: &Dynamic) -> String {
    if value.is_unit() {
        "nothing, `()`".into()
    } else if value.is_string() {
        let text = value.to_string();
        let start: String = text.chars().take(40).collect();
        format!("the text {start:?}{}", if start.len() < text.len() { "…" } else { "" })
    } else if let Ok(items) = value.as_array_ref() {
        format!("a list of length {}", items.len())
    } else if value.is_map() {
        "a map".into()
    } else if value.is::<Mask>() {
        "a mask".into()
    } else if let Some(real) = peek(value) {
        let traced = if real.is_known() { "" } else { " that depends on parameters" };
        format!("{}{traced}", real.shape())
    } else if value.is::<Complex>() {
        "a complex value".into()
    } else if value.is::<FnPtr>() {
        "a function".into()
    } else if let Some((name, _)) = object(value, false) {
        format!("a value of type {name}")
    } else {
        quoted(value)
    }
}
