//! The insertion-rank test: a correct sampler's new points rank uniformly among the live ones
//! (Fowlie, Handley and Su 2020, MNRAS 497, 5256), here as a Mann–Whitney sum over batches
//! (Buchner 2023, Statistics Surveys 17, 169).

#[derive(Clone, Copy, Debug, Default)]
pub struct InsertionTest {
    excess: f64,
    variance: f64,
}

impl InsertionTest {
    /// Exceeded by chance in seven runs of a million.
    const ALARM: f64 = 4.5;

    /// Ranks a batch among the `survivors`, which are in rising order. A tie counts as half.
    pub fn observe(&mut self, survivors: &[f64], newcomers: impl Iterator<Item = f64>) {
        let old = survivors.len() as f64;
        let mut new = 0.0;
        for value in newcomers {
            let below = survivors.partition_point(|&other| other < value);
            let is_tied = survivors.get(below) == Some(&value);
            let not_above =
                if is_tied { survivors.partition_point(|&other| other <= value) } else { below };
            self.excess += 0.5 * ((below + not_above) as f64 - old);
            new += 1.0;
        }
        self.variance += old * new * (old + new + 1.0) / 12.0;
    }

    pub fn absorb(&mut self, other: Self) {
        self.excess += other.excess;
        self.variance += other.variance;
    }

    pub fn doubt(&self) -> Option<String> {
        let score = self.excess / self.variance.sqrt();
        let side = if score > 0.0 { "high" } else { "low" };
        (score.abs() > Self::ALARM).then(|| {
            format!(
                "New points ranked too {side} among the live points, by {:.1} standard deviations, \
                 so the evidence may be biased. Check that the likelihood always gives the same \
                 value at the same point, and try more live points.",
                score.abs()
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::random::{stream, uniform};

    fn test_of(distort: fn(f64) -> f64, round: fn(f64) -> f64) -> InsertionTest {
        let mut rng = stream(1, 0);
        let mut test = InsertionTest::default();
        for _ in 0..100 {
            let mut survivors: Vec<f64> = (0..400).map(|_| round(uniform(&mut rng))).collect();
            survivors.sort_by(f64::total_cmp);
            test.observe(&survivors, (0..100).map(|_| round(distort(uniform(&mut rng)))));
        }
        test
    }

    #[test]
    fn fair_ranks_pass_with_or_without_ties() {
        assert_eq!(test_of(|u| u, |u| u).doubt(), None);
        assert_eq!(test_of(|u| u, |u| (3.0 * u).floor()).doubt(), None);
    }

    #[test]
    fn a_sampler_that_misses_the_outer_tenth_fails() {
        assert!(test_of(|u| 0.1 + 0.9 * u, |u| u).doubt().unwrap().contains("too high"));
    }
}
