//! Panels, and their arrangement into figures.

use std::fmt;
use std::sync::Arc;

use super::layer::Layer;
use super::legend::Entry;
use super::title::Estimate;
use crate::Result;
use crate::error::invalid;

pub(super) const POINTS_PER_INCH: f64 = 72.0;

#[derive(Clone, Debug, Default)]
pub struct Axis {
    pub label: Option<String>,
    /// Values that are not positive are left out of a logarithmic axis.
    pub log: bool,
    /// An infinite limit is chosen from the data. Limits in falling order reverse the axis.
    pub limits: Option<(f64, f64)>,
}

/// One pair of axes. Later layers are drawn over earlier ones, and all over a heat map.
#[derive(Clone, Debug, Default)]
pub struct Panel {
    pub layers: Vec<Layer>,
    pub x: Axis,
    pub y: Axis,
    pub title: Option<String>,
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
    /// The panels nearly touch, as in a corner plot.
    pub tight: bool,
    /// A legend for the whole sheet: in the empty corner of a tight one, and otherwise on top.
    pub key: Vec<Entry>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Cell {
    pub panel: Panel,
    pub row: usize,
    pub column: usize,
    pub x: Ruling,
    pub y: Ruling,
    /// Stands in for the title.
    pub estimate: Option<Estimate>,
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
        if figures.is_empty() || columns == 0 {
            invalid!("a grid needs at least one figure and one column");
        }
        let columns = columns.min(figures.len());
        let largest = |side: fn(&Figure) -> f64| figures.iter().map(side).fold(0.0, f64::max);
        let size = (
            largest(|figure| figure.size.0) * columns as f64,
            largest(|figure| figure.size.1) * figures.len().div_ceil(columns) as f64,
        );
        let as_cell = |(index, figure): (usize, &Figure)| {
            let mut cell = figure.only_cell()?.clone();
            if figure.title.is_some() && (cell.panel.title.is_some() || cell.estimate.is_some()) {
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

    /// The panel of a figure that has only one.
    pub fn panel_mut(&mut self) -> Result<&mut Panel> {
        let count = self.panel_count();
        match Arc::make_mut(&mut self.content) {
            Content::Sheet(sheet) if count == 1 => Ok(&mut sheet.cells[0].panel),
            Content::Nested { figures, .. } if count == 1 => figures[0].panel_mut(),
            _ => invalid!(
                "this figure has {count} panels; layers and axes can be changed only on a figure with one"
            ),
        }
    }

    pub fn set_title(&mut self, title: String) {
        self.title = Some(title);
    }

    /// Text keeps its size in points, unless the panels would have no room: then everything shrinks.
    pub fn set_size(&mut self, width_inches: f64, height_inches: f64) -> Result<()> {
        if ![width_inches, height_inches].iter().all(|side| (0.5..=100.0).contains(side)) {
            invalid!(
                "each side of a figure must be from 0.5 to 100 inches, not {width_inches} by {height_inches}"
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

    fn panel_count(&self) -> usize {
        match &*self.content {
            Content::Sheet(sheet) => sheet.cells.len(),
            Content::Nested { figures, .. } => figures.iter().map(Self::panel_count).sum(),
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
            None => format!("{} panels", self.panel_count()),
            Some([]) => "no layers".into(),
            Some(layers) if layers.len() > 6 => format!("{} layers", layers.len()),
            Some(layers) => {
                layers.iter().map(|layer| layer.shape.name()).collect::<Vec<_>>().join(", ")
            }
        };
        let (width, height) = (self.size.0 / POINTS_PER_INCH, self.size.1 / POINTS_PER_INCH);
        write!(out, " with {contents} ({width:.1} × {height:.1} in)")
    }
}
