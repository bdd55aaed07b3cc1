//! Showing a figure in the terminal: as an image where that is known to work, and otherwise as text.

use base64::prelude::{BASE64_STANDARD, Engine};
use priori::plot::Figure;

use super::terminal;

enum Protocol {
    Kitty,
    Iterm,
    Text,
}

/// From `PRIORI_GRAPHICS`, or else from what the terminal says it is. A multiplexer passes on no images.
fn protocol() -> Protocol {
    let variable = |name: &str| std::env::var(name).unwrap_or_default().to_lowercase();
    let multiplexed = !variable("TMUX").is_empty() || !variable("STY").is_empty();
    let names = match variable("PRIORI_GRAPHICS") {
        chosen if !chosen.is_empty() || multiplexed => chosen,
        _ => ["TERM", "TERM_PROGRAM", "LC_TERMINAL"].map(variable).join(" "),
    };
    match () {
        () if names.contains("kitty") || names.contains("ghostty") => Protocol::Kitty,
        () if names.contains("iterm") || names.contains("wezterm") => Protocol::Iterm,
        () => Protocol::Text,
    }
}

pub fn render(figure: &Figure) -> priori::Result<String> {
    /// The most that one escape of the Kitty protocol may carry.
    const CHUNK: usize = 4096;
    let columns = terminal_size::terminal_size().map_or(80, |(width, _)| usize::from(width.0));
    let (image, width) = (|| figure.png().map(|png| BASE64_STANDARD.encode(png)), columns.min(80));
    Ok(match protocol() {
        Protocol::Text => figure.characters(columns.saturating_sub(1), terminal::has_colour())?,
        Protocol::Iterm => format!("\x1b]1337;File=inline=1;width={width}:{}\x07", image()?),
        Protocol::Kitty => {
            let image = image()?;
            let escape = |start: usize| {
                let end = image.len().min(start + CHUNK);
                let head =
                    if start == 0 { format!("a=T,f=100,q=2,c={width},") } else { String::new() };
                format!(
                    "\x1b_G{head}m={};{}\x1b\\",
                    u8::from(end < image.len()),
                    &image[start..end]
                )
            };
            (0..image.len()).step_by(CHUNK).map(escape).collect()
        }
    })
}
