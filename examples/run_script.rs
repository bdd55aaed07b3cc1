//! Runs a script, and reads its results from Rust.

use anyhow::{Context, Result, ensure};
use priori::script::{Session, Settings};

fn main() -> Result<()> {
    let mut session = Session::new(Settings { seed: Some(1), ..Settings::default() });
    let script = r#"
        let coin = model(|m| m.observe("heads", binomial(20, m.param("p", beta(1, 1))), 14));
        let fit = coin.sample();
        fit"#;
    let fit = session.eval("coin", script)?.fit().context("the script gives no draws")?;
    println!("{fit}");

    // What a script defined is still there for the next.
    let mean = session.eval("mean", "fit.p.mean()")?.number().context("it is not a number")?;
    println!("{}", session.eval("interval", "fit.p.interval(0.9)")?.json()?);
    ensure!((mean - 15.0 / 22.0).abs() < 4.0 * fit.draws.rows()[0].mcse);
    Ok(())
}
