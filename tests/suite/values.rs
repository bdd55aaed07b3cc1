//! Vectors, matrices, tables and masks, and every function under hostile arguments.

use serde_json::json as literal;

use crate::common::{Folder, assert_near, attempt, json, number, priori, refused, session, text};

#[test]
fn parts_are_read_and_set() {
    let v = "let v = vec([1, 2, 3, 4]);";
    assert_eq!(
        text(&format!("{v} [v[-1], v[1..3], v[2..], v[[3, 0]], v[v > 2], v[vec([1.0])]]")),
        "[4.0, [2, 3], [3, 4], [4, 1], [3, 4], [2]]"
    );
    assert_eq!(text(&format!("{v} v[0] += 10; v[1..3] = 0; v[v == 4] = [7]; v")), "[11, 0, 0, 7]");
    assert_eq!(
        json("let m = eye(2); m[0][1] = 5; m[1] *= 2; m"),
        literal!([[1.0, 5.0], [0.0, 2.0]])
    );
    refused(&format!("{v} v[0.5]"), &["whole numbers", "0.5"]);
    refused(&format!("{v} v[vec([1, 2]) > 0]"), &["lengths differ"]);
    refused(&format!("{v} v.mean"), &["mean()"]);
}

#[test]
fn masks_combine_and_choose() {
    let v = "let v = vec([-1, 0.5, 2]);";
    assert_eq!(text(&format!("{v} (v > 0) & !(v > 1) | (v == -1)")), "[true, true, false]");
    assert_eq!(
        text(&format!("{v} [count(v > 0), any(v > 5), all(v > -2), 2 in v]")),
        "[2, false, true, true]"
    );
    refused(&format!("{v} where(v, 1, 0)"), &["comparison"]);
}

#[test]
fn complex_values_follow_their_algebra() {
    assert_eq!(text("complex(1, 2) * complex(3, -1) / 5"), "1 + 1i");
    assert_near(number("exp(complex(0, vec([PI, 0])))[0].re"), -1.0, 1e-15);
    assert_eq!(
        json("rfft([1, 2, 3, 4])"),
        literal!({ "re": [10.0, -2.0, -2.0], "im": [0.0, 2.0, 0.0] })
    );
    assert_eq!(number("abs(sum([complex(3, 0), complex(0, 4)]))"), 5.0);
    refused("complex(1, 2) < 1", &["real"]);
}

#[test]
fn tables_filter_and_print() {
    let t = "let t = table(#{ x: [1, 2, 3], kind: [\"a\", \"b\", \"a\"] });";
    assert_eq!(
        text(&format!("{t} t.y = t.x^2; t.filter((t.kind == \"a\") & (t.x > 0))")),
        "kind  x  y\na     1  1\na     3  9"
    );
    assert_eq!(text(&format!("{t} t.row(1)")), "#{ kind: \"b\", x: 2.0 }");
    refused(&format!("{t} t.knid"), &["did you mean `kind`"]);
    refused(&format!("{t} t.z = [1]"), &["lengths differ"]);
}

#[test]
fn sizes_past_the_limit_are_refused() {
    for code in [
        "zeros(1e12)",
        "eye(1e6)",
        "ones(1e5, 1e5)",
        "vec(0..1000000000000)",
        "normal(0, 1).draw(1e10)",
    ] {
        refused(code, &["268435456"]);
    }
}

/// Whatever a function makes of odd arguments, it must be a value or a message.
#[test]
fn no_arguments_cause_a_panic() {
    const SETUP: &str = "let md = model(|m| m.observe(\"y\", normal(m.param(\"a\", normal(0, 1)), 1), 1));
        let odd = [(), 0, -1, 2, 0.5, NAN, INF, \"\", [], [[]], [1, NAN], [3, 1, 2], zeros(0), zeros(0, 2), zeros(2, 0), eye(2), #{}, |x| x,
            complex(zeros(0), 0), zeros(2) > 1, table(#{}), table(#{ a: [] }), normal(0, 1).iid(0), flat(), dirichlet([1, 1]), plot()];
        let fit = md.sample(#{ draws: 1, chains: 1 }); odd.push(fit); odd.push(fit.a); odd.push(md);";
    let (entries, folder) = (session().help().to_vec(), Folder::new());
    // These only print, or end the script.
    let spared = ["exit", "print", "debug", "help", "sleep", "call", "type_of", "range"];
    for entry in entries
        .iter()
        .filter(|entry| entry.signature.contains('(') && !spared.contains(&entry.name()))
    {
        let name = entry.name();
        let code = format!(
            "try {{ {name}(); }} catch {{}}
            for (a, i) in odd {{
                try {{ `${{{name}(a)}}`; }} catch {{}}
                for (b, j) in odd {{
                    try {{ `${{{name}(a, b)}}`; }} catch {{}}
                    try {{ `${{{name}(a, b, odd[(i + j) % odd.len()])}}`; }} catch {{}}
                    try {{ `${{{name}(a, b, b)}}`; }} catch {{}}
                }}
            }}"
        );
        let output = priori(folder.path(), &["--seed", "1", "-e", &format!("{SETUP} {code}")], "");
        assert!(
            output.status.success(),
            "{}: {}",
            entry.signature,
            String::from_utf8_lossy(&output.stderr)
        );
    }
    let operators = [
        "a + b",
        "a ^ b",
        "a % b",
        "a @ b",
        "a < b",
        "a == b",
        "a & b",
        "a[b]",
        "a in b",
        "let c = a; c[b] = a",
        "for x in a {}",
        "-a",
    ];
    for operation in operators {
        let result = attempt(&format!(
            "{SETUP} for a in odd {{ for b in odd {{ try {{ {operation}; }} catch {{}} }} }}"
        ));
        assert_eq!(result, Ok(String::new()), "{operation}");
    }
}

#[test]
fn an_integer_cannot_be_indexed() {
    const SETUP: &str =
        "let n = 5; const K = 5; let p = #{ n: 5 }; let rows = [[5], 5]; let i = 1;";
    for code in [
        "n[0]",
        "n[0..2]",
        "K[i]",
        "p.n[0]",
        "rows[i][0]",
        "rows[i - 1][0][0].abs()",
        "len(rows)[0]",
    ] {
        refused(&format!("{SETUP} {code}"), &["integer cannot be indexed"]);
    }
    refused("[1, 2].set(2, 0)", &["index 2 is outside a list of 2"]);
    refused("fn first(x) { x[0] } first(5)", &["integer cannot be indexed"]);
    let others = r#"const T = table(#{ k: ["a", "b"] }); let a = [[1, 2], [true]]; let key = "k";
        a[0].push(3); a[0][0] += 4; let last = || a[0][-1];
        [a[0][0], a[1][0], last.call(), T.k[1], T[key][0], key[0], a[0].map(|x| -x)[1], a[a[0][1] - 1]]"#;
    assert_eq!(text(others), r#"[5, true, 3, "b", "a", 'k', -2, [true]]"#);
    assert_eq!(text("let v = vec(0..4); [v[1..=-1], v[..2], v[3..]]"), "[[1, 2, 3], [0, 1], [3]]");
}

#[test]
fn a_number_read_as_text_is_not_joined_to_a_number() {
    for code in ["x + 2", "2.5 + x", "x += 1", "x + vec([1, 2])"] {
        refused(&format!("let x = \"a, 1.5\".split(\",\")[1]; {code}"), &["parse_float"]);
    }
    assert_eq!(text(r#"let s = "x" + 1; s += 0.5; 2 + " " + s + "3""#), "2 x10.53");
}

#[test]
fn a_range_of_floats_stops_short_of_its_end() {
    let counts = "[[0.0, 1.0, 0.1], [1, 1.3, 0.1], [0, 1, 0.3], [1, 0, -0.25], [0, 3e-20, 1e-20], [1, 0, 0.5]]
        .map(|x| len(range(x[0], x[1], x[2])))";
    assert_eq!(text(counts), "[10, 3, 4, 4, 3, 0]");
    refused("range(0, 1, 0.0)", &["not zero"]);
}

#[test]
fn large_numbers_print_with_no_false_zeros() {
    assert_eq!(
        text("vec([1126259462.4, 1234567.8, 0.123456789])"),
        "[1126259462, 1234568, 0.123457]"
    );
}

#[test]
fn a_mask_that_became_numbers_is_not_taken_for_indices() {
    const SETUP: &str = "let v = vec([10, 20, 30]); let t = table(#{ x: v, ok: v > 15 });";
    for code in ["v[t.ok]", "t[t.ok]", "v[reversed(v > 15)]", "v[t.ok] = 0"] {
        refused(&format!("{SETUP} {code}"), &["could be a mask or indices"]);
    }
    let plain = "[v[t.ok > 0], v[t.ok.to_list()], v[..2][t.ok]]";
    assert_eq!(text(&format!("{SETUP} {plain}")), "[[20, 30], [10, 20, 20], [10, 20, 20]]");
}

#[test]
fn the_edges_of_domains() {
    assert_eq!(text("count(is_nan(acosh(-geomspace(1, 1e12, 999))))"), "999");
    assert_eq!(number("sqrt(conj(complex(-4, 0))).im"), -2.0);
    assert_eq!(number("let d = bernoulli(vec(1..100) / 100); sum(d.quantile(d.cdf(0)))"), 0.0);
    refused("clamp(20, 35, 15)", &["lower bound of `clamp` is above the upper"]);
    refused("vec(0..4)[3..1]", &["ends before it starts"]);
}
