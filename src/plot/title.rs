//! Titles that state an estimate: a name, a value, and two errors one above the other.

use super::color::Color;
use super::geometry::Rectangle;
use super::mark::Mark;
use super::paragraph::Paragraph;
use super::text::{self, NORMAL, Text, power_of_ten, typeset};
use crate::math::rounding::{Rounding, significant, without_trailing_zeros};
use crate::math::statistics::Sample;

/// The size of the errors relative to the value.
const SCRIPT: f64 = 0.75;
/// Heights in font sizes.
const VALUE_LINE: f64 = 1.9;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Estimate {
    name: String,
    value: String,
    up: String,
    down: String,
    factor: String,
    color: Color,
}

/// The lower end, the median and the upper end of the central interval that holds `probability`.
/// Titles and tables both use this, so that they agree in every digit.
pub fn central(values: &[f64], weights: Option<&[f64]>, probability: f64) -> [f64; 3] {
    let found = Sample { values, weights }.quantiles(&[
        0.5 - probability / 2.0,
        0.5,
        0.5 + probability / 2.0,
    ]);
    [found[0], found[1], found[2]]
}

impl Estimate {
    pub fn new(name: &str, low: f64, middle: f64, high: f64) -> Self {
        Self::with_errors(name, middle, (middle - low).min(f64::MAX), (high - middle).min(f64::MAX))
    }

    fn with_errors(name: &str, middle: f64, down: f64, up: f64) -> Self {
        let name = format!("{name} =");
        let larger = up.max(down);
        if larger == 0.0 {
            let value = typeset(&without_trailing_zeros(significant(middle, 15)));
            return Self { name, value, ..Self::default() };
        }
        // The smaller error sets the digits, unless it is negligible beside the other.
        let rounding = Rounding::new(
            middle,
            if up.min(down) > larger / 100.0 { up.min(down) } else { larger },
        );
        Self {
            name,
            value: typeset(&rounding.mantissa(middle)),
            up: format!("+{}", rounding.mantissa(up)),
            down: format!("−{}", rounding.mantissa(down)),
            factor: match rounding.exponent {
                0 => String::new(),
                exponent => format!("×{}", power_of_ten(exponent)),
            },
            color: Color::BLACK,
        }
    }

    /// For a quantity that takes only integer values, whose quantiles are exact.
    pub fn whole(name: &str, low: f64, middle: f64, high: f64) -> Self {
        let (up, down) = (format!("+{}", high - middle), format!("−{}", middle - low));
        Self {
            name: format!("{name} ="),
            value: typeset(&(middle + 0.0).to_string()),
            up,
            down,
            ..Self::default()
        }
    }

    pub fn colored(self, color: Color) -> Self {
        Self { color, ..self }
    }

    /// The widths of the name, value, errors and factor at unit font size, with the gaps after
    /// them.
    fn widths(&self) -> [f64; 4] {
        let width = |part| text::width(part, 1.0);
        let errors = SCRIPT * width(&self.up).max(width(&self.down));
        [width(&self.name) + 0.3, width(&self.value) + 0.1, errors + 0.1, width(&self.factor)]
    }

    /// The font size, and whether the name needs a line of its own.
    fn fit(&self, room: f64) -> (f64, bool) {
        let (widths, room) = (self.widths(), room - 3.0);
        match room / widths.iter().sum::<f64>() {
            size if size >= 0.87 * NORMAL => (size.min(NORMAL), false),
            _ => ((room / widths[1..].iter().sum::<f64>()).min(NORMAL), true),
        }
    }

    pub fn height(&self, room: f64) -> f64 {
        let (size, broken) = self.fit(room);
        let name = || NORMAL * text::LINE + Paragraph::new(&self.name, NORMAL, room).extra_height();
        size * VALUE_LINE + if broken { name() } else { 0.0 } + 1.0
    }

    /// Draws the title standing on top of `frame`.
    pub fn draw(&self, frame: &Rectangle, marks: &mut Vec<Mark>) {
        let (size, broken) = self.fit(frame.width());
        let [name, value, errors, factor] = self.widths().map(|width| width * size);
        let name = if broken { 0.0 } else { name };
        let x = frame.centre().0 - (name + value + errors + factor) / 2.0 + name;
        let y = frame.top - 1.0 - size * VALUE_LINE / 2.0;
        let name = if broken {
            let name = Paragraph::new(&self.name, NORMAL, frame.width());
            let above = y - (size * VALUE_LINE + NORMAL + name.extra_height()) / 2.0;
            name.around((frame.centre().0, above), false).collect()
        } else {
            vec![Text::new(&self.name, size).starting_at((x - name, y))]
        };
        let numbers = [
            Text::new(&self.value, size).starting_at((x, y)),
            Text::new(&self.up, SCRIPT * size).starting_at((x + value, y - 0.42 * size)),
            Text::new(&self.down, SCRIPT * size).starting_at((x + value, y + 0.42 * size)),
            Text::new(&self.factor, size).starting_at((x + value + errors, y)),
        ];
        marks.extend(
            name.into_iter()
                .chain(numbers)
                .map(|text| Mark::Text(Text { color: self.color, ..text })),
        );
    }
}

/// A formula for a value and its errors below and above, which are finite and not both zero.
pub fn asymmetric(value: f64, below: f64, above: f64) -> String {
    let Estimate { value, up, down, factor, .. } = Estimate::with_errors("", value, below, above);
    match factor.is_empty() {
        true => format!("${value}^{{{up}}}_{{{down}}}$"),
        false => format!("$({value}^{{{up}}}_{{{down}}}){factor}$"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_estimate_is_rounded_by_its_own_errors() {
        let written = |low, middle, high| {
            let Estimate { name, value, up, down, factor, .. } =
                Estimate::new("a", low, middle, high);
            format!("{name} {value} {up} {down} {factor}").trim().to_owned()
        };
        assert_eq!(written(1.27e-12, 1.32e-12, 1.38e-12), "a = 1.320 +0.060 −0.050 ×10⁻¹²");
        assert_eq!(written(3997.1, 4009.2, 4021.3), "a = 4009 +12 −12");
        assert_eq!(written(-2.5, -2.5, -2.5), "a = −2.5");
    }
}
