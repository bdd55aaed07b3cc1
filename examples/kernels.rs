//! Writes a model in Rust, with no script at all, and finds its best fit and its evidence.

use std::sync::Arc;

use anyhow::{Result, ensure};
use priori::distribution::families::named;
use priori::graph::Value;
use priori::inference::optimize::{MaximizeOptions, maximize};
use priori::inference::{Method, SampleOptions, sample};
use priori::model::{Builder, Model, ParameterOptions};
use priori::monitor::Monitor;

fn main() -> Result<()> {
    let model = Model::new(Arc::new(|m: &Builder| {
        let prior = named("exponential", vec![1.0.into()])?;
        let rate = m.parameter("rate", prior, ParameterOptions::default())?;
        let expected = Value::map(&[&rate], |rate| 3.0 * rate[0])?;
        m.observe("count", named("poisson", vec![expected])?, Some(vec![4.0].into()))
    }))?;
    let monitor = Monitor::default();
    println!("{}", maximize(&model, &MaximizeOptions::default(), &monitor)?);

    let options = SampleOptions { method: Some(Method::Nested), ..SampleOptions::default() };
    let fit = sample(&model, &options, &monitor).map_err(priori::Error::from)?;
    println!("{fit}");
    let (evidence, exact) = (fit.evidence()?, (3.0_f64.powi(4) / 4.0_f64.powi(5)).ln());
    ensure!((evidence.ln - exact).abs() < 4.0 * evidence.error);
    Ok(())
}
