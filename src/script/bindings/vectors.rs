//! Making vectors, and the operations on whole ones.

use rhai::Dynamic;

use super::kind;
use crate::Result;
use crate::error::{invalid, require_probabilities};
use crate::graph::{Complex, Value};
use crate::math::elementwise::{Binary, Reduction};
use crate::math::statistics::{Sample, is_in_range, total};
use crate::math::{Array, Shape, linspace, order};
use crate::script::closure::Callback;
use crate::script::convert::{Argument, IntoScript, Series, mismatch, require_list_len};
use crate::script::library::Library;
use crate::script::numeric::{Matrix, Operand, Vector};

/// From this length on, `map` hands a plain formula the whole vector at once.
const LONG: usize = 32;

pub fn define(lib: &mut Library) {
    making(lib);
    reducing(lib);
    rearranging(lib);
}

fn filled(rows: usize, columns: Option<usize>, value: f64) -> Result<Array> {
    let shape = columns.map_or(Shape::Vector(rows), |columns| Shape::Matrix(rows, columns));
    Ok(Array::filled(shape.checked()?, value))
}

fn making(lib: &mut Library) {
    lib.add(
        "vec(list)",
        "A vector from a list of numbers, or from a range.",
        "vec([1, 2, 3]) + vec(0..3)",
        |list: Dynamic| {
            if let Some(range) = super::indexing::range(&list) {
                Shape::Vector(range.end.saturating_sub(range.start).max(0) as usize).checked()?;
                return Ok(Operand::Real(range.map(|i| i as f64).collect::<Array>().into()));
            }
            let vector =
                Operand::of(&list)?.filter(|found| matches!(found.shape(), Shape::Vector(_)));
            vector.ok_or_else(|| mismatch("a list of numbers", &list))?.linear(|x| Ok(x.clone()))
        },
    );
    lib.add(
        "zeros(n, columns)",
        "A vector of zeros or, given `columns`, a matrix.",
        "zeros(3)",
        |n, columns| filled(n, columns, 0.0),
    );
    lib.add(
        "ones(n, columns)",
        "A vector of ones or, given `columns`, a matrix.",
        "ones(2, 3)",
        |n, columns| filled(n, columns, 1.0),
    );
    lib.add(
        "linspace(a, b, n)",
        "`n` evenly spaced numbers from `a` to `b`, both included.",
        "linspace(0, 1, 5)",
        |a: Value, b: Value, n| {
            if a.is_known() && b.is_known() {
                return Ok(linspace(a.number()?, b.number()?, n).into());
            }
            Value::map(&[&a, &b, &linspace(0.0, 1.0, n).into()], |x| x[0] + (x[1] - x[0]) * x[2])
        },
    );
    lib.add(
        "geomspace(a, b, n)",
        "`n` numbers from `a` to `b` with a constant ratio.",
        "geomspace(1, 1000, 4)",
        |a: f64, b: f64, n| {
            if !(a > 0.0 && b > 0.0) {
                invalid!("geomspace needs positive ends, not {a} and {b}");
            }
            let mut values: Vec<f64> =
                linspace(a.log10(), b.log10(), n).iter().map(|x| 10f64.powf(*x)).collect();
            if let [first, .., last] = &mut values[..] {
                (*first, *last) = (a, b);
            }
            Ok(Value::from(values))
        },
    );
    lib.add(
        "concat(a, b)",
        "Joins two lists into a list, or any other numbers into a vector.",
        "concat(vec([1, 2]), 3)",
        |a: Dynamic, b: Dynamic| {
            if let (Ok(a), Ok(b)) = (a.as_array_ref(), b.as_array_ref()) {
                require_list_len(a.len() + b.len())?;
                return Ok(Dynamic::from_array([&a[..], &b[..]].concat()));
            }
            let operand =
                |x: &Dynamic| Operand::of(x)?.ok_or_else(|| mismatch("numbers or lists", x));
            match (operand(&a)?, operand(&b)?) {
                (Operand::Real(a), Operand::Real(b)) => Ok(join(&a, &b)?.into_script()),
                (a, b) => {
                    let (a, b) = (a.complex()?, b.complex()?);
                    Ok(Complex { re: join(&a.re, &b.re)?, im: join(&a.im, &b.im)? }.into_script())
                }
            }
        },
    );
    lib.add(
        "v.to_list()",
        "The elements of a vector, or the rows of a matrix, as a list.",
        "zeros(2).to_list()",
        |v: Vec<Dynamic>| Ok(v),
    );
    lib.document(
        "v.map(f)",
        "Applies `f` to each element, or to each row of a matrix.",
        "vec([1, 2]).map(|x| x^2)",
    );
    for container in [kind::<Vector>(), kind::<Matrix>(), kind::<Complex>()] {
        lib.raw("map", &[container, kind::<Dynamic>()], false, |call, x| {
            let (items, f) =
                (Operand::convert(x[0].take(), call)?, Callback::convert(x[1].take(), call)?);
            let each = |i| f.call([items.clone().linear(|all| all.item(i as i64))?.into_script()]);
            if matches!(items, Operand::Real(_))
                && matches!(items.shape(), Shape::Vector(LONG..))
                && f.is_elementwise(call)
                && let Ok(Some(Operand::Real(first))) = Operand::of(&each(0)?)
                && first.shape().is_scalar()
                && let Ok(Some(all)) =
                    f.call([items.clone().into_script()]).and_then(|all| Operand::of(&all))
                && all.shape() == items.shape()
            {
                return Ok(all.into_script());
            }
            let results = (0..length(&items)?).map(each).collect::<Result<Vec<_>>>()?.into_script();
            Ok(Operand::of(&results).ok().flatten().map_or(results, Operand::into_script))
        });
    }
}

/// Matrices go one above the other.
fn join(a: &Value, b: &Value) -> Result<Value> {
    match (a.shape(), b.shape()) {
        (Shape::Matrix(above, width), Shape::Matrix(below, other)) if width == other => {
            Value::concat(&[a, b])?.reshape(Shape::Matrix(above + below, width))
        }
        (Shape::Matrix(..), _) | (_, Shape::Matrix(..)) => {
            invalid!("{} cannot be joined to {}", b.shape(), a.shape())
        }
        _ => Value::concat(&[a, b]),
    }
}

pub fn length(operand: &Operand) -> Result<usize> {
    match operand.shape().items() {
        Some((len, _)) => Ok(len),
        None => invalid!("a single number has no length"),
    }
}

fn size(v: &Value, least: usize, what: &str) -> Result<f64> {
    if v.shape().size() < least {
        invalid!(
            "{what} needs at least {least} of them, but there are {} values",
            v.shape().size()
        );
    }
    Ok(v.shape().size() as f64)
}

fn mean(v: &Value) -> Result<Value> {
    let n = size(v, 1, "a mean")?;
    match v.known() {
        Ok(values) => Ok(Sample::unweighted(&values).mean().into()),
        Err(_) => Value::compute(&[v], |_, v| v[0].sum() / n),
    }
}

fn sd(v: Value) -> Result<Value> {
    let n = size(&v, 2, "a standard deviation")?;
    match v.known() {
        Ok(values) => Ok(Sample::unweighted(&values).sd().into()),
        Err(_) => Value::compute(&[&v, &mean(&v)?], |_, x| {
            ((x[0] - x[1]).square().sum() / (n - 1.0)).sqrt()
        }),
    }
}

fn quantile(values: &Array, p: &Array) -> Result<Array> {
    require_probabilities(p)?;
    size(&values.clone().into(), 1, "a quantile")?;
    Ok(Array::new(p.shape(), Sample::unweighted(values).quantiles(p)))
}

fn covariance(a: &Operand, b: &Operand) -> Result<Value> {
    if let (Operand::Draws(a), Operand::Draws(b)) = (a, b) {
        return a.covariance(b);
    }
    let (a, b) = (a.clone().real()?, b.clone().real()?);
    let (len, other) = (a.vector_len("cov")?, b.vector_len("cov")?);
    if len != other || len < 2 {
        invalid!("a covariance needs two vectors of one length, at least 2, not {len} and {other}");
    }
    let count = len as f64;
    if let (Value::Array(a), Value::Array(b)) = (&a, &b) {
        let [first, second] = [a, b].map(|values| Sample::unweighted(values).mean());
        return Ok((total(a, b, &|a, b| (a - first) * (b - second)) / (count - 1.0)).into());
    }
    Value::compute(&[&a, &b], |_, v| {
        ((v[0] - v[0].sum() / count) * (v[1] - v[1].sum() / count)).sum() / (count - 1.0)
    })
}

fn reducing(lib: &mut Library) {
    lib.add("len(v)", "The number of elements, or of rows.", "len(zeros(3))", |v: Operand| {
        length(&v)
    });
    lib.add("sum(v)", "The sum of all elements.", "sum([1, 2, 3])", |v: Operand| match v {
        Operand::Draws(column) if column.elements().len() > 1 => Ok(Operand::Draws(column.total())),
        v => v.linear(|v| v.reduce(Reduction::Sum)),
    });
    lib.add("prod(v)", "The product of all elements.", "prod([2, 3, 4])", |v: Value| {
        if let Value::Array(values) = &v {
            return Ok(values.iter().product::<f64>().into());
        }
        v.elements()?.iter().try_fold(Value::from(1.0), |product, x| product.binary(Binary::Mul, x))
    });
    lib.add("mean(v)", "The mean of all elements.", "mean([1, 2, 6])", |v: Operand| v.linear(mean));
    lib.add("sd(v)", "The standard deviation, dividing by n − 1.", "sd([1, 2, 6])", sd);
    lib.add("var(v)", "The variance, dividing by n − 1.", "var([1, 2, 6])", |v| {
        sd(v)?.binary(Binary::Pow, &2.0.into())
    });
    lib.add(
        "cov(a, b)",
        "The covariance of two vectors, dividing by n − 1, or of two columns of draws.",
        "cov([1, 2, 6], [0, 1, 3])",
        |a: Operand, b: Operand| covariance(&a, &b),
    );
    lib.add(
        "corr(a, b)",
        "Pearson's correlation of two vectors, or of two columns of draws.",
        "corr([1, 2, 6], [0, 1, 3])",
        |a: Operand, b: Operand| {
            let parts = [covariance(&a, &b)?, covariance(&a, &a)?, covariance(&b, &b)?];
            Value::map(&parts.each_ref(), |v| v[0] / v[1].sqrt() / v[2].sqrt())
        },
    );
    lib.add("min(v)", "The least element.", "min([3, 1, 2])", |v: Value| v.reduce(Reduction::Min));
    lib.add("max(v)", "The greatest element.", "max([3, 1, 2])", |v: Value| {
        v.reduce(Reduction::Max)
    });
    for (name, extreme, word) in
        [("argmin", Reduction::Min, "least"), ("argmax", Reduction::Max, "greatest")]
    {
        let (about, example) =
            (format!("The index of the first {word} element."), format!("{name}([3, 1, 2])"));
        lib.add(&format!("{name}(v)"), &about, &example, move |v: Series| {
            let best = Value::from(v.0.clone()).reduce(extreme)?.number()?;
            // Whole blocks are tested at once.
            let holds = |block: &[f64]| block.iter().fold(false, |any, &x| any | (x == best));
            let start = 64 * v.chunks(64).position(holds).unwrap_or(0);
            (start..v.len())
                .find(|&i| v[i] == best)
                .ok_or_else(|| crate::Error::Domain("the vector holds a NaN".into()))
        });
    }
    lib.add("median(v)", "The median.", "median([3, 1, 2])", |v: Array| {
        quantile(&v, &Array::filled(Shape::Scalar, 0.5))
    });
    lib.add(
        "quantile(v, p)",
        "Quantiles by linear interpolation, as in NumPy and R.",
        "quantile([1, 2, 3], [0.25, 0.75])",
        |v: Array, p: Array| quantile(&v, &p),
    );
    lib.add(
        "logsumexp(v)",
        "ln Σ eᵛ, without overflow.",
        "logsumexp([1000, 1001])",
        |v: Value| match v.shape().size() {
            0 => Ok(f64::NEG_INFINITY.into()),
            _ => Value::compute(&[&v], |_, v| v[0].ln_sum_exp()),
        },
    );
    lib.add("dot(u, v)", "Σ uᵢvᵢ.", "dot([1, 2], [3, 4])", |u: Value, v: Value| {
        u.vector_len("dot").and(v.vector_len("dot"))?;
        u.matmul(&v)
    });
    lib.add("norm(v)", "The Euclidean length.", "norm([3, 4])", |v: Operand| {
        let sizes = match v {
            Operand::Complex(z) => z.abs()?,
            other => other.real()?,
        };
        if let Value::Array(values) = &sizes {
            let flat = Value::from(values.reshaped(Shape::Vector(values.len())));
            if let Some(squares) = flat.matmul(&flat)?.number().ok().filter(|&x| is_in_range(x)) {
                return Ok(squares.sqrt().into());
            }
        }
        Value::compute(&[&sizes], |_, v| {
            // Scaled, so that the squares neither overflow nor vanish.
            let scale = v[0].abs().reduce(Reduction::Max).clamp(1e-150, 1e300);
            scale * (v[0] / scale).square().sum().sqrt()
        })
    });
}

fn rearranging(lib: &mut Library) {
    lib.add("cumsum(v)", "The running sum.", "cumsum([1, 2, 3])", |v: Operand| {
        v.linear(Value::cumsum)
    });
    lib.add("diff(v)", "The differences of neighbours.", "diff([1, 4, 9])", |v: Operand| {
        v.linear(|v| {
            let len = v.vector_len("diff")? as i64;
            if let Value::Array(values) = v {
                return Ok(Vec::from_iter(values.windows(2).map(|x| x[1] - x[0])).into());
            }
            v.range(len.min(1)..len)?.binary(Binary::Sub, &v.range(0..len.max(1) - 1)?)
        })
    });
    lib.add("softmax(v)", "eᵛ, scaled to sum to one.", "softmax([0, 1])", |v: Value| {
        v.vector_len("softmax")?;
        Value::compute(&[&v], |_, v| (v[0] - v[0].ln_sum_exp()).exp())
    });
    lib.add("sorted(v)", "The elements in rising order.", "sorted([3, 1, 2])", |v: Series| {
        Ok(Value::from(order::sorted(&v)))
    });
    lib.add(
        "argsort(v)",
        "The list of indices that sorts the vector.",
        "argsort([3, 1, 2])",
        |v: Series| Ok(order::sorting(&v)),
    );
    lib.add(
        "unique(v)",
        "The distinct elements, in rising order.",
        "unique([3, 1, 3])",
        |v: Series| {
            let mut values = order::sorted(&v);
            values.dedup();
            Ok(Value::from(values))
        },
    );
    lib.add(
        "reversed(v)",
        "The elements, or rows, in the opposite order.",
        "reversed([1, 2, 3])",
        |v: Operand| {
            let len = length(&v)? as i64;
            v.linear(|v| match (v, v.shape()) {
                (Value::Array(values), Shape::Vector(_)) => {
                    Ok(Vec::from_iter(values.iter().rev().copied()).into())
                }
                _ => v.pick(&Vec::from_iter((0..len).rev())),
            })
        },
    );
    lib.add(
        "rfft(v)",
        "The Fourier transform of a real series, with NumPy's conventions.",
        "rfft([1, 0, -1, 0])",
        |v: Value| v.rfft(),
    );
    lib.add(
        "irfft(z, n)",
        "The real series of `n` samples whose `rfft` is `z`.",
        "irfft(rfft([1, 2, 3]), 3)",
        |z: Complex, n| z.irfft(n),
    );
    lib.add(
        "rfftfreq(n, dt)",
        "The frequencies of `rfft` for `n` samples `dt` apart.",
        "rfftfreq(4, 0.5)",
        |n: usize, dt: f64| {
            if n == 0 || dt.is_nan() || dt <= 0.0 {
                invalid!(
                    "rfftfreq needs at least one sample and a positive spacing, not {n} and {dt}"
                );
            }
            Ok((0..=n / 2).map(|k| k as f64 / (n as f64 * dt)).collect::<Array>())
        },
    );
}
