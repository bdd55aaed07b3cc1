//! Editing a manifest or a lock file keeps what it says of other libraries. Nothing is fetched.
#![no_main]

use std::path::Path;

use priori::project::{Document, Source};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let path = Path::new("priori.toml");
    let Ok(mut document) = Document::parse(path, text) else { return };
    _ = (document.name(), document.dependencies());
    let Ok(mut pins) = document.pins() else { return };
    let reread = |document: &Document| {
        Document::parse(path, &document.to_string()).and_then(|again| again.pins()).unwrap()
    };

    let mut lock = Document::empty_lock();
    for (name, (source, commit)) in &pins {
        lock.set(name, Some(source), commit.as_deref());
    }
    assert_eq!(reread(&lock), pins, "locked");

    let source = Source::Path("a \"folder\"".into());
    document.set("added", Some(&source), None);
    pins.insert("added".into(), (source, None));
    assert_eq!(reread(&document), pins, "added");
    let (first, _) = pins.pop_first().unwrap();
    document.set(&first, None, None);
    assert_eq!(reread(&document), pins, "removed");
});
