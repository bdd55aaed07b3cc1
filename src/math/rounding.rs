//! Writing numbers with no more digits than they deserve.

/// A double holds no more significant digits than this.
const MOST_DIGITS: i32 = 17;

/// The value and its error, both cut at the error's second significant digit.
///
/// Huge and tiny pairs share an exponent, as in `1.320e-12` and `0.050e-12`. An error that is zero
/// or not finite says nothing about precision, and the value gets six digits.
pub fn round_by_error(value: f64, error: f64) -> (String, String) {
    let error = error.abs();
    if error == 0.0 || !error.is_finite() || !value.is_finite() {
        return (without_trailing_zeros(significant(value, 6)), significant(error, 2));
    }
    let rounding = Rounding::new(value, error);
    let write = |number| match rounding.exponent {
        0 => rounding.mantissa(number),
        exponent => format!("{}e{exponent}", rounding.mantissa(number)),
    };
    let lost_in_zeros = leading_place(error, 2) < rounding.exponent - 5;
    let too_fine = leading_place(error, 2) <= rounding.place;
    (write(value), if lost_in_zeros || too_fine { significant(error, 2) } else { write(error) })
}

#[derive(Clone, Copy, PartialEq)]
pub enum Notation {
    /// `(1.320 ± 0.050)e-12`
    Plain,
    /// `$(1.320 \pm 0.050) \times 10^{-12}$`, for a label or a paper.
    Tex,
}

/// A value and its error, rounded by the error, with any power of ten that they share taken out.
pub fn plus_minus(value: f64, error: f64, notation: Notation) -> String {
    let (value, error) = round_by_error(value, error);
    let sign = if notation == Notation::Tex { "\\pm" } else { "±" };
    let write =
        |number: &str| if notation == Notation::Tex { as_tex(number) } else { number.into() };
    let both = match (value.split_once('e'), error.split_once('e')) {
        (Some((value, power)), Some((error, same))) if power == same => {
            write(&format!("({value} {sign} {error})e{power}"))
        }
        _ => format!("{} {sign} {}", write(&value), write(&error)),
    };
    if notation == Notation::Tex { format!("${both}$") } else { both }
}

/// A formatted number as TeX, to stand in a formula.
pub(crate) fn as_tex(number: &str) -> String {
    match number.split_once('e') {
        Some((mantissa, power)) => format!("{mantissa} \\times 10^{{{power}}}"),
        None => number.replace("Inf", "\\infty").replace("NaN", "\\mathrm{NaN}"),
    }
}

/// `value` to `digits` significant digits, in e-notation when huge or tiny.
pub fn significant(value: f64, digits: usize) -> String {
    if value == 0.0 {
        return "0".into();
    }
    if !value.is_finite() {
        return value.to_string().replace("inf", "Inf");
    }
    let digits = digits.clamp(1, MOST_DIGITS as usize) as i32;
    let leading = leading_place(value, digits);
    if leading < -4 || leading >= digits.max(6) {
        return format!("{value:.*e}", digits as usize - 1);
    }
    let place = leading - digits + 1;
    decimal(units(value, place), place)
}

/// How to write a value and its errors so that their digits line up.
pub(crate) struct Rounding {
    /// The power of ten of the last digit kept.
    place: i32,
    /// The power of ten taken out of every number; 0 for plain notation.
    pub exponent: i32,
}

impl Rounding {
    /// Both arguments are finite, and `error` is positive.
    pub fn new(value: f64, error: f64) -> Self {
        let error_place = leading_place(error, 2);
        let leading =
            if value.abs() > error { leading_place(value, MOST_DIGITS) } else { error_place };
        let leading = leading.max(error_place);
        let place = (error_place - 1).max(leading - MOST_DIGITS + 1);
        // A GPS time is large, but its digits all count, so an exponent would not shorten it.
        let is_small = leading < -4 || leading < -1 && error_place < -5;
        let plain = !is_small && (leading < 6 || place < 2);
        Self { place, exponent: if plain { 0 } else { leading } }
    }

    /// The rounded `number` divided by ten to the shared exponent.
    pub fn mantissa(&self, number: f64) -> String {
        decimal(units(number, self.place), self.place - self.exponent)
    }
}

/// `units` × 10^`place` in plain notation, exactly.
pub(crate) fn decimal(units: i128, place: i32) -> String {
    let sign = if units < 0 { "-" } else { "" };
    let shift = place.unsigned_abs() as usize;
    if place >= 0 {
        return if units == 0 { "0".into() } else { format!("{units}{}", "0".repeat(shift)) };
    }
    let digits = format!("{:0>width$}", units.abs(), width = shift + 1);
    let (whole, fraction) = digits.split_at(digits.len() - shift);
    format!("{sign}{whole}.{fraction}")
}

/// Drops the zeros that end a fraction, keeping any exponent.
pub(crate) fn without_trailing_zeros(number: String) -> String {
    let (mantissa, exponent) = number.split_at(number.find('e').unwrap_or(number.len()));
    if !mantissa.contains('.') {
        return number;
    }
    format!("{}{exponent}", mantissa.trim_end_matches('0').trim_end_matches('.'))
}

/// The first `count` digits of a finite number, rounded, and the power of ten of the first.
/// The formatter rounds exactly, where scaling by a power of ten would not, and could overflow.
fn leading_digits(number: f64, count: i32) -> (i128, i32) {
    let text = format!("{number:.*e}", count as usize - 1);
    let (mantissa, exponent) = text.split_once('e').expect("a finite number has an exponent");
    let digits = mantissa.replace('.', "").parse().expect("the digits fit an integer");
    (digits, exponent.parse().expect("an exponent is an integer"))
}

fn leading_place(number: f64, count: i32) -> i32 {
    leading_digits(number, count).1
}

/// The nearest whole number of 10^`place` in `number`.
fn units(number: f64, place: i32) -> i128 {
    let (digits, leading) = leading_digits(number, MOST_DIGITS);
    match leading - place + 1 {
        _ if digits == 0 => 0,
        ..0 => 0,
        0 => digits.signum() * i128::from(digits.abs() >= 5 * 10i128.pow(MOST_DIGITS as u32 - 1)),
        count => {
            let (digits, rounded) = leading_digits(number, count);
            if rounded > leading { digits * 10 } else { digits }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_value_is_rounded_by_its_own_error() {
        for (value, error, expected) in [
            (1.32e-12, 0.05e-12, "1.320e-12 0.050e-12"),
            (4009.3, 12.2, "4009 12"),
            (4009.3, 345.0001, "4010 350"),
            (1126259462.40012, 0.001, "1126259462.4001 0.0010"),
            (0.99996, 0.0996, "1.00 0.10"),
            (-0.0004, 1.0, "0.0 1.0"),
            (-0.07, 1.0, "-0.1 1.0"),
            (0.0, 2e-21, "0.0e-21 2.0e-21"),
            (1.989e30, 2e27, "1.9890e30 0.0020e30"),
            (1.0, 1e-9, "1.0000000000 1.0e-9"),
            (1e308, 1e308, "1.0e308 1.0e308"),
            (1.0, 5e-324, "1.0000000000000000 4.9e-324"),
            (2.5, 0.0, "2.5 0"),
            (1.0 / 3.0, f64::NAN, "0.333333 NaN"),
            (2e-9, f64::INFINITY, "2e-9 Inf"),
            (f64::NEG_INFINITY, 1.0, "-Inf 1.0"),
        ] {
            let (value, error) = round_by_error(value, error);
            assert_eq!(format!("{value} {error}"), expected);
        }
    }

    #[test]
    fn significant_digits_survive_carries_and_extremes() {
        for (value, digits, expected) in [
            (1234.5, 2, "1200"),
            (9.996, 3, "10.0"),
            (-0.00123456, 3, "-0.00123"),
            (1.5e-21, 3, "1.50e-21"),
            (999_999.9, 3, "1.00e6"),
            (1126259462.4, 11, "1126259462.4"),
            (7.7, 0, "8"),
            (-0.0, 3, "0"),
        ] {
            assert_eq!(significant(value, digits), expected);
        }
    }
}
