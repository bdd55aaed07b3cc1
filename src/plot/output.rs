//! Saving a figure in the format that its name asks for. A PNG is the SVG, rendered by resvg.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use resvg::{tiny_skia, usvg};

use super::figure::Figure;
use super::font::FONTS;
use super::layout::{Page, lay_out};
use super::{pdf, svg};
use crate::error::invalid;
use crate::monitor::Monitor;
use crate::{Error, Result, store};

const MOST_PIXELS: f64 = 4e7;

static DATABASE: LazyLock<Arc<usvg::fontdb::Database>> = LazyLock::new(|| {
    let mut fonts = usvg::fontdb::Database::new();
    for font in FONTS {
        fonts.load_font_source(usvg::fontdb::Source::Binary(Arc::new(font.file())));
    }
    Arc::new(fonts)
});

impl Figure {
    /// Writes the figure in the format that the extension names: `.pdf`, `.svg` or `.png`.
    pub fn save(&self, path: &Path) -> Result<()> {
        self.save_with(path, None, &Monitor::default())
    }

    /// `resolution` is that of a PNG, in dots per inch. The monitor hears of what is left out.
    pub fn save_with(&self, path: &Path, resolution: Option<f64>, monitor: &Monitor) -> Result<()> {
        let format = store::extension(path);
        if !["pdf", "svg", "png"].contains(&&*format) {
            invalid!(
                "cannot save a figure as `{}`: the name must end in .pdf, .svg or .png",
                path.display()
            );
        }
        let page = lay_out(self)?;
        self.warn_of_omissions(monitor);
        let bytes = match &*format {
            "pdf" => pdf::document(&page, self.size)?,
            "svg" => return store::write(path, svg::document(&page, self.size)?.as_bytes()),
            _ => self.pixels(&page, resolution)?,
        };
        let runs = page.texts().flat_map(|text| &text.line.runs);
        let missing = runs.flat_map(|run| run.text.chars().filter(|&c| !run.font.has(c)));
        let missing = String::from_iter(BTreeSet::from_iter(missing));
        if !missing.is_empty() {
            monitor.warn(&format!(
                "the font has no `{missing}`; save as SVG, which can use the viewer's fonts"
            ));
        }
        store::write(path, &bytes)
    }

    pub fn svg(&self) -> Result<String> {
        svg::document(&lay_out(self)?, self.size)
    }

    /// At 300 dots per inch, or fewer for a figure of more than about 50 square inches.
    pub fn png(&self) -> Result<Vec<u8>> {
        self.pixels(&lay_out(self)?, None)
    }

    fn pixels(&self, page: &Page, resolution: Option<f64>) -> Result<Vec<u8>> {
        let inches = self.size();
        let filling = |pixels: f64| (pixels / (inches.0 * inches.1)).sqrt();
        // Small text needs 110 dots to each inch of the page that it was laid out on.
        let (legible, most) = (110.0 * page.size.0 / self.size.0, filling(MOST_PIXELS));
        let resolution = resolution.unwrap_or(filling(4.5e6).min(300.0).max(legible).min(most));
        if !(10.0..=most).contains(&resolution) {
            invalid!("`dpi` must be from 10 to {} for this size, not {resolution}", most.floor());
        }
        let pixels = |inches: f64| (inches * resolution).round().max(1.0) as u32;
        let (width, height) = (pixels(inches.0), pixels(inches.1));

        let options = usvg::Options { fontdb: DATABASE.clone(), ..usvg::Options::default() };
        let svg = svg::document(page, self.size)?;
        let tree = usvg::Tree::from_str(&svg, &options).map_err(failure)?;
        let mut image =
            tiny_skia::Pixmap::new(width, height).ok_or_else(|| failure("it is too large"))?;
        image.data_mut().fill(255);
        let zoom = width as f32 / tree.size().width();
        resvg::render(&tree, tiny_skia::Transform::from_scale(zoom, zoom), &mut image.as_mut());
        encode(&image, resolution).map_err(failure)
    }
}

pub(super) fn failure(cause: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("cannot draw the figure: {cause}"))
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
    // A small image is meant for a web page, and takes little time to compress well.
    let small = image.width() * image.height() < 1_000_000;
    encoder.set_compression(if small { png::Compression::Default } else { png::Compression::Fast });
    encoder.set_filter(png::FilterType::Up);
    let (pixels, _) = image.data().as_chunks::<4>();
    let opaque: Vec<[u8; 3]> =
        pixels.iter().map(|&[red, green, blue, _]| [red, green, blue]).collect();
    let mut writer = encoder.write_header()?;
    writer.write_image_data(opaque.as_flattened())?;
    writer.finish()?;
    Ok(bytes)
}
