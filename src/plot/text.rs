//! Single lines of text, measured in the font that draws them.

use super::color::Color;
use super::geometry::{Point, Rectangle};
use super::mark::{Mark, Pen};
use super::tex;
use super::typesetting::{Line, RULE};

/// Font sizes in points.
pub const SMALL: f64 = 8.0;
pub const NORMAL: f64 = 9.0;
pub const LARGE: f64 = 11.0;

/// The height of a line, in font sizes.
pub const LINE: f64 = 1.2;

/// How far the middle of a digit is above the baseline, in font sizes.
const MIDDLE: f64 = 0.36;

#[derive(Clone, Debug)]
pub struct Text {
    /// As near as plain characters come to it.
    pub content: String,
    pub line: Line,
    pub size: f64,
    pub centre: Point,
    /// Reads from the bottom of the page to the top.
    pub turned: bool,
    /// In a font of other widths it should keep its start, and not its centre.
    pub flush_left: bool,
    pub color: Color,
}

impl Text {
    pub fn new(label: &str, size: f64) -> Self {
        Self::of(&tex::read(label), size)
    }

    pub fn of(nodes: &[tex::Node], size: f64) -> Self {
        Self {
            content: tex::spelt(nodes),
            line: Line::new(nodes),
            size,
            centre: (0.0, 0.0),
            turned: false,
            flush_left: false,
            color: Color::BLACK,
        }
    }

    /// The point on the page that lies `along` the baseline and `above` it, in font sizes.
    pub fn place(&self, along: f64, above: f64) -> Point {
        let (along, above) = (along * self.size - self.width() / 2.0, (above - MIDDLE) * self.size);
        let (x, y) = self.centre;
        if self.turned { (x - above, y - along) } else { (x + along, y - above) }
    }

    /// The bars over its roots and means.
    pub fn bars(&self) -> impl Iterator<Item = Mark> {
        self.line.bars.iter().map(|bar| {
            let ends = vec![self.place(bar.start, bar.rise), self.place(bar.end, bar.rise)];
            Mark::Stroke(ends, Pen::solid(self.color, RULE * self.size))
        })
    }

    pub fn at(self, centre: Point) -> Self {
        Self { centre, ..self }
    }

    pub fn starting_at(self, (x, y): Point) -> Self {
        Self { centre: (x + self.width() / 2.0, y), flush_left: true, ..self }
    }

    pub fn width(&self) -> f64 {
        self.line.width * self.size
    }

    pub fn bounds(&self) -> Rectangle {
        let (x, y) =
            if self.turned { (self.size, self.width()) } else { (self.width(), self.size) };
        Rectangle::new((self.centre.0 - x / 2.0, self.centre.1 - y / 2.0), (x, y))
    }
}

pub fn width(label: &str, size: f64) -> f64 {
    size * Line::new(&tex::read(label)).width
}

/// `10⁻²¹` for −21.
pub fn power_of_ten(exponent: i32) -> String {
    const DIGITS: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    let raise = |c: char| c.to_digit(10).map_or('⁻', |digit| DIGITS[digit as usize]);
    "10".chars().chain(exponent.to_string().chars().map(raise)).collect()
}

/// A formatted number as a journal prints it, with a true minus sign and a power of ten.
pub fn typeset(number: &str) -> String {
    match number.split_once('e').and_then(|(front, back)| Some((front, back.parse().ok()?))) {
        Some((mantissa, exponent)) => format!("{}×{}", typeset(mantissa), power_of_ten(exponent)),
        None => number.replace('-', "−"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_typeset() {
        assert_eq!(typeset("-1.5e-21"), "−1.5×10⁻²¹");
    }
}
