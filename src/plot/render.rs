//! Turning layers into marks inside a frame.

use super::color::Color;
use super::contour::Contour;
use super::figure::{Cell, Panel};
use super::geometry::{Point, Rectangle, between, distance, length};
use super::heatmap::ColorBar;
use super::layer::{Layer, Marker, Region, Shape};
use super::legend::{Entry, Swatch};
use super::mark::{Mark, Pen};
use super::paragraph::Paragraph;
use super::scale::Frame;
use super::text::{NORMAL, SMALL, Text};
use super::thinning::{MANY, envelope, markers, uncovered};

/// The pens of one layer: `line` for strokes, `fill` for areas and markers.
#[derive(Clone, Copy)]
struct Pens {
    line: Pen,
    fill: Pen,
    marker: Marker,
}

/// Each layer with its pens. Layers without a colour take the next of the palette.
fn styled(panel: &Panel) -> impl Iterator<Item = (&Layer, Pens)> {
    let heated = panel.layers.iter().any(|layer| matches!(*layer.shape, Shape::Heatmap(_)));
    let chosen = |color: &Color| panel.layers.iter().any(|layer| layer.style.color == Some(*color));
    let free: Vec<Color> = (0..7).map(Color::series).filter(|color| !chosen(color)).collect();
    let mut palette = free.into_iter().cycle();
    let mut previous: Option<(&Shape, Color)> = None;
    panel.layers.iter().map(move |layer| {
        let (shape, style) = (&*layer.shape, &layer.style);
        let color = style.color.unwrap_or_else(|| match (previous.take(), shape) {
            (_, Shape::Heatmap(_) | Shape::Contours { .. } | Shape::Note(..)) if heated => {
                Color::WHITE
            }
            (_, Shape::Note(..)) => Color::BLACK,
            (_, Shape::Vertical(_) | Shape::Horizontal(_)) => Color::GREY,
            _ if heated => Color::RED,
            // A curve and the band beside it in the list are an estimate and its uncertainty.
            (Some((Shape::Line(_), color)), Shape::Band { .. })
            | (Some((Shape::Band { .. }, color)), Shape::Line(_)) => color,
            _ => {
                let color = palette.next().unwrap_or(Color::GREY);
                previous = Some((shape, color));
                color
            }
        });
        let (width, fill_opacity) = match shape {
            Shape::Line(_) => (1.3, 1.0),
            Shape::Band { .. } | Shape::Histogram(_) => (1.0, 0.25),
            Shape::Region(_) => (1.3, 0.25),
            Shape::Bars { .. } => (0.9, 0.7),
            _ => (0.9, 1.0),
        };
        let diameter = match shape {
            Shape::Points { points, .. } => {
                (10.0 / (points.len() as f64).powf(0.22)).clamp(1.4, 4.0)
            }
            Shape::Line(_) => 2.6,
            Shape::Note(..) => NORMAL,
            _ => 0.0,
        };
        let outlines = matches!(shape, Shape::Histogram(_) | Shape::Region(_));
        let opacity = style.opacity.filter(|_| !outlines).unwrap_or(1.0);
        let line =
            Pen { color, opacity, width: style.width.unwrap_or(width), dashed: style.dashed };
        let opacity = style.opacity.unwrap_or(fill_opacity);
        let fill = match shape {
            Shape::Region(region) if region.opaque => Pen::solid(color.tint(opacity), 0.0),
            _ => Pen { color, opacity, width: style.size.unwrap_or(diameter), dashed: false },
        };
        (layer, Pens { line, fill, marker: style.marker })
    })
}

/// What the legend of a panel lists.
pub fn entries(panel: &Panel) -> Vec<Entry> {
    let entry = |(layer, mut pens): (&Layer, Pens)| {
        if pens.line.color == Color::WHITE {
            // White shows on a heat map, but not on the page beside it.
            (pens.line.color, pens.fill.color) = (Color::GREY.tint(0.4), Color::GREY.tint(0.4));
        }
        let swatch = match *layer.shape {
            Shape::Heatmap(_) | Shape::Note(..) => return None,
            Shape::Region(_) if pens.fill.opacity == 0.0 => Swatch::Line(pens.line),
            Shape::Points { .. } => Swatch::Dot(pens.marker, pens.fill),
            Shape::Rug(_) => Swatch::Rug(pens.line),
            Shape::Band { .. } | Shape::Bars { .. } => {
                Swatch::Patch { fill: pens.fill, edge: None }
            }
            Shape::Histogram(_) | Shape::Region(_) => {
                Swatch::Patch { fill: pens.fill, edge: Some(pens.line) }
            }
            _ => Swatch::Line(pens.line),
        };
        Some(Entry { label: layer.style.label.clone()?, swatch })
    };
    styled(panel).filter_map(entry).collect()
}

/// Moves the legend entries of all the cells into one key, without repeats.
pub fn gather(cells: &mut [Cell], key: &mut Vec<Entry>) {
    for cell in cells {
        for entry in entries(&cell.panel) {
            if key.iter().all(|known| known.label != entry.label) {
                key.push(entry);
            }
        }
        // A heat map's label is that of its colour bar.
        let listed =
            cell.panel.layers.iter_mut().filter(|layer| !matches!(*layer.shape, Shape::Heatmap(_)));
        listed.for_each(|layer| layer.style.label = None);
    }
}

pub fn layers(panel: &Panel, frame: &Frame, color_bar: Option<&ColorBar>) -> Vec<Mark> {
    let mut painter = Painter { frame, marks: Vec::new(), labels: Vec::new() };
    for layer in &panel.layers {
        if let (Shape::Heatmap(field), Some(bar)) = (&*layer.shape, color_bar) {
            bar.paint(field, frame, &mut painter.marks);
        }
    }
    styled(panel).for_each(|(layer, pens)| painter.draw(&layer.shape, pens));
    painter.marks
}

struct Painter<'a> {
    frame: &'a Frame,
    marks: Vec<Mark>,
    /// The places that contour labels have taken.
    labels: Vec<Rectangle>,
}

impl Painter<'_> {
    fn draw(&mut self, shape: &Shape, pens: Pens) {
        let frame = self.frame;
        let area = frame.area;
        match shape {
            Shape::Line(points) => {
                self.stroke(self.visible(points), pens.line);
                // A point between two breaks has no line to show it.
                let runs = points.split(|&point| frame.place(point).0.is_nan());
                let lone = Vec::from_iter(runs.filter(|run| run.len() == 1).map(|run| run[0]));
                self.points(&lone, &[], &[], pens);
            }
            Shape::Points { points, x_error, y_error } => {
                self.points(points, x_error, y_error, pens)
            }
            Shape::Band { x, lower, upper } => self.band(x, lower, upper, pens.fill),
            Shape::Histogram(histogram) => {
                let placed = |corners: &mut dyn Iterator<Item = Point>| {
                    envelope(&Vec::from_iter(corners.map(|corner| frame.toward(corner))))
                };
                let corners = histogram.outline(frame.x.log);
                for run in corners.split(|corner| corner.1.is_nan()).filter(|run| run.len() > 1) {
                    self.stroke(area.clip_path(&placed(&mut run.iter().copied())), pens.line);
                }
                let grounded = |&(x, y): &Point| (x, if y.is_nan() { 0.0 } else { y });
                self.fill(placed(&mut corners.iter().map(grounded)), pens.fill);
            }
            Shape::Bars { tops, half_width } => self.bars(tops, *half_width, pens.fill),
            Shape::Heatmap(_) | Shape::Scan(_) => {}
            Shape::Note(point, words) => self.note(frame.place(*point), words, pens.fill),
            Shape::Contours { lines, .. } => self.contours(lines, pens.line),
            Shape::Region(region) => self.region(region, pens),
            Shape::Rug(x) => {
                let feet = x
                    .iter()
                    .map(|&x| (frame.across(x), area.bottom))
                    .filter(|&foot| area.contains(foot));
                self.stroke(feet.map(|(x, y)| vec![(x, y), (x, y - 5.0)]).collect(), pens.line);
            }
            Shape::Vertical(x) => {
                let x = frame.across(*x);
                self.stroke(area.clip_path(&[(x, area.bottom), (x, area.top)]), pens.line);
            }
            Shape::Horizontal(y) => {
                let y = frame.down(*y);
                self.stroke(area.clip_path(&[(area.left, y), (area.right, y)]), pens.line);
            }
        }
    }

    fn visible(&self, points: &[Point]) -> Vec<Vec<Point>> {
        let path: Vec<Point> = points.iter().map(|&point| self.frame.place(point)).collect();
        // Rounding must not cut off a line that runs along the frame.
        self.frame.area.grown(1e-6).clip_path(&path)
    }

    fn stroke(&mut self, paths: Vec<Vec<Point>>, pen: Pen) {
        let paths = paths.iter().map(|path| envelope(path)).collect();
        let paths = uncovered(paths, &self.frame.area, pen.width);
        // Dashes cannot be seen in a thicket, and there would be millions.
        let total: f64 = paths.iter().map(|path| length(path)).sum();
        let pen = Pen { dashed: pen.dashed && total < 3.0 * MANY as f64, ..pen };
        self.marks.extend(paths.into_iter().map(|path| Mark::Stroke(path, pen)));
    }

    fn fill(&mut self, ring: Vec<Point>, pen: Pen) {
        let ring = self.frame.area.clip_polygon(ring);
        if ring.len() > 2 {
            self.marks.push(Mark::Fill(ring, pen));
        }
    }

    fn points(
        &mut self,
        points: &[Point],
        x_error: &[(f64, f64)],
        y_error: &[(f64, f64)],
        pens: Pens,
    ) {
        let frame = self.frame;
        let across = points
            .iter()
            .zip(x_error)
            .map(|(&(x, y), error)| [(x, y), (x - error.0, y), (x + error.1, y)]);
        let up = points
            .iter()
            .zip(y_error)
            .map(|(&(x, y), error)| [(x, y), (x, y - error.0), (x, y + error.1)]);
        let bars = across.chain(up).filter(|bar| !frame.place(bar[0]).0.is_nan());
        let bars = bars
            .filter_map(|bar| frame.area.clip_segment(frame.toward(bar[1]), frame.toward(bar[2])));
        self.stroke(bars.map(|(from, to)| vec![from, to]).collect(), pens.line);
        let area = frame.area.grown(1e-6);
        let centres: Vec<Point> = points
            .iter()
            .map(|&point| frame.place(point))
            .filter(|&centre| area.contains(centre))
            .collect();
        self.marks.extend(markers(&centres, &area, pens.marker, pens.fill));
    }

    fn band(&mut self, x: &[f64], lower: &[f64], upper: &[f64], pen: Pen) {
        let frame = self.frame;
        let section = |index: usize| {
            let across = frame.place((x[index], frame.y.from)).0;
            (across, frame.down(lower[index]), frame.down(upper[index]))
        };
        let sections: Vec<_> = (0..x.len()).map(section).collect();
        let whole = |section: &(f64, f64, f64)| !(section.0 + section.1 + section.2).is_nan();
        for run in sections.chunk_by(|a, b| whole(a) && whole(b)).filter(|run| run.len() > 1) {
            let there = run.iter().map(|section| (section.0, section.1));
            let back = run.iter().rev().map(|section| (section.0, section.2));
            let ring = frame.area.clip_polygon(there.chain(back).collect());
            self.fill(envelope(&ring), pen);
        }
    }

    fn bars(&mut self, tops: &[Point], half_width: f64, pen: Pen) {
        const THINNEST: f64 = 0.5;
        let frame = self.frame;
        let mut blocks: Vec<Rectangle> = Vec::new();
        for &(x, y) in tops.iter().filter(|&&top| !frame.place(top).0.is_nan()) {
            let mut block = Rectangle::spanning(
                frame.toward((x - half_width, 0.0)),
                frame.toward((x + half_width, y)),
            );
            block.right = block.right.max(block.left + THINNEST);
            let Some(block) = block.overlap(&frame.area) else { continue };
            match blocks.last_mut() {
                Some(last) if (last.left - block.left).abs() < THINNEST => {
                    (last.top, last.bottom) =
                        (last.top.min(block.top), last.bottom.max(block.bottom));
                }
                _ => blocks.push(block),
            }
        }
        self.marks.extend(blocks.iter().map(|block| Mark::Fill(block.outline(), pen)));
    }

    fn note(&mut self, (x, y): Point, words: &str, pen: Pen) {
        let (area, inner) = (self.frame.area, self.frame.area.grown(-3.0));
        let note = Paragraph::new(words, pen.width, inner.width());
        let within = |at: f64, low: f64, high: f64, size: f64| {
            at.max(low + size / 2.0).min(high - size / 2.0)
        };
        let centre = (
            within(x, inner.left, inner.right, note.width()),
            within(y, inner.top, inner.bottom, note.size() + note.extra_height()),
        );
        if area.grown(1e-6).contains((x, y)) && note.size() >= 1.0 {
            for line in note.around(centre, false) {
                self.labels.push(line.bounds());
                self.marks.push(Mark::Text(Text { color: pen.color, ..line }));
            }
        }
    }

    fn region(&mut self, region: &Region, pens: Pens) {
        let Region { rings, edges, corners, .. } = region;
        let frame = self.frame;
        let allowed = Rectangle::spanning(frame.toward(corners[0]), frame.toward(corners[1]));
        let Some(window) = allowed.overlap(&frame.area) else { return };
        let placed =
            |path: &Vec<Point>| Vec::from_iter(path.iter().map(|&point| frame.toward(point)));
        let outlines =
            edges.as_ref().unwrap_or(rings).iter().flat_map(|path| window.clip_path(&placed(path)));
        let mut polygon = Vec::new();
        for ring in rings.iter().map(placed) {
            // Rings join into one polygon by bridges of no width, so that holes stay empty.
            let ring = window.clip_polygon(ring);
            polygon.extend(ring.iter().chain(ring.first()));
            polygon.extend(polygon.first().copied());
        }
        if pens.fill.opacity > 0.0 {
            self.marks.push(Mark::Fill(polygon, pens.fill));
        }
        self.stroke(outlines.collect(), pens.line);
    }

    fn contours(&mut self, lines: &[Contour], pen: Pen) {
        let mut all = Vec::new();
        for (index, line) in lines.iter().enumerate() {
            let mut paths: Vec<Vec<Point>> =
                line.paths.iter().flat_map(|path| self.visible(path)).collect();
            paths.sort_by_key(|path| std::cmp::Reverse(path.len()));
            let text = Text { color: pen.color, ..Text::new(&line.label, SMALL - 1.0) };
            let mut labelled = false;
            for path in paths.iter().take(4) {
                // Every level gets a label, but a short piece does not need a second one.
                if !labelled || length(path) > 4.0 * text.width() {
                    labelled |= self.label(path, &text, index);
                }
            }
            all.extend(paths);
        }
        for label in &self.labels {
            all = all.iter().flat_map(|path| label.cut_from(path)).collect();
        }
        self.stroke(all, pen);
    }

    /// Puts a label where the path is most nearly level and there is room. False if there is none.
    fn label(&mut self, path: &[Point], text: &Text, index: usize) -> bool {
        let bounds = |centre| text.clone().at(centre).bounds().grown(1.0);
        let tiny = path.iter().all(|&point| distance(point, path[0]) < text.width());
        // Successive levels favour opposite sides, which keeps their labels apart.
        let side = if index.is_multiple_of(2) { 0.1 } else { -0.1 } / self.frame.area.height();
        let spot = |pair: &[Point]| {
            let (x, y) = between(pair[0], pair[1], 0.5);
            let slope = (pair[1].1 - pair[0].1).abs() / distance(pair[0], pair[1]).max(1e-9);
            // A label would hide a tiny loop, so it stands above it.
            if tiny { (y, (x, y - text.size)) } else { (slope + side * y, (x, y)) }
        };
        let free = |spot: &(f64, Point)| {
            let bounds = bounds(spot.1);
            self.frame.area.grown(-2.0).encloses(&bounds)
                && self.labels.iter().all(|other| other.overlap(&bounds).is_none())
        };
        let spots = path.windows(2).filter(|pair| pair[0] != pair[1]).map(spot);
        let Some((_, centre)) = spots.filter(free).min_by(|a, b| a.0.total_cmp(&b.0)) else {
            return false;
        };
        self.labels.push(bounds(centre));
        self.marks.push(Mark::Text(text.clone().at(centre)));
        true
    }
}
