//! The rewrite never spoils a script that Rhai can parse, and every error can be shown. None is run.
#![no_main]

use std::path::Path;

use priori_fuzz::in_session;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Err(error) = in_session(|session| session.check(Path::new("fuzz"), text)) {
        let shown = error.to_string();
        assert!(!error.message.starts_with("this is a fault in priori"), "{shown}");
    }
});
