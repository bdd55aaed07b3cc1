//! Indexing, errors and replays, which must act alike on known and traced values.

use super::harness::*;
use crate::graph::{Replay, Trace, Value};
use crate::math::elementwise::{Binary, Reduction, Unary};
use crate::math::{Array, Shape};
use crate::{Error, Result};

fn edited(x: &[Value]) -> Result<Value> {
    let mut v = Value::from(vec![0.0; 4]);
    v.set_item(-1, &x[1])?;
    v.set_range(0..2, &x[0].item(1)?)?;
    v.set_item(2, &v.item(0)?.binary(Binary::Mul, &v.item(3)?)?)?;
    let mut rows = x[0].pick(&[2, 0, -1])?;
    rows.set_item(1, &x[1])?;
    Value::concat(&[&v, &Value::stack(rows.range(1..3)?.items()?)?])
}

#[test]
fn indexing_and_assignment() -> Result<()> {
    let x = [Array::new(Shape::Matrix(3, 2), vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0]), scalar(0.5)];
    let expected = [3.0, 4.0, 1.5, 0.5, 0.5, 0.5, 5.0, 6.0];
    assert_eq!(*edited(&x.clone().map(Value::from))?.known()?, expected);
    let f = record(&x, edited);
    check_values("edits", &f, &x, &expected);
    check_gradient("edits", &f, &x);
    let again = record(&x, |x| {
        let mut replay = Replay::new(&f);
        x.iter().for_each(|x| replay.give_next_input(x.clone()));
        replay.output(0)
    });
    check_values("replayed in another trace", &again, &x, &expected);
    let mut replay = Replay::new(&f);
    x.into_iter().for_each(|x| replay.give_next_input(x.into()));
    assert_eq!(*replay.output(0)?.known()?, expected);
    Ok(())
}

#[test]
fn wrong_shapes_are_errors() {
    for x in [Value::from(vec![1.0, 2.0, 3.0]), Trace::default().input(Shape::Vector(3))] {
        let pair = Value::from(vec![1.0, 2.0]);
        let results = [
            x.binary(Binary::Add, &pair),
            x.matmul(&pair),
            x.item(3),
            x.item(i64::MIN),
            x.range(2..4),
            x.pick(&[0, -4]),
            x.reshape(Shape::Matrix(2, 2)),
            x.cholesky(),
            x.solve(&pair),
            x.range(0..0).and_then(|empty| empty.reduce(Reduction::Max)),
            Value::stack(vec![x.clone(), pair.clone()]),
        ];
        assert!(results.iter().all(|result| matches!(result, Err(Error::Invalid(_)))));
    }
}

#[test]
fn a_symbol_has_no_number_and_belongs_to_one_trace() {
    let [a, b] = [(); 2].map(|()| Trace::default().input(Shape::Scalar));
    assert!(matches!(a.number(), Err(Error::Untraceable(_))));
    assert!(matches!(a.binary(Binary::Add, &b), Err(Error::Invalid(_))));
}

#[test]
fn long_arrays_are_mapped_in_chunks() -> Result<()> {
    let x = spread(Shape::Matrix(3, 3001), [1.0, 2.0], 1);
    let mapped = Value::map(&[&x.clone().into(), &2.0.into()], |x| x[0].unary(Unary::Ln) * x[1])?;
    assert_eq!(mapped.shape(), x.shape());
    let expected = Vec::from_iter(x.iter().map(|x| 2.0 * x.ln()));
    assert_close("map", &mapped.known()?, &expected, 1e-14, 0.0);
    Ok(())
}
