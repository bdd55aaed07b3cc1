//! Panels, and their arrangement into figures.

use std::fmt;
use std::sync::Arc;

use super::layer::Layer;
use super::legend::Entry;
use super::text::typeset;
use super::title::Estimate;
use crate::Result;
use crate::error::invalid;
use crate::math::text::readable;

const POINTS_PER_INCH: f64 = 72.0;

#[derive(Clone, Debug, Default)]
pub struct Axis {
    pub label: Option<String>,
    /// Values that are not positive are left out of a logarithmic axis.
    pub log: bool,
    /// An infinite limit is chosen from the data. Limits in falling order reverse the axis.
    pub limits: Option<(f64, f64)>,
    /// Places and their labels, in place of round numbers.
    pub ticks: Option<Vec<(f64, String)>>,
}

impl Axis {
    /// More labels than this could not be read.
    const MOST_TICKS: usize = 200;

    /// Ticks with these labels, or else with their numbers.
    pub fn ticks(places: &[f64], labels: Option<Vec<String>>) -> Result<Vec<(f64, String)>> {
        let number = readable(places);
        let labels =
            labels.unwrap_or_else(|| places.iter().map(|&at| typeset(&number(at))).collect());
        if labels.len() != places.len() {
            invalid!("there are {} ticks but {} labels", places.len(), labels.len());
        } else if places.len() > Self::MOST_TICKS {
            invalid!("an axis takes up to {} ticks, not {}", Self::MOST_TICKS, places.len());
        }
        Ok(places.iter().copied().zip(labels).collect())
    }

    /// The place of a category. A new one goes to the right of the others, or below them.
    pub fn category(&mut self, name: &str, direction: Direction) -> Result<f64> {
        let ticks = self.ticks.get_or_insert_default();
        if let Some(tick) = ticks.iter().find(|tick| tick.1 == name) {
            return Ok(tick.0);
        } else if ticks.len() == Self::MOST_TICKS {
            invalid!("an axis takes up to {} categories", Self::MOST_TICKS);
        }
        let place = ticks.len() as f64;
        ticks.push((place, name.into()));
        let (first, last) = (-0.5, place + 0.5);
        self.limits = Some(if direction == Direction::X { (first, last) } else { (last, first) });
        Ok(place)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    X,
    Y,
}

/// One pair of axes. Later layers are drawn over earlier ones, and all over a heat map.
#[derive(Clone, Debug, Default)]
pub struct Panel {
    pub layers: Vec<Layer>,
    pub x: Axis,
    pub y: Axis,
    pub title: Option<String>,
}

impl Panel {
    pub fn axis(&self, direction: Direction) -> &Axis {
        if direction == Direction::X { &self.x } else { &self.y }
    }

    pub fn axis_mut(&mut self, direction: Direction) -> &mut Axis {
        if direction == Direction::X { &mut self.x } else { &mut self.y }
    }
}

/// A length such as `86 mm`, or the width of a journal's `column` or `page`.
pub fn inches(length: &str) -> Result<f64> {
    let units = [("mm", 25.4), ("cm", 2.54), ("in", 1.0), ("pt", 72.27)];
    let measured = units.iter().find_map(|(unit, to_an_inch)| {
        Some(length.strip_suffix(unit)?.trim().parse::<f64>().ok()? / to_an_inch)
    });
    match (length, measured) {
        ("column", _) => Ok(86.0 / 25.4),
        ("page", _) => Ok(178.0 / 25.4),
        (_, Some(inches)) => Ok(inches),
        _ => invalid!(
            "`{length}` is not a length\n\
             Write \"column\", \"page\", or a number with mm, cm, in or pt."
        ),
    }
}

/// One or more panels. Clones share their contents until one is changed.
#[derive(Clone, Debug)]
pub struct Figure {
    pub(super) content: Arc<Content>,
    pub(super) title: Option<String>,
    /// Width and height in points.
    pub(super) size: (f64, f64),
}

#[derive(Clone, Debug)]
pub(super) enum Content {
    Sheet(Sheet),
    Nested { figures: Vec<Figure>, columns: usize },
}

/// Panels whose frames line up in rows and columns.
#[derive(Clone, Debug, Default)]
pub(super) struct Sheet {
    pub cells: Vec<Cell>,
    /// The relative width of each column.
    pub widths: Vec<f64>,
    /// The same for the rows, or empty if they are equal.
    pub heights: Vec<f64>,
    /// Each column has one x axis, or each row one y axis.
    pub shared: Vec<Direction>,
    /// The first panel is the figure, and the others are its residuals.
    pub led: bool,
    /// The panels nearly touch, as in a corner plot.
    pub tight: bool,
    /// A legend for the whole sheet: in the empty corner of a tight one, and otherwise on top.
    pub key: Vec<Entry>,
}

impl Sheet {
    pub fn rows(&self) -> usize {
        self.cells.iter().map(|cell| cell.row + 1).max().unwrap_or(1)
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Cell {
    pub panel: Panel,
    pub row: usize,
    pub column: usize,
    pub x: Ruling,
    pub y: Ruling,
    /// They stand in for the title, one above another.
    pub estimates: Vec<Estimate>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Ruling {
    pub detail: Detail,
    /// The quantity takes only integer values.
    pub whole: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Detail {
    #[default]
    Numbered,
    /// The numbers are on a neighbour that shares the axis.
    Ticked,
    Bare,
}

impl Figure {
    pub fn single(panel: Panel) -> Self {
        let cells = vec![Cell { panel, ..Cell::default() }];
        Self::of(Sheet { cells, widths: vec![1.0], ..Sheet::default() }, (360.0, 252.0))
    }

    /// Arranges figures in rows of `columns`, each in a space as large as the largest.
    pub fn grid(figures: Vec<Figure>, columns: usize) -> Result<Self> {
        const MOST_PANELS: usize = 2000;
        const DEEPEST: usize = 10;
        if figures.is_empty() || columns == 0 {
            invalid!("a grid needs at least one figure and one column");
        } else if figures.iter().flat_map(Self::panels).nth(MOST_PANELS).is_some()
            || figures.iter().any(|figure| figure.depth() == DEEPEST)
        {
            invalid!("a figure may have up to {MOST_PANELS} panels, in grids up to {DEEPEST} deep");
        }
        let columns = columns.min(figures.len());
        let largest = |side: fn(&Figure) -> f64| figures.iter().map(side).fold(0.0, f64::max);
        let size = (
            largest(|figure| figure.size.0) * columns as f64,
            largest(|figure| figure.size.1) * figures.len().div_ceil(columns) as f64,
        );
        let as_cell = |(index, figure): (usize, &Figure)| {
            let mut cell = figure.only_cell()?.clone();
            if figure.title.is_some() && (cell.panel.title.is_some() || !cell.estimates.is_empty())
            {
                return None;
            }
            cell.panel.title = cell.panel.title.or(figure.title.clone());
            Some(Cell { row: index / columns, column: index % columns, ..cell })
        };
        // Lone panels join one sheet, so that their frames line up.
        Ok(match figures.iter().enumerate().map(as_cell).collect() {
            Some(cells) => {
                Self::of(Sheet { cells, widths: vec![1.0; columns], ..Sheet::default() }, size)
            }
            None => {
                Self { content: Arc::new(Content::Nested { figures, columns }), title: None, size }
            }
        })
    }

    /// The panel of a figure that has only one, or one above its residuals.
    pub fn panel_mut(&mut self) -> Result<&mut Panel> {
        let count = self.panels().len();
        let advice = match *self.content {
            Content::Sheet(Sheet { tight: true, .. }) => "Overlay results with `corner([a, b])`.",
            _ => "Add them before calling `panels`.",
        };
        match Arc::make_mut(&mut self.content) {
            Content::Sheet(sheet) if count == 1 || sheet.led => Ok(&mut sheet.cells[0].panel),
            Content::Nested { figures, .. } if count == 1 => figures[0].panel_mut(),
            _ => invalid!(
                "this figure has {count} panels, and layers go in a figure with one\n{advice}"
            ),
        }
    }

    /// Changes one axis of every panel, but for the y axis of residuals.
    pub fn change_axes(&mut self, direction: Direction, change: &impl Fn(&mut Axis)) -> Result<()> {
        match Arc::make_mut(&mut self.content) {
            Content::Sheet(Sheet { tight: true, .. }) => invalid!(
                "the axes of a corner plot are set by its options `labels`, `limits` and `log`"
            ),
            Content::Sheet(sheet) => {
                let count = if sheet.led && direction == Direction::Y { 1 } else { usize::MAX };
                sheet
                    .cells
                    .iter_mut()
                    .take(count)
                    .for_each(|cell| change(cell.panel.axis_mut(direction)));
                Ok(())
            }
            Content::Nested { figures, .. } => {
                figures.iter_mut().try_for_each(|figure| figure.change_axes(direction, change))
            }
        }
    }

    /// Gives each column of panels one x axis, or each row one y axis.
    pub fn share(&mut self, direction: Direction) -> Result<()> {
        let shared = &mut self.plain_sheet()?.shared;
        shared.retain(|&other| other != direction);
        shared.push(direction);
        Ok(())
    }

    /// Sets the relative widths of the columns, or heights of the rows.
    pub fn set_shares(&mut self, direction: Direction, shares: Vec<f64>) -> Result<()> {
        let sheet = self.plain_sheet()?;
        let (count, what, place) = match direction {
            Direction::X => (sheet.widths.len(), "columns", &mut sheet.widths),
            Direction::Y => (sheet.rows(), "rows", &mut sheet.heights),
        };
        let largest = shares.iter().copied().fold(0.0, f64::max);
        if shares.len() != count {
            invalid!("the figure has {count} {what}, but {} sizes are given", shares.len());
        } else if !shares.iter().all(|share| (0.05..=1.0).contains(&(share / largest))) {
            invalid!(
                "the sizes of {what} must be positive, and within a factor of 20 of each other"
            );
        }
        *place = shares.iter().map(|share| share / largest).collect();
        Ok(())
    }

    fn plain_sheet(&mut self) -> Result<&mut Sheet> {
        match Arc::make_mut(&mut self.content) {
            Content::Sheet(sheet) if !sheet.tight => Ok(sheet),
            _ => invalid!("only `panels` of figures that each have one panel can be lined up"),
        }
    }

    pub(super) fn led_by_first(mut self) -> Self {
        self.plain_sheet().into_iter().for_each(|sheet| sheet.led = true);
        self
    }

    /// In inches.
    pub fn size(&self) -> (f64, f64) {
        (self.size.0 / POINTS_PER_INCH, self.size.1 / POINTS_PER_INCH)
    }

    pub fn set_title(&mut self, title: String) {
        self.title = Some(title);
    }

    /// Text keeps its size in points, unless the panels would have no room: then everything
    /// shrinks.
    pub fn set_size(&mut self, width_inches: f64, height_inches: f64) -> Result<()> {
        if ![width_inches, height_inches].iter().all(|side| (0.5..=100.0).contains(side)) {
            invalid!(
                "each side of a figure must be from 0.5 to 100 inches, not {width_inches} by \
                 {height_inches}"
            );
        }
        self.size = (width_inches * POINTS_PER_INCH, height_inches * POINTS_PER_INCH);
        Ok(())
    }

    pub(super) fn of(sheet: Sheet, size: (f64, f64)) -> Self {
        Self { content: Arc::new(Content::Sheet(sheet)), title: None, size }
    }

    fn only_cell(&self) -> Option<&Cell> {
        match &*self.content {
            Content::Sheet(sheet) if sheet.cells.len() == 1 => sheet.cells.first(),
            _ => None,
        }
    }

    fn depth(&self) -> usize {
        match &*self.content {
            Content::Sheet(_) => 1,
            Content::Nested { figures, .. } => {
                1 + figures.iter().map(Self::depth).max().unwrap_or(0)
            }
        }
    }

    pub(super) fn panels(&self) -> Vec<&Panel> {
        match &*self.content {
            Content::Sheet(sheet) => sheet.cells.iter().map(|cell| &cell.panel).collect(),
            Content::Nested { figures, .. } => figures.iter().flat_map(Self::panels).collect(),
        }
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let panel = self.only_cell().map(|cell| &cell.panel);
        write!(out, "Figure")?;
        if let Some(title) = self.title.as_ref().or(panel.and_then(|panel| panel.title.as_ref())) {
            write!(out, " {title:?}")?;
        }
        let contents = match panel.map(|panel| &panel.layers[..]) {
            None => format!("{} panels", self.panels().len()),
            Some([]) => "no layers".into(),
            Some(layers) if layers.len() > 6 => format!("{} layers", layers.len()),
            Some(layers) => {
                layers.iter().map(|layer| layer.shape.name()).collect::<Vec<_>>().join(", ")
            }
        };
        let (width, height) = self.size();
        write!(out, " with {contents} ({width:.1} × {height:.1} in)")
    }
}
