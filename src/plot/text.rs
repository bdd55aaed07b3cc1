//! Single lines of text, measured in the font that draws them.

use std::sync::LazyLock;

use ttf_parser::Face;

use super::color::Color;
use super::geometry::{Point, Rectangle};

/// Font sizes in points.
pub const SMALL: f64 = 8.0;
pub const NORMAL: f64 = 9.0;
pub const LARGE: f64 = 11.0;
const SMALLEST: f64 = 6.0;

/// The height of a line, in font sizes.
pub const LINE: f64 = 1.2;

static FACE: LazyLock<Face> =
    LazyLock::new(|| Face::parse(dejavu::sans::regular(), 0).expect("the built-in font is valid"));

#[derive(Clone, Debug)]
pub struct Text {
    pub content: String,
    pub size: f64,
    pub centre: Point,
    /// Reads from the bottom of the page to the top.
    pub turned: bool,
    pub color: Color,
}

impl Text {
    /// Control characters, which XML forbids, become spaces, and spaces collapse as they do in SVG.
    pub fn new(content: &str, size: f64) -> Self {
        let blank = |c: char| c == ' ' || c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
        let words: Vec<&str> = content.split(blank).filter(|word| !word.is_empty()).collect();
        Self {
            content: words.join(" "),
            size,
            centre: (0.0, 0.0),
            turned: false,
            color: Color::BLACK,
        }
    }

    /// Shrinks the text to fit `room`, and cuts it short rather than make it illegible.
    pub fn fitted(mut self, room: f64) -> Self {
        let needed = self.size * room / self.width();
        self.size = needed.max(SMALLEST).min(self.size);
        if needed < self.size {
            let mut left = room / self.size - advance('…');
            let fits = |&character: &char| {
                left -= advance(character);
                left >= 0.0
            };
            self.content = self.content.chars().take_while(fits).chain(['…']).collect();
        }
        self
    }

    pub fn at(self, centre: Point) -> Self {
        Self { centre, ..self }
    }

    pub fn starting_at(self, (x, y): Point) -> Self {
        Self { centre: (x + self.width() / 2.0, y), ..self }
    }

    pub fn width(&self) -> f64 {
        width(&self.content, self.size)
    }

    pub fn bounds(&self) -> Rectangle {
        let (x, y) =
            if self.turned { (self.size, self.width()) } else { (self.width(), self.size) };
        Rectangle::new((self.centre.0 - x / 2.0, self.centre.1 - y / 2.0), (x, y))
    }
}

fn advance(character: char) -> f64 {
    let units = FACE.glyph_index(character).and_then(|glyph| FACE.glyph_hor_advance(glyph));
    // A viewer takes a missing character from another font, where it may be a full square.
    units.map_or(1.0, |units| f64::from(units) / f64::from(FACE.units_per_em()))
}

pub fn width(content: &str, size: f64) -> f64 {
    size * content.chars().map(advance).sum::<f64>()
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
    fn long_text_is_shrunk_and_then_cut() {
        let shrunk = Text::new("0123456789", 10.0).fitted(50.0);
        assert!(shrunk.content.ends_with('9') && (shrunk.width() - 50.0).abs() < 1e-9);
        let cut = Text::new("0123456789", 10.0).fitted(20.0);
        assert!(cut.content == "012…" && cut.width() <= 20.0);
    }

    #[test]
    fn numbers_are_typeset() {
        assert_eq!(typeset("-1.5e-21"), "−1.5×10⁻²¹");
    }
}
