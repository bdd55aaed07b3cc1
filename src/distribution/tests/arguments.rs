//! Invalid arguments are errors, and extreme ones neither panic nor hang.

use std::f64::consts::PI;

use super::cases::*;
use crate::distribution::Side::{Above, Below};
use crate::distribution::{Distribution, Statistic};
use crate::graph::Value;
use crate::graph::tests::harness::*;
use crate::math::{Array, Shape, random};

#[test]
fn extreme_arguments_are_refused_or_answered() {
    for_all(FAMILIES, |&(name, whole, rest)| {
        let usual = [whole, rest].concat();
        for side in 0..usual.len() {
            for odd in [NAN, INF, -INF, 0.0, -1.0, 0.5, 1e-300, 1e300, -1e300] {
                let mut args = usual.clone();
                args[side] = odd;
                let law = match family(name, &values(&args)) {
                    Ok(law) => law,
                    Err(error) => {
                        assert!(error.is_domain() && error.to_string().contains(name), "{error}");
                        continue;
                    }
                };
                assert!(odd.is_finite() || (name, side, odd) == ("power_law", 2, INF), "{law}");
                let draw = law.draw(&mut random::stream(1, 0)).unwrap().number().unwrap();
                let answers = [
                    draw,
                    quantile(&law, 0.3, Below),
                    ln_pdf(&law, 1.0),
                    ln_mass(&law, 1.0, Above),
                ];
                assert!(
                    odd.abs() == 1e300 || odd == 1e-300 || !answers.iter().any(|x| x.is_nan()),
                    "{law}: {answers:?}"
                );
                // These may fail to converge, which is an error.
                let _ = [Statistic::Sd, Statistic::Mode].map(|which| law.statistic(which));
            }
        }
    });
}

#[test]
fn a_traced_argument_is_refused_where_a_known_one_is() {
    for_all(all().into_iter().filter(|case| !case.args.is_empty()), |case| {
        let inputs = Vec::from_iter(case.args.iter().map(|&x| scalar(x)));
        let f = record(&inputs, |p| {
            (case.make)(p)?;
            let conditions = p[0].trace().unwrap().take_requirements();
            let conditions = Vec::from_iter(conditions.iter().map(|(holds, _)| holds));
            Value::compute(&conditions, |graph, holds| graph.vector(holds).all())
        });
        let mut cases = Vec::new();
        for side in 0..inputs.len() {
            for odd in [-50.0, -1.0, 0.0, 0.5, 1.0, 50.0] {
                let mut args = case.args.clone();
                args[side] = odd;
                let valid = (case.make)(&values(&args)).is_ok();
                cases.push((args.into_iter().map(scalar).collect(), vec![f64::from(valid)]));
            }
        }
        check_points(&case.known().to_string(), &f, &cases, [0.0, 0.0]);
    });
}

#[test]
fn invalid_constructions_are_errors() {
    let vector = |x: &[f64]| Value::from(x.to_vec());
    let matrix = |x: [f64; 4]| Value::from(Array::new(Shape::Matrix(2, 2), x.to_vec()));
    let (normal, poisson) = (named("normal", &[0.0, 1.0]), named("poisson", &[1.0]));
    let cut = |law: &Distribution, low: f64, high: f64| law.truncate(&low.into(), &high.into());
    let mix = |weights: &[f64], other: &Distribution| {
        Distribution::mixture(values(weights), &[normal.clone(), other.clone()])
    };
    let results = [
        family("normal", &values(&[0.0])),
        family("normal", &[vector(&[0.0, 1.0]), vector(&[1.0; 3])]),
        family("normal", &[0.0.into(), vector(&[1.0, -1.0])]),
        family("uniform", &values(&[1.0, 1.0])),
        family("binomial", &values(&[2.5, 0.5])),
        family("power_law", &values(&[-1.0, 0.0, 1.0])),
        cut(&normal, 1.0, 1.0),
        cut(&normal, 2.0, 1.0),
        cut(&normal, NAN, 1.0),
        cut(&normal, INF, INF),
        cut(&poisson, 0.2, 0.8),
        cut(&named("exponential", &[1.0]), -2.0, -1.0),
        cut(&named("poisson", &[0.0]), 1.0, 5.0),
        cut(&named("von_mises", &[0.0, 1.0]), 0.0, 7.0),
        cut(&named("von_mises", &[0.0, 1.0]), 0.0, INF),
        mix(&[0.5, 0.6], &normal),
        mix(&[1.5, -0.5], &normal),
        mix(&[1.0], &normal),
        mix(&[0.5, 0.5], &poisson),
        mix(&[0.5, 0.5], &named("flat", &[])),
        mix(&[0.5, 0.5], &named("von_mises", &[0.0, 1.0])),
        Distribution::tabulated(&[0.0], &[1.0]),
        Distribution::tabulated(&[0.0, 0.0], &[1.0, 1.0]),
        Distribution::tabulated(&[0.0, 1.0], &[0.0, 0.0]),
        Distribution::tabulated(&[0.0, 1.0], &[2.0, -1.0]),
        Distribution::categorical(&vector(&[])),
        Distribution::categorical(&1.0.into()),
        Distribution::categorical(&vector(&[0.5, NAN])),
        Distribution::mvnormal(&0.0.into(), &matrix([1.0, 2.0, 2.0, 1.0])),
        Distribution::mvnormal(&0.0.into(), &matrix([1.0, 0.5, 0.0, 1.0])),
        Distribution::mvnormal(&vector(&[0.0; 3]), &matrix([1.0, 0.0, 0.0, 1.0])),
        Distribution::dirichlet(&vector(&[1.0])),
        Distribution::dirichlet(&vector(&[1.0, 0.0])),
        Distribution::multinomial(&2.5.into(), &vector(&[0.5, 0.5])),
        Distribution::multinomial(&2.0.into(), &vector(&[])),
        Distribution::lkj(1, &1.0.into()),
        Distribution::lkj(3, &0.0.into()),
        normal.iid(usize::MAX),
    ];
    for (i, result) in results.iter().enumerate() {
        assert!(result.is_err(), "construction {i} was accepted");
    }
    assert!(normal.quantile(&1.5.into()).is_err() && normal.interval(&NAN.into()).is_err());
    assert!(normal.iid(3).unwrap().ln_pdf(&vector(&[0.0; 2])).is_err());
}

#[test]
fn a_flat_prior_has_a_density_and_nothing_else() {
    let flat = named("flat", &[]).truncate(&0.0.into(), &INF.into()).unwrap();
    assert_eq!([ln_pdf(&flat, 5.0), ln_pdf(&flat, -5.0)], [0.0, -INF]);
    assert!(flat.draw(&mut random::stream(1, 0)).is_err() && flat.quantile(&0.5.into()).is_err());
}

#[test]
fn a_cut_angle_keeps_its_period() {
    let whole = named("von_mises", &[3.0, 2.0]);
    let cut = whole.truncate(&(-PI).into(), &PI.into()).unwrap();
    assert_close("seam", &[ln_pdf(&cut, -3.0)], &[ln_pdf(&whole, -3.0)], 1e-11, 0.0);
}
