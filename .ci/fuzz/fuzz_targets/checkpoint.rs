//! A run that is resumed from any file ends, or stops when it is asked to.
#![no_main]

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use priori::inference::Checkpoint;
use priori_fuzz::{Bundle, eval, in_session, mutate};

const PATIENCE: Duration = Duration::from_millis(100);

libfuzzer_sys::fuzz_mutator!(|input: &mut [u8], size: usize, most: usize, seed: u32| {
    mutate(input, size, most, seed)
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (bundle, methods) = (Bundle::new(input), ["nuts", "ensemble", "metropolis", "nested"]);
    let named = |method: &&str| method.as_bytes() == bundle.get("method");
    let Some(method) = methods.into_iter().find(named) else { return };
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("fit.npz");
    std::fs::write(&path, bundle.zipped()).unwrap();
    _ = Checkpoint::status(&path);
    let job = include_str!("checkpoint.rhai");
    in_session(|session| {
        let (monitor, (running, ended)) = (session.monitor().clone(), mpsc::channel::<()>());
        let timer = std::thread::spawn(move || {
            if ended.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
                monitor.cancel();
            }
        });
        _ = eval(session, &format!("let method = {method:?}; let path = {path:?};\n{job}"));
        drop(running);
        timer.join().unwrap();
    });
});
