//! Pages in a real browser, and figures in a real PDF reader. These need `chromium` and Poppler, so
//! only `--test browser` runs them.

use std::path::Path;
use std::process::Command;

use resvg::tiny_skia::Pixmap;
use serde_json::{Value, json};

/// Clicks and drags as a reader would, and leaves what the page then says in its title.
const READER: &str = r##"<script>
const said = [], note = () => said.push(["upsilon", "xi", "offset"].map(id => $(id + "-value").textContent).join(" "));
const look = () => ["quoted", "curve"].map(id => $(id).getAttribute("points")).concat($("repeats").innerHTML);
note();
const before = look();
document.querySelectorAll("#anchors button")[1].click();
note();
said.push(look().every((now, i) => now != before[i]), $("verdict").textContent.match(/[\d.]+(?=% of)/)[0]);
$("offset").value = 1;
$("offset").dispatchEvent(new Event("input"));
note();
const at = new DOMPoint(plane.x(0.3), plane.y(2)).matrixTransform($("plane").getScreenCTM());
$("plane").dispatchEvent(new PointerEvent("pointerdown", { clientX: at.x, clientY: at.y }));
note();
said.push($("verdict").textContent.includes("no unbiased"), $("own").textContent);
document.title = said.join("|");
</script>"##;

/// Runs a program in `folder`, and gives what it prints. It must not complain.
fn run(folder: &Path, program: &str, arguments: &[&str]) -> String {
    let output = Command::new(program).current_dir(folder).args(arguments).output();
    let output =
        output.unwrap_or_else(|_| panic!("this test needs `{program}`, which .ci/run installs"));
    let complaints = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && (program == "chromium" || complaints.is_empty()),
        "{complaints}"
    );
    String::from_utf8_lossy(&output.stdout).into()
}

fn priori(folder: &Path, script: &str) {
    run(folder, env!("CARGO_BIN_EXE_priori"), &["-e", script, "--seed", "4711"]);
}

/// The title of the page at `name`, once the script `reader` has run in it.
fn title(folder: &Path, name: &str, reader: &str) -> String {
    let page = std::fs::read_to_string(folder.join(name)).unwrap();
    std::fs::write(folder.join(name), page + reader).unwrap();
    let profile = format!("--user-data-dir={}", folder.join("profile").display());
    let quiet = [
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--disable-background-networking",
        "--no-first-run",
    ];
    let path = folder.join(name).display().to_string();
    let shown = run(
        folder,
        "chromium",
        &[&quiet[..], &["--window-size=600,800", "--dump-dom", &profile, &path]].concat(),
    );
    let title = shown.split("<title>").nth(1).and_then(|rest| rest.split("</title>").next());
    html_escape::decode_html_entities(title.unwrap()).into()
}

#[test]
fn the_explorer_answers_a_reader_in_chromium() {
    let folder = tempfile::tempdir().unwrap();
    let script = "
        let of = |sd| model(|m| m.observe(`y`, normal(m.param(`t`, normal(0, 100)), sd), zeros(20)));
        calibrate(of.call(1), of.call(2), #{ t: 0 }).explorer(`plane.html`);";
    priori(folder.path(), script);
    let page = std::fs::read_to_string(folder.path().join("plane.html")).unwrap();
    assert!(!page.contains("http") && !page.contains("src="), "the page must need no other file");
    // 2Φ(0.9945/0.92) − 1 is 72.0%, and √(0.92² + 1) is 1.36.
    let expected = "2 0.5 0|0.92 9.3 0|true|72.0|1.36 9.3 1|2 0.3 1|true|t";
    assert_eq!(title(folder.path(), "plane.html", READER), expected);
}

/// Reads a report, and measures its figures as the browser has laid them out.
const INSPECTOR: &str = r##"<script>
const all = (query, within = document) => [...within.querySelectorAll(query)];
const words = query => all(query).map(element => element.textContent);
const box = element => element.getBoundingClientRect();
const inside = (a, b) => a.left >= b.left && a.right <= b.right && a.top >= b.top && a.bottom <= b.bottom;
document.title = JSON.stringify({
  title: [document.title, ...words("h1")],
  verdict: words("#verdict p")[0].split(":")[0],
  names: words("#summary td:first-child"),
  large: words("#summary tr:last-child td")[1],
  facts: words("dd"),
  script: words("pre")[0],
  figures: all("svg").map(svg => box(svg).height > 200 && all("text", svg).every(text => inside(box(text), box(svg)))),
  fits: document.documentElement.scrollWidth <= innerWidth,
  foreign: all("script, img, a, link, iframe, [src], [href], [onerror]").length - 1,
});
</script>"##;

#[test]
fn a_report_reads_whole_in_chromium_and_users_text_stays_text() {
    let folder = tempfile::tempdir().unwrap();
    let script = r#"
// </pre><script>document.body.remove()</script> &amp;
model(|m| {
    m.param("<img src=x onerror=f()>", normal(0, 1));
    m.param("s8", normal(1e-21, 1e-22), #{ label: `$\sigma_8 <a>$` });
    m.param("</svg>", normal(4009, 12));
}).sample(#{ method: "prior", draws: 5000 }).report("fit.html", #{ title: "</title><a href=x>" });"#;
    priori(folder.path(), script);
    let seen: Value = serde_json::from_str(&title(folder.path(), "fit.html", INSPECTOR)).unwrap();
    let expected = json!({
        "title": ["</title><a href=x>", "</title><a href=x>"],
        "verdict": "Converged",
        "names": ["<img src=x onerror=f()>", "σ₈ < a>", "</svg>"],
        "large": "4009 ± 12",
        "facts": [env!("CARGO_PKG_VERSION"), "4711"],
        "script": script,
        "figures": [true, true],
        "fits": true,
        "foreign": 0,
    });
    assert_eq!(seen, expected);
}

#[test]
fn a_pdf_has_real_text_and_looks_like_the_png() {
    let folder = tempfile::tempdir().unwrap();
    let script = r#"
        let x = linspace(0, 6, 30);
        let left = plot(x, sin(x), #{ label: ") Tj (\\ 100%", dashed: true }).band(x, sin(x) - 0.3, sin(x) + 0.3)
            .points(x, cos(x), #{ yerr: 0.1, size: 6 }).xlabel(`$\Omega_\mathrm{m} h^2$`).ylabel(`$\sqrt{\mathbf{k}}$ in Δχ²`);
        let z = outer(x, x, |x, y| sin(x) * y);
        let figure = panels([left, plot().heatmap(x, x, z).exclusion(x, x, z, #{ above: 2 })]).size(7, 3);
        figure.save("a.pdf");
        figure.save("a.png", #{ dpi: 200 });"#;
    priori(folder.path(), script);
    let words = run(folder.path(), "pdftotext", &["-raw", "a.pdf", "-"]);
    assert!([") Tj (\\ 100%", "Ωm", "Δχ²"].iter().all(|wanted| words.contains(wanted)), "{words}");
    let fonts = run(folder.path(), "pdffonts", &["a.pdf"]);
    assert_eq!(
        fonts.lines().skip(2).map(|font| font.contains("yes yes yes")).collect::<Vec<_>>(),
        [true; 3]
    );

    run(folder.path(), "pdftoppm", &["-r", "200", "-png", "-singlefile", "a.pdf", "b"]);
    let [ours, theirs] =
        ["a.png", "b.png"].map(|name| Pixmap::load_png(folder.path().join(name)).unwrap());
    assert_eq!((theirs.width(), theirs.height()), (1400, 600));
    // The renderers smooth edges differently, so tiles of 20 pixels are compared, in each colour.
    let tiles = |image: &Pixmap| {
        let mut sums = vec![0.0; 70 * 30 * 4];
        for (index, &byte) in image.data().iter().enumerate() {
            let (row, column) = (index / 4 / 1400, index / 4 % 1400);
            sums[(row / 20 * 70 + column / 20) * 4 + index % 4] +=
                f64::from(byte) / (400.0 * 255.0);
        }
        sums
    };
    let worst =
        tiles(&ours).iter().zip(tiles(&theirs)).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
    assert!(worst < 0.1, "{worst}");
}
