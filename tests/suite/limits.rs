//! Huge input, under a cap on memory and processor time.

use std::process::{Command, Output};

use crate::common::{Folder, session};
use crate::runs::{BINARY, errors, printed};

const GIGABYTES: usize = 3;
const SECONDS: usize = 60;

fn capped(code: &str) -> Output {
    let folder = Folder::with(code);
    let caps = format!("ulimit -c 0; ulimit -v {}; ulimit -t {SECONDS}", GIGABYTES << 20);
    let mut command = Command::new("sh");
    command.args(["-c", &format!("{caps}; exec \"$@\""), "sh", BINARY, "job.rhai"]);
    command.args(["--seed=1", "--threads=1", "--quiet"]).current_dir(folder.path());
    command.output().unwrap()
}

/// The rows of the table in docs/language.md.
#[test]
fn input_past_each_limit_is_refused() {
    const SETUP: &str = r#"let list = []; let text = "ab"; let long = linspace(0, 1, 1e5);
        fn wide(n) { model(|m| m.observe("y", normal(m.param("a", normal(0, 1).iid(n)), 1), zeros(n))) }
        let md = wide(2);"#;
    let (numbers, items, bytes) = ("268435456 numbers", "limit is 33554432", "bytes is too long");
    let cases = [
        ("zeros(1e5, 1e5)", numbers),
        ("outer(long, long)", numbers),
        ("diag(long)", numbers),
        ("ones(1e5, 1) @ ones(1, 1e5)", numbers),
        ("normal(long, 1).draw(1e5)", numbers),
        ("lkj(30, 1).draw(1e7)", numbers),
        ("md.sample().a[0] * long", numbers),
        ("model(|m| m.derive(\"d\", long * m.include(md).a[0])).sample(#{ live: 5000 })", numbers),
        ("model(|m| m.derive(\"d\", long * m.param(\"a\", normal(0, 1)))).draw(1e4)", numbers),
        ("range(0, 1, 1e-12)", numbers),
        ("md.sample(#{ draws: 1e8 })", numbers),
        ("md.sample(#{ warmup: 1e8 })", numbers),
        ("md.sample(#{ ess: 2e8 })", numbers),
        ("md.sample().resample(2e8)", numbers),
        ("wide(1000).sample(#{ live: 1e6 })", numbers),
        ("list.pad(1000000000000, 0)", items),
        ("list.pad(100000, long.to_list())", items),
        ("list.pad(10000000, #{ a: 1 })", items),
        ("list.pad(17000000, 0); list.append(list)", items),
        ("zeros(4e7).to_list()", items),
        ("md.draw(1e8)", items),
        ("text.pad(1000000000000, 'a')", bytes),
        ("text.pad(100000, 'a'); let copy = text; text.replace(\"a\", copy)", bytes),
        ("loop { text += text; }", bytes),
        (&format!("{}-2^2", "\n".repeat(70_000)), "65535 lines"),
        (&format!("{}-2^2", " ".repeat(70_000)), "65535 characters"),
        ("fn f(n) { f(n + 1) } f(0)", "nested over 200"),
        ("fn f(n) { integrate(|x| f(n + 1), 0, 1) } f(0)", "nested over 200"),
        ("import \"std/shapes\" as s; fn f(n) { [1].map(|x| f(n + x)) } f(0)", "nested too deep"),
        ("fn f(n) { model(|m| f(n + 1)) } f(0)", "nested over 200"),
        ("let f = |x| x; for i in 0..1000 { let g = f; f = |x| g.call(x); } f.call(1)", "over 200"),
        (&"(".repeat(5000), "Split the formula"),
        (&"[".repeat(5000), "Split the formula"),
        (&format!("1{}", " + 1".repeat(5000)), "Split the formula"),
        ("for i in 0..1000 { list = [list]; } model(|m| list)", "nested over 200"),
        ("let d = normal(0, 1); loop { d = mixture([0.5, 0.5], [d, d]); }", "1000000 arguments"),
        ("md.sample(#{ chains: 1001 })", "1000 chains"),
        ("md.sample(#{ max_depth: 21 })", "1 to 20"),
        ("md.sample(#{ walkers: 1e7 })", "5000000 walkers"),
        ("md.sample(#{ live: 1e7 })", "1000000 live points"),
        ("wide(2001).maximize()", "2000 parameters"),
        ("wide(2001).fisher(#{ a: zeros(2001) })", "2000 parameters"),
        ("wide(2001).sample(#{ live: 20 })", "2000 parameters"),
        ("wide(3000).sample(#{ method: \"ensemble\" })", "too many for an ensemble"),
        ("md.maximize(#{ starts: 1e8 })", "10000 `starts`"),
        ("campaign(\"runs\", 1e8, |i| i)", "10000000 items"),
    ];
    for (code, phrase) in cases {
        let output = capped(&format!("{SETUP}\n{code}"));
        let (said, start) = (errors(&output), &code[..code.len().min(80)]);
        assert!(output.status.code() == Some(1) && said.contains(phrase), "{start}\n{said}");
    }
}

#[test]
fn a_recursion_may_go_deep_through_closures() {
    let output =
        capped("fn f(n) { if n == 60 { n } else { [1].map(|x| f(n + x))[0] } } print(f(0));");
    assert_eq!(printed(&output), "60");
}

/// Each is past what a count can be, or makes one that is when it is squared or subtracted.
const HUGE: [&str; 9] = [
    "1000000000",
    "1e12",
    "9223372036854775807",
    "-9223372036854775807 - 1",
    "1e308",
    "-1e308",
    "NAN",
    "[-1e308, 1e308]",
    "[1000000000, 1000000000]",
];

/// Demands that each of `attempts` gives a value that can be shown, or else a message.
fn survives(setup: &str, attempts: &[String]) {
    let show = "fn show(x) { if type_of(x) == \"Figure\" { x.save(\"a.svg\") } else { `${x}` } }";
    let each = attempts.iter().enumerate();
    let each =
        each.map(|(i, code)| format!("\nprint({i}); try {{ show({{ {code} }}); }} catch {{}}"));
    let output = capped(&format!("{show} {setup} {}", String::from_iter(each)));
    let lines = String::from_utf8_lossy(&output.stdout);
    let last = lines.lines().rev().find_map(|line| attempts.get(line.parse::<usize>().ok()?));
    assert!(output.status.success(), "{setup} {last:?}: {}\n{}", output.status, errors(&output));
}

/// The parts of `code` between `separator`s, up to the first bracket that it does not open, and
/// the rest.
fn split(code: &str, separator: char) -> (Vec<String>, &str) {
    let (mut parts, mut part) = (Vec::new(), String::new());
    let (mut depth, mut closer, mut rest) = (0, None, "");
    for (at, character) in code.char_indices() {
        match (closer, character) {
            (Some(_), _) => closer = closer.filter(|&closer| closer != character),
            (_, '"' | '`') => closer = Some(character),
            (_, '|') if part.trim().is_empty() => closer = Some(character),
            (_, '(' | '[' | '{') => depth += 1,
            (_, ')' | ']' | '}') if depth > 0 => depth -= 1,
            (_, ')' | ']' | '}') => {
                rest = &code[at..];
                break;
            }
            _ if character == separator && depth == 0 => {
                parts.push(std::mem::take(&mut part));
                continue;
            }
            _ => {}
        }
        part.push(character);
    }
    parts.push(part);
    parts.retain(|part| !part.trim().is_empty());
    (parts, rest)
}

/// An example of the help, cut open at its last call of one function.
struct Example {
    setup: String,
    head: String,
    arguments: Vec<String>,
    tail: String,
}

impl Example {
    fn new(code: &str, name: &str) -> Option<Self> {
        let (statements, call) = (split(code, ';').0, format!("{name}("));
        let at = statements.iter().rposition(|statement| statement.contains(&call))?;
        let last = statements[at..].join(";");
        let (head, rest) = last.split_at(last.rfind(&call)? + call.len());
        let (arguments, tail) = split(rest, ',');
        let setup = statements[..at].iter().map(|statement| format!("{statement};")).collect();
        Some(Self { setup, head: head.into(), arguments, tail: tail.into() })
    }

    /// Argument `i` may be one past the last.
    fn with_argument(&self, i: usize, value: &str) -> String {
        let mut arguments = self.arguments.clone();
        arguments.splice(i..arguments.len().min(i + 1), [value.into()]);
        format!("{}{}{}", self.head, arguments.join(","), self.tail)
    }

    fn with_option(&self, key: &str, value: &str) -> String {
        let given = self.arguments.last().and_then(|last| last.trim().strip_prefix("#{"));
        let mut entries = given.map_or(Vec::new(), |given| split(given, ',').0);
        entries.retain(|entry| entry.split(':').next().map(str::trim) != Some(key));
        entries.push(format!("{key}: {value}"));
        let at = self.arguments.len() - usize::from(given.is_some());
        self.with_argument(at, &format!("#{{ {} }}", entries.join(",")))
    }

    /// As the message about an unknown one lists them.
    fn options(&self) -> Vec<String> {
        let said = errors(&capped(&format!("{}{}", self.setup, self.with_option("zzzzzzzz", "1"))));
        let listed = said.lines().find_map(|line| line.split_once("; there are "));
        let keys = listed.into_iter().flat_map(|(_, keys)| keys.split(", "));
        keys.filter(|key| key.chars().all(|c| c.is_ascii_graphic())).map(String::from).collect()
    }
}

/// Each example is changed in one place, so that the rest of the call is valid and the huge value
/// gets as far as it can.
#[test]
fn no_huge_argument_or_option_exhausts_memory_or_time() {
    // These end the script, or take as long as they are told to.
    let spared = ["exit", "sleep", "range"];
    let mut tried = 0;
    for entry in session().standard_help().iter().filter(|entry| !spared.contains(&entry.name())) {
        let Some(example) = Example::new(&entry.example, entry.name()) else { continue };
        let has_map = example.arguments.last().is_some_and(|last| last.trim().starts_with("#{"));
        let has_options = has_map || entry.signature.contains("options");
        let keys = if has_options { example.options() } else { Vec::new() };
        let mut attempts = Vec::new();
        for value in HUGE {
            attempts.extend((0..=example.arguments.len()).map(|i| example.with_argument(i, value)));
            attempts.extend(keys.iter().map(|key| example.with_option(key, value)));
        }
        survives(&example.setup, &attempts);
        tried += keys.len();
    }
    assert!(tried > 300, "only {tried} options were found");
}

#[test]
fn no_huge_argument_upsets_the_functions_of_rhai() {
    const NAMES: &str = "get set insert remove truncate chop splice extract split split_rev drain \
        retain index_of pop sub_string crop chars bits pad append to_hex to_binary set_tag range";
    let operators =
        ["a[b]", "a[b..c]", "a[b..=c]", "a[b] = c", "a << b", "a >> b", "a + b", "a - b"];
    let calls = NAMES.split(' ').flat_map(|name| {
        ["b", "b, c", "b..c", "b..=c", "b, c, a"].map(|arguments| format!("a.{name}({arguments})"))
    });
    let attempt = |call: String| {
        format!(
            "for a in all {{ for b in ends {{ for c in ends {{ let a = a; try {{ {call}; }} catch {{}} }} }} }}"
        )
    };
    survives(
        r#"let all = [[1, 2, 3], "aβc", "abc".to_blob(), 5, vec([1, 2]), timestamp()];
        let ends = [0, 1, -1, 1000000000000, 9223372036854775807, -9223372036854775807 - 1, 1e308, NAN];"#,
        &Vec::from_iter(calls.chain(operators.map(String::from)).map(attempt)),
    );
}
