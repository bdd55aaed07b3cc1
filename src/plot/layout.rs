//! Giving each panel its place, with margins measured from what stands in them.

use super::axes::{Ruler, Side};
use super::figure::{Cell, Content, Figure, Ruling, Sheet};
use super::geometry::{Point, Rectangle};
use super::heatmap::ColorBar;
use super::layer::Shape;
use super::legend::{Entry, Legend};
use super::mark::{Mark, Pen};
use super::paragraph::Paragraph;
use super::render;
use super::scale::Frame;
use super::settle::settled;
use super::text::{LARGE, NORMAL, Text};
use crate::Result;
use crate::error::invalid;

const BORDER: f64 = 5.0;
const TITLE: f64 = 17.0;
/// The least side of a frame on which numbers can be read, and of one in a corner plot.
const LEAST_FRAME: f64 = 32.0;
const LEAST_TIGHT_FRAME: f64 = 68.0;

/// The legend of a corner plot shrinks the whole figure, rather than be wrapped to less than this.
const LONGEST_KEY: f64 = 170.0;

/// A figure ready to be written.
pub struct Page {
    pub marks: Vec<Mark>,
    /// Larger than the figure if that is too small for text of the usual size.
    pub size: Point,
}

impl Page {
    pub fn texts(&self) -> impl Iterator<Item = &Text> {
        self.marks.iter().filter_map(|mark| match mark {
            Mark::Text(text) => Some(text),
            _ => None,
        })
    }
}

pub fn lay_out(figure: &Figure) -> Result<Page> {
    let figure = &settled(figure)?;
    let mut size = figure.size;
    while size.0.max(size.1) < 1e5 {
        let mut marks = Vec::new();
        if place_figure(figure, Rectangle::new((0.0, 0.0), size), &mut marks)? {
            return Ok(Page { marks, size });
        }
        size = (size.0 * 1.1, size.1 * 1.1);
    }
    invalid!("the figure has too many panels, ticks or words for its shape")
}

/// False if the figure does not fit.
fn place_figure(figure: &Figure, mut area: Rectangle, marks: &mut Vec<Mark>) -> Result<bool> {
    if let Some(title) = &figure.title {
        let title = Paragraph::new(title, LARGE, area.width() - 2.0 * BORDER);
        let centre = (area.centre().0, area.top + BORDER + (LARGE + title.extra_height()) / 2.0);
        marks.extend(title.around(centre, false).map(Mark::Text));
        area.top += TITLE + title.extra_height();
    }
    match &*figure.content {
        Content::Sheet(sheet) => place_sheet(sheet, area.grown(-BORDER), marks),
        Content::Nested { figures, columns } => {
            let size = (
                area.width() / *columns as f64,
                area.height() / figures.len().div_ceil(*columns) as f64,
            );
            for (index, figure) in figures.iter().enumerate() {
                let (row, column) = ((index / columns) as f64, (index % columns) as f64);
                let slot =
                    Rectangle::new((area.left + column * size.0, area.top + row * size.1), size);
                if !place_figure(figure, slot, marks)? {
                    return Ok(false);
                }
            }
            Ok(true)
        }
    }
}

fn place_sheet(sheet: &Sheet, mut area: Rectangle, marks: &mut Vec<Mark>) -> Result<bool> {
    if !sheet.tight && !sheet.key.is_empty() {
        let key = Legend::rows(&sheet.key, area.width());
        key.draw((area.right - key.size.0, area.top), marks);
        area.top += key.size.1 + 3.0;
    }
    let mut slots =
        sheet.cells.iter().map(|cell| Slot::new(cell, sheet.tight)).collect::<Result<Vec<_>>>()?;
    // A legend that finds no free place moves above its panel, and all the frames change.
    let drawings = loop {
        if !arrange(sheet, &mut slots, &area) {
            return Ok(false);
        }
        let drawings: Vec<_> = slots.iter_mut().map(Slot::draw).collect();
        if let Some(drawings) = drawings.into_iter().collect::<Option<Vec<_>>>() {
            break drawings;
        }
    };
    marks.extend(drawings.into_iter().flatten());
    if sheet.tight && !sheet.key.is_empty() {
        let count = sheet.widths.len();
        let first = slots[0].frame.area;
        let room = count.div_ceil(2) as f64 * first.width() - 8.0;
        let natural = Legend::column(&sheet.key, f64::INFINITY, 1.0).size.0.min(LONGEST_KEY);
        let zoom = (count as f64 / 6.0).clamp(1.0, 4.0).min(0.999 * room / natural);
        let key = Legend::column(&sheet.key, room, zoom);
        key.draw((area.right - key.size.0, first.top), marks);
        let titles = slots.iter().map(Slot::title_height).fold(0.0, f64::max);
        return Ok(zoom >= 0.8 && key.size.1 + titles + 3.0 <= (count / 2) as f64 * first.height());
    }
    Ok(true)
}

/// Sets the frames. Margins depend on ticks and ticks on frames, so it takes a few rounds.
fn arrange(sheet: &Sheet, slots: &mut [Slot], area: &Rectangle) -> bool {
    let rows = sheet.rows();
    let heights = if sheet.heights.is_empty() { &vec![1.0; rows] } else { &sheet.heights };
    let (gap, least) = if sheet.tight { (4.0, LEAST_TIGHT_FRAME) } else { (8.0, LEAST_FRAME) };
    let (mut sides, mut ends) = (vec![(0.0, 0.0); sheet.widths.len()], vec![(0.0, 0.0); rows]);
    let widen = |margins: &mut (f64, f64), before: f64, after: f64| {
        let grew = before > margins.0 + 0.01 || after > margins.1 + 0.01;
        *margins = (margins.0.max(before), margins.1.max(after));
        grew
    };
    // Margins only grow, so the rounds end.
    loop {
        let across = divide(area.left, area.width(), &sheet.widths, &sides, gap);
        let down = divide(area.top, area.height(), heights, &ends, gap);
        if across.iter().chain(&down).any(|span| span.1 < least) {
            return false;
        }
        let mut depths = vec![0.0f64; sheet.widths.len()];
        for slot in slots.iter_mut() {
            let (x, y) = (across[slot.cell.column], down[slot.cell.row]);
            slot.fit(Rectangle::new((x.0, y.0), (x.1, y.1)));
            if slot.rulers[1].has_caption() {
                depths[slot.cell.column] =
                    depths[slot.cell.column].max(slot.rulers[1].numbers_depth);
            }
        }
        let mut grew = false;
        for slot in slots.iter_mut() {
            slot.rulers[1].numbers_depth =
                depths[slot.cell.column].max(slot.rulers[1].numbers_depth);
            let margins = slot.margins();
            // In a corner plot the titles below the first have an empty cell to stand in.
            let top = if sheet.tight && slot.cell.row > 0 { 0.0 } else { margins.top };
            grew |= widen(&mut sides[slot.cell.column], margins.left, margins.right);
            grew |= widen(&mut ends[slot.cell.row], top, margins.bottom);
        }
        if !grew {
            return !slots.iter().flat_map(|slot| &slot.rulers).any(Ruler::is_crowded);
        }
    }
}

/// The start and length of each frame along one direction.
fn divide(
    start: f64,
    length: f64,
    shares: &[f64],
    margins: &[(f64, f64)],
    gap: f64,
) -> Vec<(f64, f64)> {
    let taken: f64 = margins.iter().map(|margin| margin.0 + margin.1 + gap).sum();
    let unit = (length - taken + gap) / shares.iter().sum::<f64>();
    let mut next = start;
    let place = |(share, margin): (&f64, &(f64, f64))| {
        let span = (next + margin.0, share * unit);
        next = span.0 + span.1 + margin.1 + gap;
        span
    };
    shares.iter().zip(margins).map(place).collect()
}

/// A panel in the course of being laid out.
struct Slot<'a> {
    cell: &'a Cell,
    tight: bool,
    frame: Frame,
    /// For x and y, once fitted.
    rulers: Vec<Ruler>,
    color_bar: Option<ColorBar>,
    entries: Vec<Entry>,
    legend_above: bool,
}

impl<'a> Slot<'a> {
    fn new(cell: &'a Cell, tight: bool) -> Result<Self> {
        let (frame, color_bar) = (Frame::around(&cell.panel)?, ColorBar::new(&cell.panel));
        let entries = render::entries(&cell.panel);
        Ok(Self { cell, tight, frame, rulers: Vec::new(), color_bar, entries, legend_above: false })
    }

    fn fit(&mut self, area: Rectangle) {
        let Cell { panel, x, y, .. } = self.cell;
        let counts = |shape: &Shape| match shape {
            Shape::Bars { tops, .. } => tops.iter().all(|top| top.0.fract() == 0.0),
            _ => false,
        };
        let (low, high) = self.frame.x.range();
        let whole =
            x.whole || (high - low > 1.0 && panel.layers.iter().any(|layer| counts(&layer.shape)));
        self.frame.area = area;
        self.rulers = vec![
            Ruler::new(
                Side::Bottom,
                &self.frame.x,
                area.width(),
                &panel.x,
                Ruling { whole, ..*x },
                self.tight,
            ),
            Ruler::new(Side::Left, &self.frame.y, area.height(), &panel.y, *y, self.tight),
        ];
    }

    fn legend_height(&self) -> f64 {
        if self.legend_above {
            Legend::rows(&self.entries, self.frame.area.width()).size.1 + 3.0
        } else {
            0.0
        }
    }

    fn title(&self) -> Option<Paragraph> {
        let title = self.cell.panel.title.as_ref()?;
        Some(Paragraph::new(title, NORMAL + 1.0, self.frame.area.width()))
    }

    fn title_height(&self) -> f64 {
        let heights = self.cell.estimates.iter().map(|one| one.height(self.frame.area.width()));
        self.title().map_or_else(|| heights.sum(), |title| TITLE + title.extra_height())
    }

    /// The room needed on each side of the frame.
    fn margins(&self) -> Rectangle {
        let area = &self.frame.area;
        let title = self.title_height();
        let (x, y) = (&self.rulers[0], &self.rulers[1]);
        let color_bar = self.color_bar.as_ref().map_or(0.0, |bar| bar.depth(area.height()));
        Rectangle {
            left: y.depth().max(x.overhangs().0),
            right: color_bar.max(x.overhangs().1),
            top: (title + self.legend_height()).max(y.overhangs().1),
            bottom: x.depth().max(y.overhangs().0),
        }
    }

    /// None if the legend has just been moved out of the frame.
    fn draw(&mut self) -> Option<Vec<Mark>> {
        let area = self.frame.area;
        let mut marks = render::layers(&self.cell.panel, &self.frame, self.color_bar.as_ref());
        let above = Rectangle { top: area.top - self.legend_height(), ..area };
        if self.legend_above {
            Legend::rows(&self.entries, area.width()).draw((above.left, above.top), &mut marks);
        } else if !self.entries.is_empty() {
            let legend = Legend::column(&self.entries, area.width(), 1.0);
            let place = legend.free_place(&area, &marks);
            self.legend_above = place.is_none();
            legend.draw(place?, &mut marks);
        }
        marks.push(Mark::Stroke(area.outline(), Pen::RULE));
        self.rulers.iter().for_each(|ruler| ruler.draw(&area, &mut marks));
        if let Some(bar) = &self.color_bar {
            bar.draw(&area, &mut marks);
        }
        if let Some(title) = self.title() {
            let centre = (area.centre().0, above.top - self.title_height() / 2.0 - 1.0);
            marks.extend(title.around(centre, false).map(Mark::Text));
        } else {
            let mut under = above;
            for estimate in self.cell.estimates.iter().rev() {
                estimate.draw(&under, &mut marks);
                under.top -= estimate.height(area.width());
            }
        }
        Some(marks)
    }
}
