//! Finding the step that values were rounded to.

/// The largest step of which all gaps between the rising, distinct `values` are multiples.
pub fn step(values: &[f64]) -> Option<f64> {
    // A finer lattice than this is as good as none.
    const MOST_STEPS: f64 = 1e9;
    let (&first, &last) = (values.first()?, values.last()?);
    let mut gaps: Vec<f64> = values.windows(2).map(|pair| pair[1] - pair[0]).collect();
    // Short gaps sharpen the step before it is tried on long ones.
    gaps.sort_unstable_by(f64::total_cmp);
    let smallest = *gaps.first()?;
    // Sixtieths written with three decimals are still a lattice, but a few values fit one by chance.
    let tolerance = if values.len() >= 12 { 0.07 } else { 1e-4 };
    let fitted = |guess: f64| {
        let (mut step, mut length, mut steps) = (guess, 0.0, 0.0);
        for gap in &gaps {
            let count = (gap / step).round();
            if (gap / step - count).abs() > 2.0 * tolerance {
                return None;
            }
            (length, steps) = (length + gap, steps + count);
            step = length / steps;
        }
        let step = (last - first) / steps;
        let near = |x: &f64| ((x - first) / step - ((x - first) / step).round()).abs() <= tolerance;
        (steps < MOST_STEPS && values.iter().all(near)).then_some(step)
    };
    (1..=5).map(|parts| smallest / f64::from(parts)).find_map(fitted)
}
