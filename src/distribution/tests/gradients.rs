//! Traced densities, tails and quantiles: their values against direct ones, and their gradients.

use super::cases::*;
use crate::Result;
use crate::distribution::Distribution;
use crate::distribution::Side::{Above, Below};
use crate::graph::Value;
use crate::graph::tests::harness::*;
use crate::math::Array;

type Quantity = fn(&Distribution, &Value) -> Result<Value>;

/// `x` is the last input if it can vary, and otherwise data.
fn check(what: &str, case: &Case, quantity: Quantity, x: Array, varies: bool) {
    let law = case.known();
    let what = format!("{what} of {law} at {x}");
    let direct = quantity(&law, &x.clone().into()).unwrap().known().unwrap();
    let mut inputs = Vec::from_iter(case.args.iter().map(|&x| scalar(x)));
    inputs.push(x.clone());
    let f = record(&inputs, |inputs| {
        let (traced, args) = inputs.split_last().unwrap();
        quantity(&(case.make)(args)?, &if varies { traced.clone() } else { x.into() })
    });
    check_values(&what, &f, &inputs, &direct);
    check_gradient(&what, &f, &inputs);
}

/// One number, a short vector and a long one, which take different routes through the compiler.
fn masses() -> [Array; 3] {
    let long = (0..19).map(|i| 0.0837 + 0.047 * f64::from(i));
    [scalar(0.23), vec![0.11, 0.87].into(), long.collect()]
}

#[test]
fn densities_and_tails() {
    for_all(all(), |case| {
        let law = case.known();
        let smooth = !is_discrete(&law);
        for mass in masses() {
            let x = law.quantile(&mass.into()).unwrap().known().unwrap();
            check("logpdf", &case, Distribution::ln_pdf, x.clone(), smooth);
            check("score", &case, |law, x| Ok(law.score(x)?[1].clone()), x.clone(), false);
            // The top of a discrete law has nothing above it.
            let top = law.support().unwrap()[1].number().unwrap();
            let x = Array::new(x.shape(), x.iter().map(|&x| x - f64::from(x == top)).collect());
            check("logcdf", &case, |law, x| law.ln_mass(x, Below), x.clone(), smooth);
            check("log tail", &case, |law, x| law.ln_mass(x, Above), x, smooth);
        }
    });
}

#[test]
fn quantiles() {
    for_all(all(), |case| {
        for mass in masses() {
            check("quantile", &case, Distribution::quantile, mass, true);
        }
    });
}

#[test]
fn vector_arguments_give_independent_elements() {
    for_all(all().into_iter().filter(|case| !case.known().to_string().contains("categ")), |case| {
        let factors = (0..18).map(|i| 1.0 + 1e-3 * f64::from(i));
        let rows =
            factors.map(|k| (case.make)(&values(&Vec::from_iter(case.args.iter().map(|x| k * x)))));
        let rows: Vec<Distribution> = rows.collect::<Result<_>>().unwrap();
        let x: Array = rows.iter().map(|row| quantile(row, 0.41, Below)).collect();
        let expected: Vec<f64> = rows.iter().zip(&*x).map(|(row, &x)| ln_pdf(row, x)).collect();
        let column = |arg: &f64| (0..18).map(|i| (1.0 + 1e-3 * f64::from(i)) * arg).collect();
        let inputs: Vec<Array> = case.args.iter().map(column).collect();
        let what = format!("elements like {}", rows[0]);
        let f = record(&inputs, |args| (case.make)(args)?.ln_pdf(&x.clone().into()));
        check_values(&what, &f, &inputs, &expected);
        check_gradient(&what, &f, &inputs);
        if !inputs.is_empty() {
            let law = (case.make)(&Vec::from_iter(inputs.into_iter().map(Value::from))).unwrap();
            let found = law.iid(2).unwrap().quantile(&0.41.into()).unwrap().known().unwrap();
            assert_close(&what, &found, &x.repeat(2), 1e-9, 1.0);
        }
    });
}

#[test]
fn a_cut_exponential_has_the_gradient_of_its_normaliser() {
    let (rate, x) = (0.4_f64, 3.0);
    let (low, high) = ((-rate).exp(), (-20.0 * rate).exp());
    let value = rate.ln() - rate * x - (low - high).ln();
    let slope = 1.0 / rate - x + (low - 20.0 * high) / (low - high);
    let inputs = [scalar(rate)];
    let f = record(&inputs, |p| {
        family("exponential", p)?.truncate(&1.0.into(), &20.0.into())?.ln_pdf(&x.into())
    });
    check_exact_gradient("cut exponential", &f, &inputs, &[value, slope]);
}

#[test]
fn an_empty_bin_has_a_gradient_at_rate_zero() {
    for bins in [1, 3, 40] {
        let inputs = [Array::from(vec![0.0; bins])];
        let f = record(&inputs, |p| {
            Ok(family("poisson", p)?.score(&vec![0.0; bins].into())?[1].clone())
        });
        check_exact_gradient("empty bins", &f, &inputs, &[vec![0.0], vec![-1.0; bins]].concat());
    }
}

/// Moving the law and both bounds together moves each quantile by as much.
#[test]
fn a_searched_quantile_has_a_gradient_far_from_the_origin() {
    let inputs = [1e6, 1e6 - 0.01, 1e6 + 0.02].map(scalar);
    let f = record(&inputs, |p| {
        let law = family("normal", &[p[0].clone(), 0.01.into()])?;
        law.truncate(&p[1], &p[2])?.quantile(&0.3.into())
    });
    let slope: f64 = f.with_gradient().evaluate(&inputs)[1..].iter().map(|x| x[0]).sum();
    assert_close("shift", &[slope], &[1.0], 1e-6, 0.0);
}
