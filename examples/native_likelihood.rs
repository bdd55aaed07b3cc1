//! Gives scripts a likelihood written in Rust. With its gradient, it runs under NUTS.

use anyhow::{Context, Result, ensure};
use priori::graph::natives::Foreign;
use priori::script::{Session, Settings};

fn main() -> Result<()> {
    let banana = Foreign::new("banana", 2, |point, gradient| {
        let (x, miss) = (point[0], point[1] - 0.5 * point[0].powi(2));
        gradient.copy_from_slice(&[miss * x - x, -miss]);
        -0.5 * (x * x + miss * miss)
    });
    let settings = Settings { seed: Some(1), functions: vec![banana], ..Settings::default() };
    let script =
        r#"model(|m| m.loglike(banana([m.param("x", flat()), m.param("y", flat())]))).sample()"#;
    let fit = Session::new(settings).eval("banana", script)?.fit().context("it gives no draws")?;
    println!("{fit}");
    let y = &fit.draws.rows()[1];
    ensure!(fit.draws.origin().method == "nuts" && (y.mean - 0.5).abs() < 4.0 * y.mcse);
    Ok(())
}
