//! A figure in text, for a terminal that shows no images. Each Braille character is 2 × 4 dots.

use std::fmt::Write;

use super::color::Color;
use super::figure::Figure;
use super::geometry::{Point, Rectangle, dashes, distance, surrounds};
use super::layout::lay_out;
use super::mark::Mark;
use super::text::Text;
use crate::Result;

/// The size in points that a character stands for, which is that of the text on the axes.
const CELL: Point = (5.5, 11.0);

#[derive(Clone, Copy)]
struct Cell {
    dots: u8,
    /// Covers the dots.
    glyph: Option<char>,
    color: Color,
}

const BLANK: Cell = Cell { dots: 0, glyph: None, color: Color::BLACK };

struct Screen {
    cells: Vec<Cell>,
    columns: usize,
    /// Dots to a point.
    zoom: f64,
}

impl Screen {
    fn cell(&mut self, column: f64, row: f64) -> Option<&mut Cell> {
        let inside = (0.0..self.columns as f64).contains(&column) && row >= 0.0;
        self.cells
            .get_mut((row as usize).checked_mul(self.columns)? + column as usize)
            .filter(|_| inside)
    }

    fn dot(&mut self, (x, y): Point, color: Color) {
        const BITS: [[u8; 2]; 4] = [[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]];
        let (x, y) = (x * self.zoom, y * self.zoom);
        if let Some(cell) = self.cell(x / 2.0, y / 4.0) {
            (cell.dots, cell.color) = (cell.dots | BITS[y as usize % 4][x as usize % 2], color);
        }
    }

    fn stroke(&mut self, path: &[Point], color: Color) {
        for pair in path.windows(2) {
            let steps = (distance(pair[0], pair[1]) * self.zoom).ceil().max(1.0);
            (0..=steps as usize).for_each(|i| {
                self.dot(super::geometry::between(pair[0], pair[1], i as f64 / steps), color)
            });
        }
    }

    /// Calls `paint` on each cell whose centre is in `area`, with that centre.
    fn cover(&mut self, area: Rectangle, mut paint: impl FnMut(&mut Cell, Point)) {
        let size = (2.0 / self.zoom, 4.0 / self.zoom);
        for row in (area.top / size.1).round() as usize..(area.bottom / size.1).round() as usize {
            for column in
                (area.left / size.0).round() as usize..(area.right / size.0).round() as usize
            {
                let centre = ((column as f64 + 0.5) * size.0, (row as f64 + 0.5) * size.1);
                self.cell(column as f64, row as f64)
                    .into_iter()
                    .for_each(|cell| paint(cell, centre));
            }
        }
    }

    fn write(&mut self, text: &Text) {
        let (column, row) = (text.centre.0 * self.zoom / 2.0, text.centre.1 * self.zoom / 4.0);
        let half = (text.content.chars().count() as f64 - 1.0) / 2.0;
        for (i, glyph) in text.content.chars().enumerate() {
            let along = i as f64 - half;
            let cell = if text.turned {
                self.cell(column, row + along)
            } else {
                self.cell(column + along, row)
            };
            cell.into_iter()
                .for_each(|cell| *cell = Cell { glyph: Some(glyph), color: text.color, ..BLANK });
        }
    }

    fn draw(&mut self, mark: &Mark) {
        match mark {
            // Minor ticks would only thicken the frame.
            Mark::Stroke(path, pen)
                if pen.color == Color::BLACK && super::geometry::length(path) < 2.5 => {}
            Mark::Stroke(path, pen) if pen.dashed => {
                dashes(path, 6.0, 8.0).iter().for_each(|dash| self.stroke(dash, pen.color))
            }
            Mark::Stroke(path, pen) => self.stroke(path, pen.color),
            Mark::Dot(centre, pen) if pen.width < 2.5 => self.dot(*centre, pen.color),
            Mark::Dot((x, y), pen) => {
                let cell = self.cell(x * self.zoom / 2.0, y * self.zoom / 4.0);
                cell.into_iter().for_each(|cell| {
                    *cell = Cell { glyph: Some('•'), color: pen.color, ..BLANK }
                });
            }
            Mark::Fill(ring, pen) => {
                let corner = |pick: fn(f64, f64) -> f64| {
                    ring.iter()
                        .copied()
                        .reduce(|a, b| (pick(a.0, b.0), pick(a.1, b.1)))
                        .unwrap_or_default()
                };
                // Denser dots for a darker fill, and none for a white one.
                let ink = pen.opacity * darkness(pen.color);
                let dots =
                    [0x01, 0x21, 0x95, 0xff][((ink * 6.0) as usize).min(3)] * u8::from(ink > 0.0);
                self.cover(
                    Rectangle::spanning(corner(f64::min), corner(f64::max)),
                    |cell, centre| {
                        if surrounds(ring, centre) {
                            *cell = Cell { dots, glyph: None, color: pen.color };
                        }
                    },
                );
            }
            Mark::Block(area, color) => {
                let glyph = " ░▒▓█"
                    .chars()
                    .nth((4.9 * (1.0 - darkness(*color))) as usize)
                    .filter(|_| *color != Color::WHITE);
                self.cover(*area, |cell, _| *cell = Cell { glyph, color: *color, dots: 0 });
            }
            Mark::Text(text) => self.write(text),
        }
    }
}

fn darkness(Color(red, green, blue): Color) -> f64 {
    f64::from(2550 - 3 * u16::from(red) - 6 * u16::from(green) - u16::from(blue)) / 2550.0
}

impl Figure {
    /// At most `columns` characters wide. Black is left as the terminal's own colour of text.
    pub fn characters(&self, columns: usize, colour: bool) -> Result<String> {
        let columns = columns.clamp(40, (1.4 * self.size.0 / CELL.0) as usize + 40);
        let width = columns as f64 * CELL.0;
        let page = lay_out(&Self {
            size: (width, 0.85 * width * self.size.1 / self.size.0),
            ..self.clone()
        })?;
        let zoom = 2.0 * columns as f64 / page.size.0;
        let mut screen = Screen {
            cells: vec![BLANK; columns * (page.size.1 * zoom / 4.0).ceil() as usize],
            columns,
            zoom,
        };
        page.marks.iter().for_each(|mark| screen.draw(mark));
        let row = |cells: &[Cell]| {
            let (mut line, mut current) = (String::new(), Color::BLACK);
            for cell in cells {
                let dots = char::from_u32(0x2800 + u32::from(cell.dots)).filter(|_| cell.dots > 0);
                let glyph = cell.glyph.or(dots).unwrap_or(' ');
                if colour && glyph != ' ' && cell.color != current {
                    current = cell.color;
                    let _ = match current {
                        Color::BLACK => write!(line, "\x1b[39m"),
                        Color(red, green, blue) => write!(line, "\x1b[38;2;{red};{green};{blue}m"),
                    };
                }
                line.push(glyph);
            }
            format!("{}{}", line.trim_end(), if current == Color::BLACK { "" } else { "\x1b[39m" })
        };
        Ok(Vec::from_iter(screen.cells.chunks(columns).map(row))
            .join("\n")
            .trim_matches('\n')
            .to_owned())
    }
}
