//! What the errors of fits to simulated data say of the widths that they quoted.

use indexmap::IndexMap;

use crate::Result;
use crate::error::invalid;
use crate::math::statistics::Sample;
use crate::math::table::{Column, Table};
use crate::monitor::Monitor;

/// The injections of one parameter.
#[derive(Default)]
pub struct Outcomes {
    /// Each error in units of its quoted width.
    pub pulls: Vec<f64>,
    /// The probability of the least central interval that holds each truth, in increasing order.
    pub levels: Vec<f64>,
    /// How many of those fits had not converged, and how many others gave no result.
    unconverged: usize,
    failed: usize,
}

impl Outcomes {
    pub fn by_name(table: &Table) -> Result<IndexMap<String, Self>> {
        let columns = ["name", "truth", "mean", "sd", "rank"].map(|name| table.column(name).ok());
        use Column::{Numbers, Text};
        let [
            Some(Text(names)),
            Some(Numbers(truth)),
            Some(Numbers(mean)),
            Some(Numbers(sd)),
            Some(Numbers(rank)),
        ] = columns
        else {
            invalid!(
                "a table of injections has the columns `name`, `truth`, `mean`, `sd` and `rank`"
            );
        };
        let is_flagged =
            |i: usize| matches!(table.column("converged"), Ok(Numbers(flags)) if flags[i] == 0.0);
        let has_failed = |i: usize| is_flagged(i) && rank[i].is_nan();
        let mut ranks = (0..rank.len()).filter(|&i| !has_failed(i)).map(|i| rank[i]).peekable();
        if ranks.peek().is_none() || !ranks.all(|rank| (0.0..=1.0 + 1e-9).contains(&rank)) {
            invalid!("a table of injections needs at least one row, and each rank from 0 to 1");
        }
        let mut all = IndexMap::<String, Self>::new();
        for (i, name) in names.iter().enumerate() {
            let own = all.entry(name.clone()).or_default();
            if has_failed(i) {
                own.failed += 1;
                continue;
            }
            own.unconverged += usize::from(is_flagged(i));
            own.pulls.push((mean[i] - truth[i]) / sd[i]);
            own.levels.push((2.0 * rank[i] - 1.0).abs());
        }
        all.retain(|_, own| !own.pulls.is_empty());
        all.values_mut().for_each(|own| own.levels.sort_by(f64::total_cmp));
        Ok(all)
    }

    /// The scatter and the bias, in quoted widths.
    pub fn spread_and_offset(&self) -> [f64; 2] {
        let pulls = Sample::unweighted(&self.pulls);
        [pulls.sd(), pulls.mean()]
    }

    /// Υ and its standard error.
    pub fn upsilon(&self) -> [f64; 2] {
        let squares = Vec::from_iter(self.pulls.iter().map(|pull| pull * pull));
        let (sample, count) = (Sample::unweighted(&squares), squares.len() as f64);
        [sample.mean().sqrt(), 0.5 * sample.sd() / (count * sample.mean()).sqrt()]
    }

    /// Of the Kolmogorov-Smirnov test that the PP curve is the diagonal, with Stephens's correction.
    fn p_value(&self) -> f64 {
        let count = self.levels.len() as f64;
        let gap = |(i, level): (usize, &f64)| {
            (level - i as f64 / count).max((i + 1) as f64 / count - level)
        };
        let x = self.levels.iter().enumerate().map(gap).fold(0.0, f64::max)
            * (count.sqrt() + 0.12 + 0.11 / count.sqrt());
        let terms =
            (1..200).map(|k| -2.0 * (-1_f64).powi(k) * (-2.0 * (f64::from(k) * x).powi(2)).exp());
        if x < 0.1 { 1.0 } else { terms.sum::<f64>().clamp(0.0, 1.0) }
    }
}

/// Warns if a table holds injections that cannot be trusted.
pub fn warn_of_doubts(table: &Table, monitor: &Monitor) -> Result<()> {
    let all = Outcomes::by_name(table)?;
    let most = |count: fn(&Outcomes) -> usize| all.values().map(count).max().unwrap_or(0);
    let (unconverged, failed) = (most(|own| own.unconverged), most(|own| own.failed));
    if unconverged > 0 {
        monitor.warn(&format!(
            "{unconverged} of the {} injections counted here did not converge. Fit with more \
             draws; `t.filter(t.converged == 1)` leaves them out, but may then favour the easy \
             cases.",
            most(|own| own.pulls.len())
        ));
    }
    if failed > 0 {
        monitor.warn(&format!(
            "{failed} injections whose fits failed are left out, which may bias the rest"
        ));
    }
    Ok(())
}

/// A table `name upsilon error spread offset p_value unconverged`.
pub fn measured(table: &Table) -> Result<Table> {
    let all = Outcomes::by_name(table)?;
    let column =
        |value: fn(&Outcomes) -> f64| Column::from(Vec::from_iter(all.values().map(value)));
    Table::new([
        ("name", Vec::from_iter(all.keys().cloned()).into()),
        ("upsilon", column(|own| own.upsilon()[0])),
        ("error", column(|own| own.upsilon()[1])),
        ("spread", column(|own| own.spread_and_offset()[0])),
        ("offset", column(|own| own.spread_and_offset()[1])),
        ("p_value", column(Outcomes::p_value)),
        ("unconverged", column(|own| (own.unconverged + own.failed) as f64)),
    ])
}
