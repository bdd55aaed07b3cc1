//! Legends, and finding a place for them clear of the data.

use super::geometry::{Point, Rectangle};
use super::layer::Marker;
use super::mark::{Mark, Pen};
use super::paragraph::Paragraph;
use super::text::SMALL;

const SWATCH: f64 = 16.0;
const GAP: f64 = 5.0;
const ROW: f64 = 12.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub label: String,
    pub swatch: Swatch,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Swatch {
    Line(Pen),
    Dot(Marker, Pen),
    Rug(Pen),
    Patch { fill: Pen, edge: Option<Pen> },
}

/// Entries set out in rows.
#[derive(Default)]
pub struct Legend {
    /// Each with the distance of its row's left middle from the legend's top left corner.
    items: Vec<(Swatch, Paragraph, Point)>,
    pub size: Point,
    zoom: f64,
}

impl Legend {
    /// One entry to a row, `zoom` times the usual size.
    pub fn column(entries: &[Entry], room: f64, zoom: f64) -> Self {
        Self::new(entries, room, zoom, false)
    }

    /// As many entries to a row as fit.
    pub fn rows(entries: &[Entry], room: f64) -> Self {
        Self::new(entries, room, 1.0, true)
    }

    fn new(entries: &[Entry], room: f64, zoom: f64, flowing: bool) -> Self {
        let mut legend = Self { zoom, ..Self::default() };
        let (indent, mut x, mut top) = ((SWATCH + GAP) * zoom, f64::INFINITY, 0.0);
        for entry in entries {
            let label = Paragraph::new(&entry.label, SMALL * zoom, room - indent);
            let (width, height) = (indent + label.width(), ROW * zoom + label.extra_height());
            if !flowing || x + width > room {
                (x, top) = (0.0, legend.size.1);
            }
            legend.items.push((entry.swatch, label, (x, top + height / 2.0)));
            legend.size.1 = legend.size.1.max(top + height);
            legend.size.0 = legend.size.0.max(x + width);
            x += width + 2.0 * GAP;
        }
        legend
    }

    /// The top left corner of a place inside `frame` that no mark touches.
    pub fn free_place(&self, frame: &Rectangle, marks: &[Mark]) -> Option<Point> {
        let inner = frame.grown(-7.0);
        let slack = (inner.width() - self.size.0, inner.height() - self.size.1);
        [
            (1.0, 0.0),
            (0.0, 0.0),
            (1.0, 1.0),
            (0.0, 1.0),
            (0.5, 0.0),
            (0.5, 1.0),
            (1.0, 0.5),
            (0.0, 0.5),
        ]
        .into_iter()
        .filter(|_| slack.0 >= 0.0 && slack.1 >= 0.0)
        .map(|(x, y)| (inner.left + x * slack.0, inner.top + y * slack.1))
        .find(|&corner| {
            let area = Rectangle::new(corner, self.size).grown(2.0);
            !marks.iter().any(|mark| mark.touches(&area))
        })
    }

    pub fn draw(&self, corner: Point, marks: &mut Vec<Mark>) {
        let (width, half) = (SWATCH * self.zoom, 3.5 * self.zoom);
        for (swatch, label, offset) in &self.items {
            let (x, y) = (corner.0 + offset.0, corner.1 + offset.1);
            let middle = x + width / 2.0;
            let limited = |pen: Pen| Pen { width: pen.width.min(2.0 * half), ..pen };
            match *swatch {
                Swatch::Line(pen) => {
                    marks.push(Mark::Stroke(vec![(x, y), (x + width, y)], limited(pen)))
                }
                Swatch::Rug(pen) => {
                    marks.push(Mark::Stroke(vec![(middle, y - half), (middle, y + half)], pen))
                }
                Swatch::Dot(marker, pen) => marks.push(
                    marker.at((middle, y), limited(Pen { width: pen.width.max(3.0), ..pen })),
                ),
                Swatch::Patch { fill, edge } => {
                    let outline = Rectangle::new((x, y - half), (width, 2.0 * half)).outline();
                    marks.push(Mark::Fill(outline.clone(), fill));
                    marks.extend(edge.map(|pen| Mark::Stroke(outline, limited(pen))));
                }
            }
            for line in label.around((x, y), false) {
                let start = (x + width + GAP * self.zoom, line.centre.1);
                marks.push(Mark::Text(line.starting_at(start)));
            }
        }
    }
}
