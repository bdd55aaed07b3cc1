//! The distributions under test, and plain-number views of them.

use std::f64::consts::PI;

use crate::Result;
use crate::distribution::{Distribution, Kind, Side, Statistic, families};
use crate::graph::Value;
use crate::graph::tests::harness::INF;

type Maker = Box<dyn Fn(&[Value]) -> Result<Distribution>>;

/// A distribution as a function of the arguments that can vary smoothly.
pub struct Case {
    pub args: Vec<f64>,
    pub make: Maker,
}

impl Case {
    pub fn known(&self) -> Distribution {
        (self.make)(&values(&self.args)).unwrap()
    }
}

pub fn values(numbers: &[f64]) -> Vec<Value> {
    numbers.iter().map(|&x| x.into()).collect()
}

pub fn family(name: &str, args: &[Value]) -> Result<Distribution> {
    let law = families::all().into_iter().find(|law| law.name() == name).unwrap();
    Distribution::new(law, args.to_vec())
}

pub fn named(name: &str, args: &[f64]) -> Distribution {
    family(name, &values(args)).unwrap()
}

pub fn ln_pdf(law: &Distribution, x: f64) -> f64 {
    law.ln_pdf(&x.into()).unwrap().number().unwrap()
}

pub fn ln_mass(law: &Distribution, x: f64, side: Side) -> f64 {
    law.ln_mass(&x.into(), side).unwrap().number().unwrap()
}

pub fn quantile(law: &Distribution, mass: f64, side: Side) -> f64 {
    law.tail_quantile(&mass.into(), side).unwrap().number().unwrap()
}

pub fn statistic(law: &Distribution, which: Statistic) -> f64 {
    law.statistic(which).unwrap().number().unwrap()
}

pub fn is_discrete(law: &Distribution) -> bool {
    law.kind() == Kind::Discrete
}

/// A name, the arguments that are whole numbers, and the rest.
pub const FAMILIES: &[(&str, &[f64], &[f64])] = &[
    ("normal", &[], &[0.7, 1.3]),
    ("student_t", &[], &[4.5, -0.4, 1.2]),
    ("student_t", &[], &[0.8, 0.2, 0.7]),
    ("cauchy", &[], &[0.3, 0.8]),
    ("breit_wigner", &[], &[9.1, 2.5]),
    ("laplace", &[], &[-0.6, 1.4]),
    ("logistic", &[], &[0.5, 0.6]),
    ("split_normal", &[], &[1.0, 0.5, 1.5]),
    ("crystal_ball", &[], &[0.4, 1.1, 0.9, 5.5]),
    ("half_normal", &[], &[1.7]),
    ("half_cauchy", &[], &[2.5]),
    ("lognormal", &[], &[0.3, 0.6]),
    ("exponential", &[], &[0.7]),
    ("gamma", &[], &[3.2, 1.5]),
    ("gamma", &[], &[1.0, 0.5]),
    ("gamma", &[], &[0.6, 0.2]),
    ("chi_squared", &[], &[5.0]),
    ("inverse_gamma", &[], &[4.5, 3.0]),
    ("weibull", &[], &[1.8, 2.0]),
    ("weibull", &[], &[0.7, 3.0]),
    ("rayleigh", &[], &[1.2]),
    ("uniform", &[], &[-1.0, 2.5]),
    ("log_uniform", &[], &[0.5, 20.0]),
    ("power_law", &[], &[-2.35, 1.0, 30.0]),
    ("power_law", &[], &[-1.0, 1.0, 30.0]),
    ("power_law", &[], &[1.5, 0.5, 3.0]),
    ("beta", &[], &[2.5, 4.0]),
    ("beta", &[], &[0.7, 1.0]),
    ("sine", &[], &[]),
    ("cosine", &[], &[]),
    ("von_mises", &[], &[0.8, 2.5]),
    ("poisson", &[], &[0.8]),
    ("poisson", &[], &[45.5]),
    ("binomial", &[14.0], &[0.35]),
    ("bernoulli", &[], &[0.35]),
    ("negative_binomial", &[], &[6.0, 2.5]),
    ("negative_binomial", &[], &[1.5, 7.0]),
    ("discrete_uniform", &[-2.0, 6.0], &[]),
];

fn case(args: &[f64], make: impl Fn(&[Value]) -> Result<Distribution> + 'static) -> Case {
    Case { args: args.to_vec(), make: Box::new(make) }
}

/// The last two arguments are the bounds.
fn cut(name: &'static str, args: &[f64]) -> Case {
    case(args, move |p| family(name, &p[..p.len() - 2])?.truncate(&p[p.len() - 2], &p[p.len() - 1]))
}

fn cut_at(name: &'static str, args: &[f64], low: f64, high: f64) -> Case {
    case(args, move |p| family(name, p)?.truncate(&low.into(), &high.into()))
}

fn either(weight: &Value, parts: [Distribution; 2]) -> Result<Distribution> {
    Distribution::mixture(vec![weight.clone(), Value::map(&[weight], |w| 1.0 - w[0])?], &parts)
}

fn table() -> Result<Distribution> {
    Distribution::tabulated(&[-2.0, -1.0, 0.0, 0.5, 2.0, 3.0], &[0.0, 0.0, 3.0, 1.0, 1.0, 0.5])
}

pub fn all() -> Vec<Case> {
    let plain = FAMILIES.iter().map(|&(name, whole, args)| {
        case(args, move |p| family(name, &[&values(whole), p].concat()))
    });
    let built = [
        case(&[-4.5, 2.0], |p| family("power_law", &[p[0].clone(), p[1].clone(), INF.into()])),
        case(&[0.5, 2.0], |p| family("power_law", &[p[0].clone(), 0.0.into(), p[1].clone()])),
        cut("exponential", &[0.4, 1.0, 20.0]),
        cut("normal", &[0.2, 1.1, -1.0, 2.0]),
        cut("normal", &[0.0, 1.0, 9.0, 11.0]),
        cut("normal", &[0.0, 1.0, -21.0, -20.0]),
        cut("student_t", &[3.0, 0.5, 1.0, -2.0, 4.0]),
        cut("gamma", &[2.5, 1.0, 0.5, 6.0]),
        cut("beta", &[2.0, 3.0, -1.0, 0.6]),
        cut("von_mises", &[0.3, 1.5, -1.0, 2.0]),
        cut("von_mises", &[2.5, 1.5, -2.0, 3.5]),
        case(&[1.0, 2.0, 0.5], |p| family("normal", &p[..2])?.truncate(&p[2], &INF.into())),
        cut_at("cauchy", &[0.5, 2.0], -INF, 1.0),
        cut_at("von_mises", &[2.8, 3.0], -PI, PI),
        cut_at("poisson", &[3.5], 1.0, INF),
        cut_at("poisson", &[3.5], 19.5, 30.0),
        case(&[0.4], |p| {
            family("binomial", &[12.0.into(), p[0].clone()])?.truncate(&2.0.into(), &7.0.into())
        }),
        case(&[0.1, 1.0], |p| {
            let once = family("logistic", p)?.truncate(&(-1.0).into(), &5.0.into())?;
            once.truncate(&(-3.0).into(), &2.0.into())
        }),
        case(&[0.3, -2.0, 0.5, 1.0, 1.5], |p| {
            either(&p[0], [family("normal", &p[1..3])?, family("normal", &p[3..])?])
        }),
        case(&[0.6, -3.0, -1.0, 3.0, 1.5], |p| {
            either(&p[0], [family("uniform", &p[1..3])?, family("gamma", &p[3..])?])
        }),
        case(&[0.45, 0.2, 0.5, 1.5, 1.0], |p| {
            either(&p[0], [family("lognormal", &p[1..3])?, family("laplace", &p[3..])?])?
                .truncate(&(-1.0).into(), &4.0.into())
        }),
        case(&[0.35, 0.5, 4.0, 3.0, 2.0], |p| {
            either(&p[0], [family("von_mises", &p[1..3])?, family("von_mises", &p[3..])?])
        }),
        case(&[0.25, 6.5], |p| {
            either(&p[0], [named("poisson", &[0.0]), family("poisson", &p[1..])?])
        }),
        case(&[], |_| table()),
        case(&[-0.5, 2.5], |p| table()?.truncate(&p[0], &p[1])),
        case(&[0.15, 0.45], |p| {
            let rest = Value::map(&[&p[0], &p[1]], |p| 1.0 - p[0] - p[1])?;
            Distribution::categorical(&Value::concat(&[&p[0], &0.0.into(), &p[1], &rest])?)
        }),
    ];
    plain.chain(built).collect()
}

#[test]
fn every_family_has_a_case() {
    for law in families::all().iter().filter(|law| law.kind() != Kind::Improper) {
        assert!(FAMILIES.iter().any(|(name, ..)| *name == law.name()), "{law:?}");
    }
}
