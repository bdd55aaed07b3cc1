//! The real prompt, through a pseudo-terminal; and what it completes.

use std::path::Path;
use std::process::Command;

use priori::script::Completion;
use rexpect::session::{PtySession, spawn_command};

use crate::common::session;

struct Terminal(PtySession);

impl Terminal {
    fn open(folder: &Path, variables: &[(&str, &str)]) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_priori"));
        command.current_dir(folder).env_clear().env("PRIORI_HISTORY", folder.join("history"));
        command.env("TERM", "xterm").envs(variables.iter().copied());
        let mut terminal = Self(spawn_command(command, Some(120_000)).unwrap());
        terminal.wait(">> ");
        terminal
    }

    fn keys(&mut self, keys: &str) -> &mut Self {
        self.0.send(keys).unwrap();
        self.0.flush().unwrap();
        self
    }

    /// What was shown before `text`.
    #[track_caller]
    fn wait(&mut self, text: &str) -> String {
        self.0.exp_string(text).unwrap()
    }

    /// What the entry printed. The editor asks for bracketed paste each time that it starts to read.
    #[track_caller]
    fn result(&mut self) -> String {
        self.wait("\x1b[?2004l");
        self.wait("\x1b[?2004h")
    }

    #[track_caller]
    fn says(&mut self, entry: &str, expected: &str) -> String {
        let shown = self.keys(&format!("{entry}\r")).result();
        assert!(shown.contains(expected), "{entry}\ngave {shown:?}");
        shown
    }
}

#[test]
fn it_completes_and_reads_on() {
    let folder = tempfile::tempdir().unwrap();
    let mut terminal = Terminal::open(folder.path(), &[]);
    terminal.says("let luminosity = 21;", "");
    terminal.says("2 * lumino\t", "42");
    terminal.says("linspa\t(0, 1, 3)", "0.5");
    terminal.says("fn cube(x) {\rx^3\r}", "");
    terminal.says("cube(ans[2] + 4)", "125");
    terminal.says("\x1b[200~let a = 6;\nlet b = 7;\na * b * 10\x1b[201~", "420");
    terminal.says("let \\alph\t = 17;", "");
    terminal.says(":vars", "cube");
    terminal.says(":save typed.rhai", "");
    let output = crate::common::priori(folder.path(), &["typed.rhai"], "");
    assert!(String::from_utf8_lossy(&output.stdout).contains("125"), "{output:?}");
    assert!(std::fs::read_to_string(folder.path().join("typed.rhai")).unwrap().contains("α = 17"));

    // The history outlives the process, and can be searched.
    let mut later = Terminal::open(folder.path(), &[]);
    later.says("\x12= 21", "");
    later.says("luminosity + 100", "121");
}

#[test]
fn an_error_or_ctrl_c_leaves_the_state_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let mut terminal = Terminal::open(folder.path(), &[]);
    terminal.says("import \"std/shapes\" as shapes; const K = 4; let x = 111;", "");
    terminal.says("x = 222; nothing", "unknown variable");
    terminal.says("x + K", "115");

    let model = "model(|m| m.observe(\"y\", normal(m.param(\"a\", normal(0, 1)), 1), 0))";
    terminal.keys(&format!("x = 333; {model}.sample(#{{ ess: 1e8 }})\r")).wait("sampling");
    terminal.keys("\x03").wait("interrupted");
    terminal.wait("\x1b[?2004h");
    terminal.says("let kept = ans; [x, kept.len() > 0, type_of(kept)]", "[111, true, \"Draws\"]");

    terminal.keys("print(6 * 111); loop { x += 1; }\r").wait("666");
    terminal.keys("\x03").wait("interrupted");
    terminal.wait("\x1b[?2004h");
    terminal.says("x + 1", "112");
    terminal.says(":reset", "");
    terminal.says("x", "unknown variable");
}

#[test]
fn figures_and_colour_suit_the_terminal() {
    let folder = tempfile::tempdir().unwrap();
    let figure = "plot([0, 1], [0, 1]).xlabel(\"mass\")";
    let coloured = Terminal::open(folder.path(), &[]).says(figure, "mass");
    assert!(coloured.contains("\x1b[38;2;"));
    let mut plain = Terminal::open(folder.path(), &[("NO_COLOR", "1")]);
    assert!(!plain.says(figure, "mass").contains("\x1b[3"));
    assert!(!plain.says("nothing", "unknown variable").contains("\x1b["));
    // The signature of a PNG file, in base 64.
    Terminal::open(folder.path(), &[("TERM", "xterm-kitty")]).says(figure, ";iVBORw0KGgo");
    Terminal::open(folder.path(), &[("TERM_PROGRAM", "iTerm.app")]).says(figure, ":iVBORw0KGgo");
}

#[test]
fn completion_knows_what_can_follow() {
    let mut session = session();
    let setup = "import \"std/cosmology\" as cosmo; let t = table(#{ mass: [1, 2] });
        let md = model(|m| m.param(\"slope\", normal(0, 1))); let fit = md.sample();";
    session.eval("setup", setup).unwrap();
    for (line, wanted, unwanted) in [
        ("lins", "linspace", "lines"),
        ("1 + fi", "fit", "for"),
        ("fit.s", "slope", "sample"),
        ("md.s", "sample", "summary"),
        ("fit.slope.q", "quantile", "q"),
        ("t.m", "mass", "maximize"),
        ("md.sample(#{ dr", "draws", "draw"),
        ("cosmo::lum", "luminosity_distance", "luminosity"),
        ("import \"std/wa", "std/waves", "std/shapes"),
        ("\\Omeg", "Ω", "ω"),
    ] {
        let Completion::Words(_, words) = session.complete(line) else { panic!("{line}") };
        let has =
            |word: &str| words.iter().any(|found| found.trim_end_matches(['(', ':', ' ']) == word);
        assert!(has(wanted) && !has(unwanted), "{line}: {words:?}");
    }
    assert_eq!(session.complete("read_table(\"da"), Completion::Path);
    assert!(session.hint("x + linspace(0, ").unwrap().starts_with("linspace("));
}
