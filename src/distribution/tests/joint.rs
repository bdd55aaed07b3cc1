//! Laws of vectors and matrices.

use std::f64::consts::{PI, TAU};

use super::cases::*;
use crate::Result;
use crate::distribution::Side::Below;
use crate::distribution::{Distribution, Statistic};
use crate::graph::Value;
use crate::graph::tests::harness::*;
use crate::math::statistics::Sample;
use crate::math::{Array, Shape, random};

fn square(entries: &[f64]) -> Array {
    Array::new(Shape::Matrix(entries.len().isqrt(), entries.len().isqrt()), entries.to_vec())
}

type Maker = fn(&[Value]) -> Result<Distribution>;

fn mvnormal(p: &[Value]) -> Result<Distribution> {
    Distribution::mvnormal(
        &p[0],
        &Value::compute(&[&p[1]], |_, a| 0.5 * (a[0] + a[0].transpose()))?,
    )
}

fn joint_cases() -> Vec<(Maker, Vec<Array>)> {
    let covariance = square(&[2.0, 0.6, -0.3, 0.6, 1.0, 0.2, -0.3, 0.2, 0.5]);
    let kernel = Vec::from_iter((0..400_i32).map(|at| 0.7f64.powi((at / 20 - at % 20).abs())));
    let mean = Array::from(vec![1.0, -2.0, 0.5]);
    let multinomial: Maker = |p| {
        Distribution::multinomial(&9.0.into(), &Value::compute(&[&p[0]], |_, w| w[0] / w[0].sum())?)
    };
    let mixture: Maker = |p| {
        let other = mvnormal(&[0.0.into(), p[1].clone()])?;
        Distribution::mixture(values(&[0.3, 0.7]), &[mvnormal(p)?, other])
    };
    vec![
        (mvnormal, vec![mean.clone(), covariance.clone()]),
        (mvnormal, vec![scalar(0.5), square(&kernel)]),
        (mvnormal, vec![scalar(0.5), square(&[2.0])]),
        (mixture, vec![mean, covariance]),
        (|p| Distribution::dirichlet(&p[0]), vec![vec![2.0, 1.5, 4.0].into()]),
        (multinomial, vec![vec![2.0, 3.0, 5.0].into()]),
        (|p| Distribution::lkj(2, &p[0]), vec![scalar(1.5)]),
        (|p| Distribution::lkj(4, &p[0]), vec![scalar(2.5)]),
    ]
}

fn known((make, args): &(Maker, Vec<Array>)) -> Distribution {
    make(&Vec::from_iter(args.iter().cloned().map(Value::from))).unwrap()
}

fn numbers(result: Result<Value>) -> Array {
    result.unwrap().known().unwrap()
}

#[test]
fn densities_match_their_formulas() {
    let laws = Vec::from_iter(joint_cases().iter().map(known));
    let check = |law: &Distribution, x: Array, density: f64| {
        assert_close(
            &law.to_string(),
            &numbers(law.ln_pdf(&x.into())),
            &[density.ln()],
            1e-12,
            1.0,
        );
    };
    let pair = mvnormal(&[vec![1.0, 2.0].into(), square(&[4.0, 1.0, 1.0, 1.0]).into()]).unwrap();
    // The determinant is 3, and the offset (1, −1) has a squared distance of 7/3.
    check(&pair, vec![2.0, 1.0].into(), (-7.0 / 6.0_f64).exp() / (TAU * 3f64.sqrt()));
    let dirichlet = Distribution::dirichlet(&vec![2.0, 1.0, 4.0].into()).unwrap();
    check(&dirichlet, vec![0.2, 0.3, 0.5].into(), 120.0 * 0.2 * 0.125);
    check(&dirichlet, vec![0.2, 0.3, 0.6].into(), 0.0);
    check(&laws[5], vec![2.0, 0.0, 7.0].into(), 36.0 * 0.04 / 128.0);
    check(&laws[5], vec![2.0, 1.0, 7.0].into(), 0.0);
    check(&laws[6], square(&[1.0, 0.6, 0.6, 1.0]), 0.8 * 2.0 / PI);
    check(&laws[6], square(&[1.0, 1.2, 1.2, 1.0]), 0.0);
    // The 3 × 3 correlation matrices have a volume of π²/2.
    let uniform = Distribution::lkj(3, &1.0.into()).unwrap();
    check(&uniform, square(&[1.0, 0.2, 0.1, 0.2, 1.0, 0.4, 0.1, 0.4, 1.0]), 2.0 / (PI * PI));
}

#[test]
fn draws_match_marginals_moments_and_entropy() {
    const DRAWS: usize = 2000;
    for_all(joint_cases().iter().map(known).zip(0..), |(law, index)| {
        let mut rng = random::stream(7, index);
        let draws = Vec::from_iter((0..DRAWS).map(|_| numbers(law.draw(&mut rng))));
        // Five standard errors, in each of some hundred comparisons.
        let check = |what: &str, expected: f64, f: &dyn Fn(&Array) -> f64| {
            let terms = Vec::from_iter(draws.iter().map(f));
            let sample = Sample::unweighted(&terms);
            let limit = 5.0 * sample.sd() / (DRAWS as f64).sqrt() + 1e-12;
            assert!((sample.mean() - expected).abs() <= limit, "{what} of {law} is not {expected}");
        };
        let [mean, sd] =
            [Statistic::Mean, Statistic::Sd].map(|which| numbers(law.statistic(which)));
        let cut = law.quantile(&0.3.into()).unwrap();
        let mass = numbers(law.marginals().unwrap().ln_mass(&cut, Below));
        let cut = cut.known().unwrap();
        for i in 0..mean.len() {
            check("mean", mean[i], &|x| x[i]);
            check("variance", sd[i] * sd[i], &|x| (x[i] - mean[i]).powi(2));
            check("marginal", mass[i].exp(), &|x| f64::from(x[i] <= cut[i]));
        }
        let ln_pdf = |x: &Array| numbers(law.ln_pdf(&x.clone().into()))[0];
        if law.name() != "mixture" {
            check("entropy", numbers(law.statistic(Statistic::Entropy))[0], &|x| -ln_pdf(x));
            let top = ln_pdf(&numbers(law.statistic(Statistic::Mode)));
            assert!(draws.iter().all(|x| ln_pdf(x) <= top + 1e-12), "mode of {law}");
        }
        if law.name() != "lkj" && mean.len() <= 3 {
            let corner = numbers(law.quantile(&0.8.into()));
            let cdf = numbers(law.ln_mass(&corner.clone().into(), Below))[0].exp();
            check("cdf", cdf, &|x| f64::from(x.iter().zip(&*corner).all(|(x, limit)| x <= limit)));
        }
    });
}

#[test]
fn traced_densities_and_their_gradients() {
    for_all(joint_cases(), |case| {
        let (single, (make, args)) = (known(&case), case);
        for rows in [None, Some(1), Some(3), Some(25)] {
            if rows.is_some() && single.name() == "lkj" {
                continue;
            }
            let copies = |law: Distribution| rows.map_or(Ok(law.clone()), |rows| law.iid(rows));
            let law = copies(single.clone()).unwrap();
            let uniform = spread(Shape::Vector(law.cube_len()), [0.1, 0.9], 3);
            let x = law.transform(&uniform.clone().into()).unwrap();
            let events = x.known().unwrap();
            let each = |x| numbers(single.ln_pdf(&Value::from_slice(single.shape(), x)))[0];
            let expected = Vec::from_iter(events.chunks(single.shape().size()).map(each));
            let what = law.to_string();
            let f = record(&args, |p| make(p)?.ln_pdf(&x));
            check_values(&what, &f, &args, &expected);
            check_gradient(&what, &f, &args);

            // Through the transform, so that the event moves but stays in its space.
            let inputs = [&args[..], &[uniform]].concat();
            let f = record(&inputs, |p| {
                let law = copies(make(p)?)?;
                Ok(law.score(&law.transform(&p[p.len() - 1])?)?[1].clone())
            });
            if rows != Some(25) {
                check_values(&what, &f, &inputs, &[expected.iter().sum()]);
                check_gradient(&what, &f, &inputs);
            }
        }
    });
}

#[test]
fn an_orthant_of_two_correlated_normals() {
    let law = mvnormal(&[0.0.into(), square(&[1.0, 0.5, 0.5, 1.0]).into()]).unwrap();
    let found = numbers(law.ln_mass(&vec![0.0, 0.0].into(), Below))[0].exp();
    // Sheppard's 1/4 + asin(ρ) / 2π, to five times the estimate's standard error.
    assert_close("orthant", &[found], &[1.0 / 3.0], 5e-4, 0.0);
}

#[test]
fn no_events_have_no_density() {
    for law in joint_cases().iter().map(known).filter(|law| law.name() != "lkj") {
        let none = law.iid(0).unwrap().draw(&mut random::stream(1, 0)).unwrap();
        assert_eq!(law.score(&none).unwrap().map(|x| x.number().unwrap()), [1.0, 0.0], "{law}");
    }
}
