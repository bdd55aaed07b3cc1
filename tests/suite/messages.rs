//! Wrong scripts, and the exact message for each. `UPDATE_MESSAGES=1` rewrites the snapshots.

use crate::common::{attempt, root};

#[test]
fn wrong_scripts_get_their_messages() {
    const SCRIPT: &str = "=== ";
    let path = root().join("tests/data/messages.txt");
    let saved = std::fs::read_to_string(&path).unwrap();
    let scripts = Vec::from_iter(saved.lines().filter_map(|line| line.strip_prefix(SCRIPT)));
    assert!(scripts.len() >= 40);
    let mut found = String::new();
    for script in scripts {
        let message = attempt(script).expect_err(script);
        for name in
            ["i64", "f64", "Dynamic", "ImmutableString", "priori::", "rhai::", "Vec<", "anon$"]
        {
            assert!(!message.contains(name), "{message}");
        }
        found += &format!("{SCRIPT}{script}\n{}\n\n", message.trim_end());
    }
    if std::env::var_os("UPDATE_MESSAGES").is_some() {
        return std::fs::write(path, found).unwrap();
    }
    for (found, saved) in found.split(SCRIPT).zip(saved.split(SCRIPT)) {
        assert_eq!(found.trim(), saved.trim());
    }
}
