//! No label acts as markup in any format, and a figure shows all of one.
#![no_main]

use priori::plot::{Figure, Panel, tex};
use roxmltree::Document;

/// The text of a document that has no elements but those `allowed`.
fn shown(xml: &str, allowed: &[&str]) -> String {
    let document = Document::parse(xml).unwrap();
    let mut elements = document.descendants().filter(|node| node.is_element());
    assert!(elements.all(|node| allowed.contains(&node.tag_name().name())), "{xml}");
    document.descendants().filter(|node| node.is_text()).filter_map(|node| node.text()).collect()
}

/// Braces and formulas close, and nothing starts a comment, a cell, a row or a definition.
fn is_contained(latex: &str) -> bool {
    let (mut characters, mut depth, mut dollars) = (latex.chars(), 0, 0);
    while let Some(character) = characters.next() {
        match character {
            '\\' if matches!(characters.next(), None | Some('\\')) => return false,
            '%' | '&' | '#' => return false,
            '}' if depth == 0 => return false,
            '{' => depth += 1,
            '}' => depth -= 1,
            '$' => dollars += 1,
            _ => {}
        }
    }
    depth == 0 && dollars % 2 == 0
}

libfuzzer_sys::fuzz_target!(|label: &str| {
    // Names from files reach figures and tables unchecked.
    _ = tex::check(label);
    assert!(is_contained(&tex::latex(label)), "{}", tex::latex(label));
    assert!(!tex::markdown(label).contains('\n'));
    shown(&format!("<p>{}</p>", tex::html(label)), &["p", "i", "sub", "sup"]);

    let mut panel = Panel::default();
    (panel.x.label, panel.x.ticks) = (Some(label.into()), Some(Vec::new()));
    panel.y.ticks = Some(Vec::new());
    let svg = Figure::single(panel).svg().unwrap();
    let drawn = shown(&svg, &["svg", "rect", "polyline", "path", "text", "tspan"]);
    let digits = |text: &str| String::from_iter(text.chars().filter(char::is_ascii_digit));
    assert!(label.contains('$') || digits(&drawn) == digits(label), "{drawn}");
    assert!(digits(&drawn).len() >= digits(label).len(), "{drawn}");
});
