//! Changes to a bundle that leave its JSON and its arrays well formed, as few changes of bytes do.

use fastrand::Rng;
use priori::math::Array;
use priori::store::npy::{Data, Tensor};
use serde_json::{Value, json};

use crate::Bundle;

const NUMBERS: [f64; 9] = [0.0, -1.0, 0.5, 3.0, 1e9, 5e-324, f64::MAX, f64::NEG_INFINITY, f64::NAN];

/// For `fuzz_mutator!`. A third of the changes are libFuzzer's own.
pub fn mutate(input: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    let (mut rng, mut bundle) = (Rng::with_seed(seed.into()), Bundle::new(&input[..size]));
    let ending = [".json", ".npy"][rng.usize(..2)];
    let members = Vec::from_iter(bundle.0.iter_mut().filter(|(name, _)| name.ends_with(ending)));
    if rng.usize(..3) > 0
        && let Some((_, bytes)) = rng.choice(members)
        && let Some(changed) = of_json(bytes, &mut rng).or_else(|| of_array(bytes, &mut rng))
    {
        *bytes = changed;
        let bytes = bundle.bytes();
        if bytes.len() <= most {
            input[..bytes.len()].copy_from_slice(&bytes);
            return bytes.len();
        }
    }
    libfuzzer_sys::fuzzer_mutate(input, size, most)
}

/// The JSON pointers of `value` and of all that it holds.
fn places(value: &Value, place: String) -> Vec<String> {
    let items = value.as_array().into_iter().flatten().enumerate();
    let items = items.map(|(i, item)| (i.to_string(), item));
    let entries = value.as_object().into_iter().flatten().map(|(key, item)| (key.clone(), item));
    let inner = items.chain(entries).flat_map(|(key, item)| places(item, format!("{place}/{key}")));
    inner.chain([place.clone()]).collect()
}

fn of_json(bytes: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    let mut whole: Value = serde_json::from_slice(bytes).ok()?;
    let places = places(&whole, String::new());
    let other = whole.pointer(rng.choice(&places)?)?.clone();
    match whole.pointer_mut(rng.choice(&places)?)? {
        value if rng.usize(..5) == 0 => *value = if rng.bool() { other } else { Value::Null },
        Value::Array(items) if rng.bool() => drop(items.pop()),
        Value::Array(items) => items.push(items.last().cloned().unwrap_or(json!(1))),
        Value::Bool(truth) => *truth = !*truth,
        value if value.is_u64() => {
            let near = [1, u64::MAX].map(|step| value.as_u64().unwrap().wrapping_add(step));
            *value = json!(rng.choice([0, 1, near[0], near[1], 1 << 27, 1 << 40, u64::MAX])?);
        }
        value if value.is_f64() => *value = priori::store::number(rng.choice(NUMBERS)?),
        value => *value = other,
    }
    serde_json::to_vec(&whole).ok()
}

fn of_array(mut bytes: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    let size = bytes.len() as u64;
    let Tensor { mut shape, data: Data::Real(values) } = Tensor::read(&mut bytes, size).ok()?
    else {
        return None;
    };
    let (mut values, number) = (values.to_vec(), rng.choice(NUMBERS)?);
    match rng.usize(..5) {
        0 => values.fill(number),
        1 => *rng.choice(&mut values)? = number,
        2 => shape.push(1),
        _ => {
            let len = rng.choice(&mut shape)?;
            *len = rng.choice([0, 1, *len / 2, *len + 1])?;
            values.resize(shape.iter().product(), 0.5);
        }
    }
    let mut written = Vec::new();
    Tensor { shape, data: Data::Real(Array::from(values)) }.write(&mut written).ok()?;
    Some(written)
}
