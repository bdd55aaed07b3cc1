//! Writing figures as SVG with plotters, and as PNG by rendering that SVG.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use plotters::prelude::{DrawingBackend, SVGBackend};
use plotters::style::text_anchor::{HPos, Pos, VPos};
use plotters::style::{FontDesc, FontFamily, FontStyle, FontTransform, RGBAColor, ShapeStyle};
use resvg::{tiny_skia, usvg};

use super::color::Color;
use super::figure::{Figure, POINTS_PER_INCH};
use super::geometry::{Point, Rectangle, dashes};
use super::layout::lay_out;
use super::mark::{Mark, Pen};
use super::text::Text;
use crate::error::invalid;
use crate::{Error, Result, store};

/// plotters rounds coordinates to integers, so it draws this many times too large.
const UNITS_PER_POINT: f64 = 10.0;
/// Verdana has nearly the same widths, for viewers without DejaVu.
const FONT: &str = "DejaVu Sans, Verdana, sans-serif";

static FONTS: LazyLock<Arc<usvg::fontdb::Database>> = LazyLock::new(|| {
    let mut fonts = usvg::fontdb::Database::new();
    fonts.load_font_source(usvg::fontdb::Source::Binary(Arc::new(dejavu::sans::regular())));
    Arc::new(fonts)
});

impl Figure {
    /// Writes the figure in the format that the extension names: `.svg` or `.png`.
    pub fn save(&self, path: &Path) -> Result<()> {
        let extension =
            path.extension().map(|extension| extension.to_string_lossy().to_lowercase());
        let bytes = match extension.as_deref() {
            Some("svg") => self.svg()?.into_bytes(),
            Some("png") => self.png()?,
            _ => invalid!(
                "cannot save a figure as `{}`: the name must end in .svg or .png",
                path.display()
            ),
        };
        store::write(path, &bytes)
    }

    pub fn svg(&self) -> Result<String> {
        Ok(self.document()?.0)
    }

    /// At 300 dots per inch, or fewer for a figure of more than about 50 square inches.
    pub fn png(&self) -> Result<Vec<u8>> {
        let (svg, page) = self.document()?;
        let inches = (self.size.0 / POINTS_PER_INCH, self.size.1 / POINTS_PER_INCH);
        let filling = |pixels: f64| (pixels / (inches.0 * inches.1)).sqrt();
        // Small text needs 110 dots to each inch of the page that it was laid out on.
        let legible = 110.0 * page.0 / self.size.0;
        let resolution = filling(4.5e6).min(300.0).max(legible).min(filling(4e7));
        let pixels = |inches: f64| (inches * resolution).round().max(1.0) as u32;
        let (width, height) = (pixels(inches.0), pixels(inches.1));

        let options = usvg::Options { fontdb: FONTS.clone(), ..usvg::Options::default() };
        let tree = usvg::Tree::from_str(&svg, &options).map_err(failure)?;
        let mut image =
            tiny_skia::Pixmap::new(width, height).ok_or_else(|| failure("it is too large"))?;
        image.data_mut().fill(255);
        let zoom = width as f32 / tree.size().width();
        resvg::render(&tree, tiny_skia::Transform::from_scale(zoom, zoom), &mut image.as_mut());
        encode(&image, resolution).map_err(failure)
    }

    /// The SVG, and the size of the page it was laid out on.
    fn document(&self) -> Result<(String, Point)> {
        let page = lay_out(self)?;
        let (width, height) = units(page.size);
        let mut drawing = String::new();
        let mut backend = SVGBackend::with_string(&mut drawing, (width as u32, height as u32));
        let background = Mark::Block(Rectangle::new((0.0, 0.0), page.size), Color::WHITE);
        [background].iter().chain(&page.marks).try_for_each(|mark| draw(&mut backend, mark))?;
        backend.present().map_err(failure)?;
        drop(backend);

        // The root is replaced, to give the true size and the settings that plotters lacks.
        let mut svg = format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{:.2}pt\" height=\"{:.2}pt\" \
             viewBox=\"0 0 {width} {height}\" fill-rule=\"evenodd\" stroke-linecap=\"round\" \
             stroke-linejoin=\"round\">\n",
            self.size.0, self.size.1
        );
        // Quotes in users' text are escaped, so only attributes can match below.
        for line in drawing.lines().skip(1) {
            // Plain `opacity` makes a renderer compose each shape on a layer of its own.
            let opacity = if line.starts_with("<polyline") {
                " stroke-opacity=\""
            } else {
                " fill-opacity=\""
            };
            let line = line.replace(" opacity=\"1\"", "").replace(" opacity=\"", opacity);
            svg += &line.replace(" stroke=\"none\"", "").replace(" stroke-width=\"0\"", "");
            svg.push('\n');
        }
        Ok((svg, page.size))
    }
}

fn failure(cause: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("cannot draw the figure: {cause}"))
}

fn units((x, y): Point) -> (i32, i32) {
    ((x * UNITS_PER_POINT).round() as i32, (y * UNITS_PER_POINT).round() as i32)
}

fn paint(Color(red, green, blue): Color, opacity: f64) -> RGBAColor {
    RGBAColor(red, green, blue, opacity)
}

fn draw(backend: &mut SVGBackend, mark: &Mark) -> Result<()> {
    let style = |pen: &Pen, width: f64| ShapeStyle {
        color: paint(pen.color, pen.opacity),
        filled: true,
        stroke_width: (width * UNITS_PER_POINT).ceil() as u32,
    };
    let placed = |path: &[Point]| path.iter().copied().map(units).collect::<Vec<_>>();
    match mark {
        Mark::Stroke(_, pen) if pen.width == 0.0 => Ok(()),
        Mark::Stroke(path, pen) if pen.dashed => {
            dashes(path, 2.0 + 1.5 * pen.width, 1.2 + 1.8 * pen.width)
                .iter()
                .try_for_each(|dash| backend.draw_path(placed(dash), &style(pen, pen.width)))
        }
        Mark::Stroke(path, pen) => backend.draw_path(placed(path), &style(pen, pen.width)),
        Mark::Fill(ring, pen) => backend.fill_polygon(placed(ring), &style(pen, 0.0)),
        Mark::Block(block, color) => {
            let (from, to) = (units((block.left, block.top)), units((block.right, block.bottom)));
            backend.draw_rect(from, to, &paint(*color, 1.0), true)
        }
        Mark::Dot(centre, pen) => {
            let radius = (pen.width / 2.0 * UNITS_PER_POINT).round() as u32;
            backend.draw_circle(units(*centre), radius, &style(pen, 0.0), true)
        }
        Mark::Text(text) if text.content.is_empty() => Ok(()),
        Mark::Text(Text { content, size, centre: (x, y), turned, color }) => {
            // plotters divides font sizes by 1.24, and anchors text 0.76 of the size above its
            // baseline; digits have their middle 0.36 above it.
            let size_in_units = (size * UNITS_PER_POINT).floor() * 1.24;
            let (anchor, turn) = match turned {
                true => ((x - 0.4 * size, *y), FontTransform::Rotate270),
                false => ((*x, y - 0.4 * size), FontTransform::None),
            };
            let font = FontDesc::new(FontFamily::Name(FONT), size_in_units, FontStyle::Normal);
            let style = font
                .transform(turn)
                .color(&paint(*color, 1.0))
                .pos(Pos::new(HPos::Center, VPos::Top));
            backend.draw_text(content, &style, units(anchor))
        }
    }
    .map_err(failure)
}

/// Records the resolution, so that the image has its true size in a document.
fn encode(
    image: &tiny_skia::Pixmap,
    resolution: f64,
) -> std::result::Result<Vec<u8>, png::EncodingError> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, image.width(), image.height());
    let per_metre = (resolution / 0.0254).round() as u32;
    encoder.set_pixel_dims(Some(png::PixelDimensions {
        xppu: per_metre,
        yppu: per_metre,
        unit: png::Unit::Meter,
    }));
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    encoder.set_filter(png::FilterType::Up);
    let (pixels, _) = image.data().as_chunks::<4>();
    let opaque: Vec<[u8; 3]> =
        pixels.iter().map(|&[red, green, blue, _]| [red, green, blue]).collect();
    let mut writer = encoder.write_header()?;
    writer.write_image_data(opaque.as_flattened())?;
    writer.finish()?;
    Ok(bytes)
}
