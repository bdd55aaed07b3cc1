//! `save` and `load`.

use std::io::Write;

use priori::store::Archive;

use crate::common::{Folder, assert_near, number, refused, sample, text};

const LINE: &str = r#"let y = [1.2, 0.7, 1.9];
let md = model(|m| {
    let a = m.param("a", uniform(-5, 5), #{ label: "\\alpha" });
    let v = m.param("v", normal([0, 0], 1));
    m.derive("grid", outer(v, vec([1, 2, 3])));
    m.observe("y", normal(a + v[0], 1), y);
});"#;

/// All that a script can see of some draws.
const SEEN: &str = "fn seen(f) { to_json([f, f.summary(), f.verdict(), f.weights, f.method, f.seed,
    f.calls, f.divergences, f.loglike().unweighted()]) }";

#[test]
fn draws_of_every_sampler_come_back_whole() {
    let folder = Folder::new();
    for made in [
        "sample(#{ draws: 50, warmup: 50 })",
        "sample(#{ method: \"ensemble\", draws: 20, warmup: 20, chains: 2 })",
        "sample(#{ method: \"metropolis\", draws: 50, warmup: 200 })",
        "sample(#{ method: \"prior\", draws: 50 })",
        "sample(#{ live: 50 })",
        "sample(#{ live: 50 }).update(|p| -p.a^2)",
        "sample(#{ live: 50 }).update(|p| -p.a^2).resample(70)",
    ] {
        let code = format!(
            "{LINE} {SEEN} let fit = md.{made}; fit.save(\"$/f.npz\");
            load(\"$/f.npz\").save(\"$/g.npz\"); seen(load(\"$/g.npz\")) == seen(fit)"
        );
        assert_eq!(folder.text(&code), "true", "{made}");
    }
}

#[test]
fn the_saved_likelihood_is_that_of_each_saved_row() {
    let folder = Folder::new();
    for options in [
        "draws: 30, warmup: 50",
        "method: \"ensemble\", draws: 10, warmup: 20, chains: 2",
        "method: \"metropolis\", draws: 30, warmup: 200",
        "live: 40",
    ] {
        folder.text(&format!(
            "{LINE} md.sample(#{{ {options} }}).save(\"$/f.npz\"); let f = load(\"$/f.npz\");
            let again = y.map(|y| -(y - f.a.unweighted() - f.v[0].unweighted())^2 / 2 - log(2 * PI) / 2);
            assert(abs(again[0] + again[1] + again[2] - f.loglike().unweighted()).max() < 1e-10)"
        ));
    }
}

#[test]
fn loaded_draws_are_compared_and_take_only_their_own_model() {
    let folder = Folder::new();
    let other = LINE.replace("1.9", "1.8");
    folder.text(&format!(
        "{LINE} let fit = md.sample(#{{ live: 40 }}); fit.save(\"$/f.npz\");
        assert_close(compare(#{{ a: fit, b: load(\"$/f.npz\") }}).probability[0], 0.5, 1e-12);
        assert(load(\"$/f.npz\", #{{ model: md }}).predict().len() == fit.len())"
    ));
    let compared = "compare(#{ a: md.sample(#{ live: 40 }), b: load(\"$/f.npz\") })";
    refused(&folder.code(&format!("{other} {compared}")), &["different data"]);
    refused(&folder.code("load(\"$/f.npz\").predict()"), &["model: md"]);
    for (old, new, what) in [
        ("1.9", "1.8", "data"),
        ("a + v[0]", "a - v[0]", "likelihoods"),
        ("-5, 5", "-4, 6", "differ"),
        ("\"v\"", "\"w\"", "parameters"),
    ] {
        let code = format!("{} load(\"$/f.npz\", #{{ model: md }})", LINE.replace(old, new));
        refused(&folder.code(&code), &["not the model", what]);
    }
}

#[test]
fn a_file_keeps_its_script_and_seed_however_long() {
    let folder = Folder::new();
    for padding in [0, 70_000] {
        let code = format!(
            "// {}\n{LINE} md.sample(#{{ method: \"prior\", draws: 5 }}).save(\"$/f.npz\")",
            "x".repeat(padding)
        );
        folder.text(&code);
        assert_eq!(folder.text("provenance(\"$/f.npz\").scripts[0].text"), folder.code(&code));
        assert_eq!(folder.text("provenance(\"$/f.npz\").seed"), "1");
    }
}

#[test]
fn a_file_from_a_newer_version_is_refused_by_name() {
    let folder = Folder::new();
    folder.text(&format!("{LINE} md.sample(#{{ method: \"prior\", draws: 5 }}).save(\"$/f.npz\")"));
    let mut bytes = folder.read("f.npz");
    let at = bytes.windows(10).position(|window| window == b"\"format\":1").unwrap();
    bytes[at + 9] = b'7';
    folder.write("f.npz", bytes);
    refused(&folder.code("load(\"$/f.npz\")"), &["format 7", "priori 0.", "newer"]);
}

#[test]
fn densities_come_back_with_all_that_they_can_do() {
    let folder = Folder::new();
    let data = "let x = mixture([0.5, 0.5], [normal(2, 0.3), normal(4, 0.5)]).draw(200);";
    for made in [
        "density(x, #{ grid: 30 })",
        "density(x, #{ grid: 30 }).at(0.4)",
        "density(x, #{ grid: 30, stretch: true, weights: x })",
        "density(x, #{ grid: 30, periodic: true, bounds: [0, 2 * PI] })",
        "density(x, #{ grid: 30, moments: [|x| x, |x| x^2] })",
        "density(x, normal(0, 1).draw(200), #{ grid: 8 })",
    ] {
        folder.text(&format!(
            "fn seen(d) {{ to_json([`${{d}}`, d.grid, d.values, d.mean(), d.tally, d.maxent.values, d.at(0.7).values]) }}
            {data} let d = {made}; d.save(\"$/d.npz\"); assert(seen(load(\"$/d.npz\")) == seen(d));
            let one = d.ensemble(1)[0]; one.save(\"$/e.npz\"); assert(seen(load(\"$/e.npz\")) == seen(one));"
        ));
    }
    folder.text(&format!(
        "{data} let d = density(x, #{{ grid: 20 }}); d.save(\"$/d.npz\"); let e = load(\"$/d.npz\");
        assert(to_json([d.band(0.68), d.curve, d.k]) == to_json([e.band(0.68), e.curve, e.k]))"
    ));
    refused(&folder.code("normal(0, 1).save(\"$/d.npz\")"), &["tabulated"]);
}

#[test]
fn fisher_matrices_calibrations_and_arrays_come_back_whole() {
    Folder::new().text(&format!(
        r#"{LINE} fn again(x) {{ x.save("$/x.npz"); load("$/x.npz") }}
        let f = md.fisher(#{{ a: 1 / 3, v: [0, 1e-21] }});
        assert(to_json([`${{f}}`, f.matrix, f.errors]) == to_json([`${{again(f)}}`, again(f).matrix, again(f).errors]));
        let c = calibrate(#{{ jacobian: [[1], [2]], model: [eye(2)], truth: [diag([1, 3])] }});
        assert(to_json([`${{c}}`, c.signal, c.noise]) == to_json([`${{again(c)}}`, again(c).signal, again(c).noise]));
        let all = #{{ m: eye(2) / 3, n: -INF, "../v": vec([0.1]) }};
        assert(to_json(again(all)) == to_json(all));
        all.m.save("$/m.npy"); assert(to_json(load("$/m.npy")) == to_json(all.m));"#
    ));
}

#[test]
fn every_sample_of_format_1_opens() {
    // The numbers are those that NumPy finds in the files.
    for (kind, code, expected) in [
        ("chains", "x.a.mean()", 1.6042963398052925),
        ("chains", "x.calls + x.table().chain.sum()", 2574.0),
        ("nested", "x.a.mean()", 1.504241506162257),
        ("nested", "x.log_evidence", -5.260048699151148),
        ("updated", "x.loglike().unweighted()[9]", -3.8321856646641423 - 0.025714890270029867),
        ("density", "x.values[4]", 0.013431008898326748),
        ("density", "x.band(0.5).len()", 16.0),
        ("fisher", "x.matrix[0][1]", 3.0),
        ("calibration", "x.signal.upsilon[0]", 2f64.sqrt()),
        ("table", "x.filter(x.name == \"θ\").x[0] * 1e21", 1.0),
        ("arrays", "x.m[1][1] + x.n", 4.0),
    ] {
        let path = sample(&format!("format-1-{kind}.npz"));
        assert_near(number(&format!("let x = load({path}); {code}")), expected, 1e-12);
    }
    // A later release has to know the model again, too.
    let path = sample("format-1-chains.npz");
    let script = text(&format!("provenance({path}).scripts[0].text"));
    let (model, _) = script.split_once("let made").unwrap();
    assert_eq!(number(&format!("{model} load({path}, #{{ model: md }}).predict().len()")), 40.0);
}

#[test]
fn a_failed_save_leaves_the_earlier_file() {
    let folder = Folder::new();
    folder.write("f.npz", "earlier");
    let failure = priori::store::write_with(&folder.path().join("f.npz"), |file| {
        file.write_all(&[0; 1 << 20])?;
        Err(std::io::ErrorKind::StorageFull.into())
    });
    assert!(failure.is_err());
    assert_eq!(folder.read("f.npz"), b"earlier");
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn no_damage_to_a_file_gives_other_contents() {
    let folder = Folder::new();
    let seen = |archive: Archive| format!("{archive:?}");
    folder.text("table(#{ x: [1, 2] }).save(\"$/t.npz\")");
    let (whole, path) = (folder.read("t.npz"), folder.path().join("t.npz"));
    let table = |archive: Archive| archive.take::<priori::math::table::Table>("table");
    let original = table(Archive::read(&path).unwrap()).unwrap();
    for at in 0..whole.len() {
        folder.write("t.npz", &whole[..at]);
        assert!(Archive::read(&path).map(seen).is_err(), "cut at {at}");
        let mut changed = whole.clone();
        changed[at] ^= 0x11;
        folder.write("t.npz", changed);
        assert!(
            Archive::read(&path).and_then(table).ok().is_none_or(|found| found == original),
            "{at}"
        );
    }
}

#[test]
fn an_archive_that_expands_enormously_is_refused() {
    let folder = Folder::new();
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    zip.start_file("0.npy", zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(&vec![0; 8 << 20]).unwrap();
    (1..100).for_each(|copy| zip.deep_copy_file("0.npy", &format!("{copy}.npy")).unwrap());
    let bytes = zip.finish().unwrap().into_inner();
    for name in ["bomb.npz", "bomb.xlsx"] {
        folder.write(name, &bytes);
        refused(&folder.code(&format!("load(\"$/{name}\")")), &["limit of 256 MiB"]);
    }
    let header = b"{'descr': '<f8', 'fortran_order': False, 'shape': (99999999, 99999999999), }";
    folder.write("a.npy", [&b"\x93NUMPY\x01\x00"[..], &[header.len() as u8, 0], header].concat());
    refused(&folder.code("load(\"$/a.npy\")"), &["too large"]);
}
