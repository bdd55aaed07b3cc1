//! Whatever loads can be shown and used, and shows the same once it is saved and loaded again.
#![no_main]

use priori_fuzz::{Bundle, eval, in_session, mutate};

/// Each suits some kind of result, and is an error for the others.
const USES: [&str; 16] = [
    "x.latex()",
    "x.resample(5)",
    "x.update(|p| 0)",
    "merge([x, x])",
    "x.log_evidence",
    "x.pdf([0, 1])",
    "x.quantile(0.3)",
    "x.draw(2)",
    "x.mean()",
    "x.band(0.68)",
    "x.covariance()",
    "x.errors",
    "x.loglike()",
    "x + x",
    "x.signal",
    "x.noise",
];

libfuzzer_sys::fuzz_mutator!(|input: &mut [u8], size: usize, most: usize, seed: u32| {
    mutate(input, size, most, seed)
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let folder = tempfile::tempdir().unwrap();
    let [path, copy] = ["first.npz", "copy.npz"].map(|name| folder.path().join(name));
    std::fs::write(&path, Bundle::new(input).zipped()).unwrap();
    in_session(|session| {
        let Ok(shown) = eval(session, &format!("let x = load({path:?}); x")) else { return };
        let uses = USES.map(|code| format!("try {{ print({code}); }} catch {{}}"));
        _ = eval(session, &uses.concat());
        if eval(session, &format!("x.save({copy:?})")).is_ok() {
            assert_eq!(eval(session, &format!("load({copy:?})")), Ok(shown));
        }
    });
});
