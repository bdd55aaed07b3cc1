//! NumPy's format for one array (`numpy.lib.format`).

use std::io::{self, Read, Write};
use std::sync::Arc;

use serde_json::Value as Json;

use super::zipped::damaged;
use crate::Result;
use crate::error::invalid;
use crate::math::{Array, MAX_LEN, Shape};

const MAGIC: &[u8] = b"\x93NUMPY";
const LONGEST_HEADER: usize = 1 << 20;
/// The bytes that are converted at a time.
const CHUNK: usize = 1 << 16;

/// An array of any number of dimensions, with its last index running fastest.
#[derive(Clone, Debug)]
pub struct Tensor {
    pub shape: Vec<usize>,
    pub data: Data,
}

#[derive(Clone, Debug)]
pub enum Data {
    Real(Array),
    Complex(Array, Array),
    /// Also the digits of integers that a float would round.
    Text(Arc<[String]>),
    /// The named fields of a structured array. These and complex numbers are only ever read.
    Fields(Vec<(String, Data)>),
}

impl From<Array> for Tensor {
    fn from(values: Array) -> Self {
        Self { shape: dimensions(values.shape()), data: Data::Real(values) }
    }
}

pub fn dimensions(shape: Shape) -> Vec<usize> {
    match shape {
        Shape::Scalar => vec![],
        Shape::Vector(len) => vec![len],
        Shape::Matrix(rows, columns) => vec![rows, columns],
    }
}

/// The inverse of [`dimensions`].
pub fn shape_of(dimensions: &[usize]) -> Result<Shape> {
    match *dimensions {
        [] => Ok(Shape::Scalar),
        [len] => Shape::Vector(len).checked(),
        [rows, columns] if rows.max(columns) <= MAX_LEN => Shape::Matrix(rows, columns).checked(),
        _ => invalid!("the shape {dimensions:?} is not that of a number, vector or matrix"),
    }
}

/// The characters that NumPy gives each of `texts`.
pub fn width(texts: &[String]) -> usize {
    texts.iter().map(|text| text.chars().count()).max().unwrap_or(0).max(1)
}

impl Tensor {
    /// As a number, vector or matrix.
    pub fn array(&self) -> Result<Array> {
        match &self.data {
            Data::Real(values) => Ok(values.reshaped(shape_of(&self.shape)?)),
            _ => invalid!("expected an array of real numbers"),
        }
    }

    /// The size of the data in a file.
    pub fn bytes(&self) -> u64 {
        match &self.data {
            Data::Real(values) => 8 * values.len() as u64,
            Data::Text(texts) => 4 * width(texts) as u64 * texts.len() as u64,
            Data::Complex(..) | Data::Fields(_) => 0,
        }
    }

    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let mut bytes = Vec::with_capacity(CHUNK);
        match &self.data {
            Data::Real(values) => {
                self.write_header("<f8", out)?;
                values.chunks(CHUNK / 8).try_for_each(|chunk| {
                    bytes.clear();
                    bytes.extend(chunk.iter().flat_map(|x| x.to_le_bytes()));
                    out.write_all(&bytes)
                })
            }
            Data::Text(texts) => {
                let width = width(texts);
                self.write_header(&format!("<U{width}"), out)?;
                texts.iter().try_for_each(|text| {
                    bytes.clear();
                    bytes.extend(text.chars().flat_map(|c| u32::from(c).to_le_bytes()));
                    bytes.resize(4 * width, 0);
                    out.write_all(&bytes)
                })
            }
            Data::Complex(..) | Data::Fields(_) => Err(io::ErrorKind::Unsupported.into()),
        }
    }

    fn write_header(&self, descr: &str, out: &mut impl Write) -> io::Result<()> {
        let shape = String::from_iter(self.shape.iter().map(|len| format!("{len}, ")));
        let dict = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': ({shape}), }}");
        // The data start at a multiple of 64 bytes.
        let len = (dict.len() + 11).next_multiple_of(64) - 10;
        out.write_all(&[MAGIC, &[1, 0], &(len as u16).to_le_bytes()].concat())?;
        writeln!(out, "{dict:0$}", len - 1)
    }

    /// Reads the array from a source of `size` bytes.
    pub fn read(source: &mut dyn Read, size: u64) -> Result<Self> {
        let (header, used) = read_header(source)?;
        let shape: Option<Vec<usize>> = serde_json::from_value(header["shape"].clone()).ok();
        let (Some(shape), Some(fortran)) = (shape, header["fortran_order"].as_bool()) else {
            return Err(damaged("an array's header lacks its shape or order"));
        };
        let mut fields = fields(&header["descr"])?;
        let record: usize = fields.iter().map(|field| field.size).sum();
        let spanned = shape.iter().fold(1usize, |all, &len| all.saturating_mul(len.max(1)));
        if spanned.saturating_mul(fields.len()) > MAX_LEN || shape.len() > 32 {
            invalid!("an array of shape {shape:?} is too large: the limit is {MAX_LEN} numbers");
        }
        let count: usize = shape.iter().product();
        if count as u128 * record as u128 + used as u128 != u128::from(size) {
            return Err(damaged(format!("its size is not that of an array of shape {shape:?}")));
        }
        let each = (CHUNK / record).max(1);
        let mut bytes = Vec::new();
        for start in (0..count).step_by(each) {
            bytes.resize(each.min(count - start) * record, 0);
            source.read_exact(&mut bytes).map_err(damaged)?;
            let mut offset = 0;
            for field in &mut fields {
                let size = field.size;
                field.extend(bytes.chunks(record).map(|one| &one[offset..][..size]), count)?;
                offset += size;
            }
        }
        let order = (fortran && shape.len() > 1 && count > 0).then(|| transposition(&shape));
        let finish = |field: Field| (field.name.clone(), field.finish(order.as_deref()));
        let mut fields = Vec::from_iter(fields.into_iter().filter(|f| f.kind != 'V').map(finish));
        let data = match header["descr"].is_string() {
            true => fields.remove(0).1,
            false => Data::Fields(fields),
        };
        Ok(Self { shape, data })
    }
}

/// The header's dictionary, and the bytes before the data.
fn read_header(source: &mut dyn Read) -> Result<(Json, usize)> {
    let (mut start, mut len) = ([0; 8], [0; 4]);
    if source.read_exact(&mut start).is_err() || !start.starts_with(MAGIC) {
        invalid!("it does not start as a NumPy array does");
    } else if !(1..=3).contains(&start[6]) {
        invalid!("version {} of NumPy's format is unknown", start[6]);
    }
    let counted = if start[6] == 1 { 2 } else { 4 };
    source.read_exact(&mut len[..counted]).map_err(damaged)?;
    let len = u32::from_le_bytes(len) as usize;
    let mut bytes = vec![0; len.min(LONGEST_HEADER)];
    source.read_exact(&mut bytes).map_err(damaged)?;
    let text = match start[6] {
        3 => String::from_utf8_lossy(&bytes),
        _ => encoding_rs::mem::decode_latin1(&bytes),
    };
    // With its tuples as lists, this much of Python is YAML.
    let mut quote = None;
    let listed = |c: char| match (c, quote) {
        ('(', None) => '[',
        (')', None) => ']',
        ('\'' | '"', None) => *quote.insert(c),
        _ => quote.take_if(|open| *open == c).unwrap_or(c),
    };
    let header = serde_saphyr::from_str(&String::from_iter(text.chars().map(listed)));
    Ok((header.map_err(|_| damaged("an array's header cannot be read"))?, 8 + counted + len))
}

/// One type of element, and those of it that have been read.
#[derive(Default)]
struct Field {
    name: String,
    /// NumPy's letter.
    kind: char,
    size: usize,
    big_endian: bool,
    numbers: Vec<f64>,
    integers: Vec<i128>,
    texts: Vec<String>,
}

fn fields(descr: &Json) -> Result<Vec<Field>> {
    let named = |entry: &Json| match entry.as_array().map(Vec::as_slice) {
        Some([Json::String(name), Json::String(code)]) => Field::new(name, code),
        _ => invalid!("the field {entry} is not a single number or text"),
    };
    match descr {
        Json::String(code) if !code.contains('V') => Ok(vec![Field::new("", code)?]),
        Json::Array(entries) if !entries.is_empty() => entries.iter().map(named).collect(),
        _ => invalid!("NumPy's type {descr} is neither numbers nor text"),
    }
}

impl Field {
    fn new(name: &str, code: &str) -> Result<Self> {
        let mut letters = code.chars();
        let (big_endian, kind) = (letters.next() == Some('>'), letters.next().unwrap_or(' '));
        let size = match (kind, letters.as_str().parse::<u32>().unwrap_or(0) as usize) {
            ('O', _) => invalid!(
                "it holds Python objects, which are pickles and are never read\n\
                 Save numbers or text, as `array.astype(float)` or `array.astype(str)`."
            ),
            ('U', len @ 1..) => 4 * len,
            ('f', size @ (2 | 4 | 8))
            | ('c', size @ (8 | 16))
            | ('i' | 'u' | 'b', size @ (1 | 2 | 4 | 8))
            | ('S' | 'V', size @ 1..) => size,
            _ => invalid!(
                "NumPy's type `{code}` is not one that priori reads\n\
                 Save it as `array.astype(float)` or `array.astype(str)`."
            ),
        };
        Ok(Self { name: name.into(), kind, size, big_endian, ..Self::default() })
    }

    /// Takes some of the `count` elements.
    fn extend<'a>(&mut self, elements: impl Iterator<Item = &'a [u8]>, count: usize) -> Result<()> {
        let (big_endian, size) = (self.big_endian, self.size);
        let word = |bytes: &[u8]| {
            let push = |word: u64, &byte: &u8| word << 8 | u64::from(byte);
            match (big_endian, bytes.try_into()) {
                (false, Ok(whole)) => u64::from_le_bytes(whole),
                (false, _) => bytes.iter().rev().fold(0, push),
                (true, _) => bytes.iter().fold(0, push),
            }
        };
        let float = |bytes: &[u8]| match bytes.len() {
            2 => half(word(bytes)),
            4 => f32::from_bits(word(bytes) as u32).into(),
            _ => f64::from_bits(word(bytes)),
        };
        match self.kind {
            'f' => {
                self.numbers.reserve_exact(count - self.numbers.len());
                self.numbers.extend(elements.map(float));
            }
            'c' => self.numbers.extend(elements.flat_map(|z| z.chunks(size / 2)).map(float)),
            'u' | 'b' => self.integers.extend(elements.map(|n| i128::from(word(n)))),
            'i' => {
                let unused = 128 - 8 * size;
                self.integers.extend(elements.map(|n| i128::from(word(n)) << unused >> unused));
            }
            'V' => {}
            _ => {
                for bytes in elements {
                    let text: Option<String> = match self.kind {
                        'U' => bytes.chunks(4).map(|c| char::from_u32(word(c) as u32)).collect(),
                        _ => String::from_utf8(bytes.to_vec()).ok(),
                    };
                    let Some(text) = text else { invalid!("it holds text that is not Unicode") };
                    self.texts.push(text.trim_end_matches('\0').into());
                }
            }
        }
        Ok(())
    }

    fn finish(self, order: Option<&[usize]>) -> Data {
        fn arranged<T: Clone>(values: Vec<T>, order: Option<&[usize]>) -> Vec<T> {
            match order {
                Some(order) => order.iter().map(|&i| values[i].clone()).collect(),
                None => values,
            }
        }
        let real = |values: Vec<f64>| Array::from(arranged(values, order));
        let text = |texts: Vec<String>| Data::Text(arranged(texts, order).into());
        let part = |first| real(self.numbers.iter().skip(first).step_by(2).copied().collect());
        match self.kind {
            'c' => Data::Complex(part(0), part(1)),
            'f' => Data::Real(real(self.numbers)),
            'U' | 'S' => text(self.texts),
            _ if self.integers.iter().all(|&n| n as f64 as i128 == n) => {
                Data::Real(real(self.integers.iter().map(|&n| n as f64).collect()))
            }
            _ => text(self.integers.iter().map(i128::to_string).collect()),
        }
    }
}

/// The value of a 16-bit float.
fn half(bits: u64) -> f64 {
    let fraction = (bits & 0x3ff) as f64 / 1024.0;
    let size = match (bits >> 10 & 0x1f) as i32 {
        0 => fraction * 2f64.powi(-14),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        exponent => (1.0 + fraction) * 2f64.powi(exponent - 15),
    };
    if bits >> 15 == 1 { -size } else { size }
}

/// Where each element is in a file whose first index runs fastest.
fn transposition(shape: &[usize]) -> Vec<usize> {
    let (mut places, mut stride) = (vec![0], 1);
    for &len in shape {
        places =
            places.iter().flat_map(|place| (0..len).map(move |i| place + i * stride)).collect();
        stride *= len;
    }
    places
}
