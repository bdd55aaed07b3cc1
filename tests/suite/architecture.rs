//! The folders depend on each other as the table in docs/architecture.md says.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::common::root;

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

/// The names that follow `crate::`, alone or in braces.
fn used(code: &str) -> impl Iterator<Item = &str> {
    let paths = code.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(list) => list.split(';').next().unwrap().split(',').collect(),
        None => vec![rest],
    });
    paths.map(|path| path.trim().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap())
}

#[test]
fn each_folder_uses_only_those_below_it() {
    let page = std::fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    let section = page.split("\n## ").find(|section| section.starts_with("Folders")).unwrap();
    let mut rows = HashMap::new();
    for (row, line) in section.lines().filter(|line| line.starts_with("| `")).enumerate() {
        let names = line.split('|').nth(1).unwrap().split('`').skip(1).step_by(2);
        rows.extend(names.map(|name| (name, row)));
    }
    let source = root().join("src");
    for file in files(&source).into_iter().filter(|file| file.parent() != Some(&source)) {
        let folder = file.strip_prefix(&source).unwrap().iter().next().unwrap().to_str().unwrap();
        let own = rows.get(folder).unwrap_or_else(|| panic!("the table lacks `{folder}`"));
        let code = std::fs::read_to_string(&file).unwrap();
        for other in used(&code).filter(|&other| other != folder) {
            assert!(
                rows.get(other).is_none_or(|row| row > own),
                "{} uses `{other}`",
                file.display()
            );
        }
        assert!(folder == "script" || !code.contains("rhai::"), "{} uses Rhai", file.display());
    }
}
