//! Drawing one axis: its ticks, their numbers and its label.

use super::figure::{Axis, Detail, Ruling};
use super::geometry::{Point, Rectangle};
use super::mark::{Mark, Pen};
use super::paragraph::Paragraph;
use super::scale::Scale;
use super::text::{self, LINE, NORMAL, SMALL, Text};
use super::ticks::{Room, Ticks};

const TICK: f64 = 3.0;
const GAP: f64 = 2.5;
/// A longer label of a tick is wrapped.
const LONGEST: f64 = 150.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Bottom,
    Left,
    Right,
}

/// An axis fitted to the length it has on the page.
pub struct Ruler {
    side: Side,
    room: Room,
    ticks: Ticks,
    /// The label and the ticks' note, together or one below the other.
    caption: Vec<Paragraph>,
    /// How far out the numbers reach; neighbours agree on it so that their captions line up.
    pub numbers_depth: f64,
    /// Ticks point into the frame when another panel is in the way.
    inward: bool,
}

impl Ruler {
    pub fn new(
        side: Side,
        scale: &Scale,
        length: f64,
        axis: &Axis,
        ruling: Ruling,
        tight: bool,
    ) -> Self {
        let overhang = if tight { 0.5 } else { f64::INFINITY };
        let names = axis.ticks.iter().flatten().map(|tick| tick_label(&tick.1).extra_height());
        let (horizontal, height) = (side == Side::Bottom, SMALL + names.fold(0.0, f64::max));
        let mut room = Room { length, horizontal, height, overhang, whole: ruling.whole };
        let label = axis.label.as_deref();
        let mut ticks = match &axis.ticks {
            _ if ruling.detail == Detail::Bare => Ticks::default(),
            Some(named) => Ticks::named(scale, named),
            None => Ticks::new(scale, &room),
        };
        if ruling.detail != Detail::Numbered {
            ticks.major.iter_mut().for_each(|tick| tick.1.clear());
            ticks.note = None;
        }
        // Names that would touch are turned.
        room.horizontal &= ticks.fit(&room) && ticks.widest() <= LONGEST;
        if tight {
            ticks.minor.clear();
        }
        // An offset that was broken over lines could be misread.
        let unbroken = |note: &str| {
            let size = SMALL.min(length / text::width(note, 1.0));
            Paragraph::from(Text::new(note, size))
        };
        let wrapped = |label: &str| Paragraph::new(label, NORMAL, length);
        let caption = match (label, &ticks.note) {
            (Some(label), Some(note)) => match format!("{label} ({note})") {
                both if text::width(&both, NORMAL) <= length => vec![wrapped(&both)],
                _ => vec![wrapped(label), unbroken(&format!("({note})"))],
            },
            (Some(label), None) => vec![wrapped(label)],
            (None, note) => note.as_deref().map(unbroken).into_iter().collect(),
        };
        let numbers_depth = match ticks.widest() {
            0.0 if tight || ticks.major.is_empty() => 0.0,
            0.0 => TICK,
            _ if room.horizontal => TICK + GAP + SMALL,
            _ => {
                let widths = ticks.major.iter().map(|tick| tick_label(&tick.1).width());
                TICK + 2.0 * GAP + widths.fold(0.0, f64::max)
            }
        };
        Self { side, room, ticks, caption, numbers_depth, inward: tight }
    }

    pub fn has_caption(&self) -> bool {
        !self.caption.is_empty()
    }

    /// Whether it is too short for its labels.
    pub fn is_crowded(&self) -> bool {
        !self.ticks.fit(&self.room)
    }

    /// How far the axis reaches out from the frame.
    pub fn depth(&self) -> f64 {
        let caption: f64 = self.caption.iter().map(caption_height).sum();
        self.numbers_depth + if self.has_caption() { GAP + caption } else { 0.0 }
    }

    /// How far the numbers reach past the start and the end of the axis.
    pub fn overhangs(&self) -> (f64, f64) {
        self.ticks.major.iter().filter(|tick| !tick.1.is_empty()).fold(
            (0.0, 0.0),
            |most, (at, label)| {
                let past = |fraction: f64| self.room.half(label) - fraction * self.room.length;
                (past(*at).max(most.0), past(1.0 - at).max(most.1))
            },
        )
    }

    pub fn draw(&self, frame: &Rectangle, marks: &mut Vec<Mark>) {
        let place = |at: f64, out: f64| -> Point {
            match self.side {
                Side::Bottom => (frame.left + at * frame.width(), frame.bottom + out),
                Side::Left => (frame.left - out, frame.bottom - at * frame.height()),
                Side::Right => (frame.right + out, frame.bottom - at * frame.height()),
            }
        };
        let length = if self.inward { -TICK } else { TICK };
        for &at in &self.ticks.minor {
            marks.push(Mark::Stroke(
                vec![place(at, 0.0), place(at, length / 2.0)],
                Pen { width: 0.4, ..Pen::RULE },
            ));
        }
        for (at, label) in &self.ticks.major {
            marks.push(Mark::Stroke(vec![place(*at, 0.0), place(*at, length)], Pen::RULE));
            let turned = self.side == Side::Bottom && !self.room.horizontal;
            let label = tick_label(label);
            let half = if self.room.horizontal { SMALL } else { label.width() } / 2.0;
            marks.extend(label.around(place(*at, TICK + GAP + half), turned).map(Mark::Text));
        }
        let mut parts = Vec::from_iter(&self.caption);
        // Turned text on the left has its first line furthest out.
        if self.side == Side::Left {
            parts.reverse();
        }
        let mut out = self.numbers_depth + GAP;
        for part in parts {
            let centre = place(0.5, out + caption_height(part) / 2.0);
            marks.extend(part.around(centre, self.side != Side::Bottom).map(Mark::Text));
            out += caption_height(part);
        }
    }
}

fn tick_label(label: &str) -> Paragraph {
    Paragraph::new(label, SMALL, LONGEST)
}

fn caption_height(part: &Paragraph) -> f64 {
    LINE * NORMAL + part.extra_height()
}
