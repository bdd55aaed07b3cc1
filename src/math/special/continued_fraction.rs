//! Continued fractions by Steed's method (Barnett, Feng, Steed and Goldfarb 1974).

/// Callers keep to regions that need about a hundred terms at most.
const MOST_TERMS: u32 = 500;

/// `first` + a₁/(b₁ + a₂/(b₂ + …)), where `term(m)` is (aₘ, bₘ). NaN if it does not converge.
pub fn continued_fraction(first: f64, term: impl Fn(f64) -> (f64, f64)) -> f64 {
    let (numerator, denominator) = term(1.0);
    let mut inverse = denominator.recip();
    let mut change = numerator * inverse;
    let mut value = first + change;
    for m in 2..=MOST_TERMS {
        if change.abs() <= 0.25 * f64::EPSILON * value.abs() {
            return value;
        }
        let (numerator, denominator) = term(f64::from(m));
        let carried = numerator * inverse;
        inverse = (denominator + carried).recip();
        change *= -carried * inverse;
        value += change;
    }
    f64::NAN
}
