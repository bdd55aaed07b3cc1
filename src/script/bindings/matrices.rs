//! Making matrices, and linear algebra.

use indexmap::IndexMap;
use rhai::Dynamic;

use crate::Result;
use crate::error::invalid;
use crate::graph::Value;
use crate::math::elementwise::Binary;
use crate::math::{Array, Shape, linalg};
use crate::script::closure::Callback;
use crate::script::convert::{IntoScript, mismatch};
use crate::script::library::Library;
use crate::script::numeric::Operand;

fn sides(matrix: &Value, what: &str) -> Result<(usize, usize)> {
    match matrix.shape() {
        Shape::Matrix(rows, columns) => Ok((rows, columns)),
        shape => invalid!("{what} needs a matrix, not {shape}"),
    }
}

/// The matrix of `f(uᵢ, vⱼ)`.
fn table(u: &[f64], v: &[f64], f: impl Fn(f64, f64) -> f64) -> Result<Value> {
    let shape = Shape::Matrix(u.len(), v.len()).checked()?;
    let mut values = Vec::with_capacity(shape.size());
    u.iter().for_each(|&u| values.extend(v.iter().map(|&v| f(u, v))));
    Ok(Array::new(shape, values).into())
}

fn transpose(matrix: &Value) -> Result<Value> {
    let (rows, columns) = sides(matrix, "transpose")?;
    let Value::Array(values) = matrix else {
        return Value::compute(&[matrix], |_, m| m[0].transpose());
    };
    Ok(Array::new(Shape::Matrix(columns, rows), linalg::transposed(values, rows, columns)).into())
}

/// uᵢ and vⱼ, each at every [i][j].
fn spread(u: &Value, v: &Value) -> Result<Vec<Value>> {
    let (rows, columns) = (u.vector_len("outer")?, v.vector_len("outer")?);
    let shape = Shape::Matrix(rows, columns).checked()?;
    if let (Value::Array(u), Value::Array(v)) = (u, v) {
        return Ok(vec![table(u, v, |u, _| u)?, table(u, v, |_, v| v)?]);
    }
    Value::compute_all(&[u, v], |_, x| {
        let places = 0..shape.size();
        vec![
            x[0].gather(places.clone().map(|at| at / columns), shape),
            x[1].gather(places.map(|at| at % columns), shape),
        ]
    })
}

pub fn define(lib: &mut Library) {
    const M: &str = "matrix([[4, 2], [2, 3]])";
    lib.add("matrix(rows)", "A matrix from a list of rows.", M, |rows: Dynamic| {
        let matrix = Operand::of(&rows)?.filter(|found| matches!(found.shape(), Shape::Matrix(..)));
        matrix.ok_or_else(|| mismatch("a list of rows, such as `[[1, 2], [3, 4]]`", &rows))
    });
    lib.add("eye(n)", "The identity matrix.", "eye(2)", |n| {
        Shape::Matrix(n, n).checked().map(|_| linalg::identity(n))
    });
    lib.add(
        "diag(v)",
        "The diagonal matrix of a vector, or the diagonal of a matrix.",
        "diag([1, 2])",
        |v: Value| {
            let Shape::Vector(n) = v.shape() else {
                sides(&v, "diag")?;
                return Value::compute(&[&v], |_, m| m[0].diagonal());
            };
            let shape = Shape::Matrix(n, n).checked()?;
            if let Value::Array(diagonal) = &v {
                let mut values = vec![0.0; shape.size()];
                values.iter_mut().step_by(n + 1).zip(diagonal.iter()).for_each(|(at, x)| *at = *x);
                return Ok(Array::new(shape, values).into());
            }
            let source = |at: usize| if at.is_multiple_of(n + 1) { at / n } else { n };
            Value::compute(&[&v], |graph, v| {
                graph.vector(&[v[0], 0.0.into()]).gather((0..n * n).map(source), shape)
            })
        },
    );
    lib.add(
        "outer(u, v, f)",
        "The matrix of uᵢvⱼ or, given `f`, of f(uᵢ, vⱼ). `f` is called once, on whole matrices.",
        "outer([1, 2], [1, 2, 3], |a, b| exp(-(a - b)^2))",
        |u: Value, v: Value, f: Option<Callback>| match (&u, &v, f) {
            (_, _, Some(f)) => {
                f.call(Vec::from_iter(spread(&u, &v)?.into_iter().map(Value::into_script)))
            }
            (Value::Array(left), Value::Array(right), None) => {
                u.vector_len("outer").and(v.vector_len("outer"))?;
                table(left, right, |u, v| u * v).map(Value::into_script)
            }
            _ => {
                spread(&u, &v).and_then(|x| x[0].binary(Binary::Mul, &x[1])).map(Value::into_script)
            }
        },
    );
    lib.add(
        "m.shape()",
        "A list of the numbers of rows and columns.",
        "eye(2).shape()",
        |m: Operand| {
            Ok(match m.shape() {
                Shape::Scalar => vec![],
                Shape::Vector(len) => vec![len],
                Shape::Matrix(rows, columns) => vec![rows, columns],
            })
        },
    );
    lib.add("m.row(i)", "Row `i`, like `m[i]`.", "eye(2).row(1)", |m: Operand, i| {
        m.linear(|m| sides(m, "row").and_then(|_| m.item(i)))
    });
    lib.add("m.column(j)", "Column `j`.", "eye(2).column(1)", |m: Operand, j: i64| {
        m.linear(|m| {
            let (rows, columns) = sides(m, "column")?;
            if !(-(columns as i64)..columns as i64).contains(&j) {
                invalid!("column {j} is outside {}; indices start at 0", m.shape());
            }
            let places = (0..rows).map(|i| i * columns + j.rem_euclid(columns as i64) as usize);
            Value::compute(&[m], |_, m| m[0].gather(places, Shape::Vector(rows)))
        })
    });
    lib.add("m.transpose()", "Rows for columns.", "ones(2, 3).transpose()", |m: Operand| {
        m.linear(transpose)
    });
    lib.add(
        "v.reshape(rows, columns)",
        "The same numbers as a matrix, row by row.",
        "vec(0..6).reshape(2, 3)",
        |v: Operand, rows, columns| v.linear(|v| v.reshape(Shape::Matrix(rows, columns))),
    );
    lib.add(
        "m.flatten()",
        "The same numbers as a vector, row by row.",
        "eye(2).flatten()",
        |m: Operand| m.linear(|m| m.reshape(Shape::Vector(m.shape().size()))),
    );
    lib.add("m.trace()", "The sum of the diagonal.", "eye(2).trace()", |m: Operand| {
        m.linear(|m| {
            linalg::side(m.shape(), "trace")
                .and_then(|_| Value::compute(&[m], |_, m| m[0].diagonal().sum()))
        })
    });
    lib.add(
        "m.cholesky()",
        "The lower triangular L with L Lᵀ = m.",
        &format!("{M}.cholesky()"),
        |m: Value| m.cholesky(),
    );
    lib.add(
        "m.solve(b)",
        "The x with `m @ x` equal to `b`. A singular matrix is an error.",
        &format!("{M}.solve([1, 2])"),
        |m: Value, b: Value| m.solve(&b),
    );
    lib.add("m.inverse()", "The inverse.", &format!("{M}.inverse()"), |m: Value| m.inverse());
    lib.add(
        "m.logdet()",
        "The logarithm of the size of the determinant.",
        &format!("{M}.logdet()"),
        |m: Value| m.ln_determinant(),
    );
    lib.add(
        "m.eigen()",
        "For a symmetric matrix, a map of the `values` in rising order and the `vectors` as \
         columns.",
        &format!("{M}.eigen().values"),
        |m: Array| {
            linalg::eigen(m.view())
                .map(|(values, vectors)| IndexMap::from([("values", values), ("vectors", vectors)]))
        },
    );
}
