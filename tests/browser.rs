//! The explorer in a real browser. It needs `chromium`, so only `--test browser` runs it.

use std::process::Command;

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

#[test]
fn the_explorer_answers_a_reader_in_chromium() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("plane.html");
    let script = "
        let of = |sd| model(|m| m.observe(`y`, normal(m.param(`t`, normal(0, 100)), sd), zeros(20)));
        calibrate(of.call(1), of.call(2), #{ t: 0 }).explorer(`plane.html`);";
    let mut priori = Command::new(env!("CARGO_BIN_EXE_priori"));
    assert!(priori.current_dir(&folder).args(["-e", script]).status().unwrap().success());
    let page = std::fs::read_to_string(&path).unwrap();
    assert!(!page.contains("http") && !page.contains("src="), "the page must need no other file");
    std::fs::write(&path, page + READER).unwrap();
    let output = Command::new("chromium")
        .args([
            "--headless",
            "--no-sandbox",
            "--disable-gpu",
            "--disable-background-networking",
            "--no-first-run",
            "--dump-dom",
        ])
        .arg(format!("--user-data-dir={}", folder.path().join("profile").display()))
        .arg(&path)
        .output()
        .expect("this test needs `chromium`, which .ci/run installs");
    let shown = String::from_utf8_lossy(&output.stdout);
    let title = shown.split("<title>").nth(1).and_then(|rest| rest.split("</title>").next());
    // 2Φ(0.9945/0.92) − 1 is 72.0%, and √(0.92² + 1) is 1.36.
    assert_eq!(title, Some("2 0.5 0|0.92 9.3 0|true|72.0|1.36 9.3 1|2 0.3 1|true|t"));
}
