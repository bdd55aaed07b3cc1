//! Each trap of stock Rhai gives the number that a scientist reads, or an error that says what to write.

use rand::RngExt;

use crate::common::{attempt, number, refused, text};

macro_rules! gives {
    ($($name:ident: $($code:literal => $expected:literal),+;)*) => {$(
        #[test]
        fn $name() {
            $(assert_eq!(text($code), $expected, "{}", $code);)+
        }
    )*};
}

gives! {
    a_power_binds_before_a_minus:
        "let x = 3; -x**2" => "-9", "-2**2" => "-4", "-2.5^2" => "-6.25", "5 - -2^2" => "9",
        "let v = [3]; -v[0]^2 // a remark" => "-9", "-abs(-3)^2^-1" => "-1.7320508075688772",
        "let x = 2; `${-x^2} and ${-x^3}`" => "-4 and -8", "let x = 2; if true { } -x^2" => "-4",
        "let σ = 2; let p = #{ a: 3 }; -σ^2 * -p.a^2" => "36", "-if true { 2 } else { 3 }^2" => "-4",
        "let x = 2; -x\r\n  ^2" => "-4", "fn f() { 3 } -f()^2" => "-9", "let x = 3; x -2^2" => "-1";
    a_method_binds_before_a_minus: "-2.0.abs()" => "-2.0", "-2.abs()" => "-2";
    comparisons_are_exact:
        "1e-20 > 0.0" => "true", "1e-20 == 0" => "false", "0 < 1e-300" => "true", "0.1 + 0.2 == 0.3" => "false",
        "[0.0, 1e-20].index_of(1e-20)" => "1", "let a = [0.0, 1e-20]; a.dedup(); a.len()" => "2", "2 in [2.0]" => "true",
        "[1e-20] == [0.0]" => "false", "NAN != NAN" => "true", "NAN >= 0" => "false", "\"a\" < \"b\"" => "true";
    division_is_true_division:
        "1/2" => "0.5", "4**(1/2)" => "2.0", "1/0" => "Inf", "let p = #{ n: 1 }; p.n /= 2; p.n" => "0.5",
        "let a = [1]; a[0] /= 4; a[0]" => "0.25", "const N = 1; N / 4" => "0.25", "div(-7, 2)" => "-4";
    integers_do_not_overflow: "2 ** -1" => "0.5", "10 ** 20" => "1e20", "2**3**2" => "512", "9223372036854775807 + 1" => "9.223372036854776e18";
    a_caret_is_a_power: "3 ^ 2" => "9", "10^-3" => "0.001", "let x = 3; x ^= 2; x" => "9";
    log_is_natural: "log(exp(2))" => "2.0", "log10(100)" => "2.0";
    integers_serve_as_floats: "sqrt(4)" => "2.0", "exp(0)" => "1.0", "max(1, 2.5)" => "2.5", "[1, 2, 3][floor(3 / 2)]" => "2";
    remainders_take_the_sign_of_the_divisor: "-7 % 3" => "2", "7 % -3" => "-2", "let x = -1.5; x %= 1; x" => "0.5";
    a_missing_key_can_have_a_default: "let p = #{ a: 1 }; p.get(\"b\") ?? 2" => "2";
    reserved_words_are_free: "let new = #{ default: 2 }; new.default + [1, 3].var()" => "4.0";
    a_closure_may_use_its_receiver:
        "let y = [2, 4]; y.map(|v| v / y.len())" => "[1.0, 2.0]",
        "let d = #{ y: [1, 5] }; d.y.filter(|v| v > d.y[0]).map(|v| -v^2 + d.y.len())" => "[-23]",
        "let v = vec([1, 2]); -v.map(|x| x * v.len()).sum()^2" => "-36.0";
    functions_see_constants_and_each_other:
        "const C = 3.0; fn f() { C * PI / PI } f()" => "3.0", "fn twice(x) { 2 * x } let g = |v| v.map(twice); g.call([1])" => "[2]",
        "let PI = 3; PI" => "3", "let E = 2; E" => "2";
    ranges_take_whole_floats: "let n = 0; for i in 0..1e3 { n += 1; } n" => "1000", "vec(0..=4/2)" => "[0, 1, 2]";
    lists_add_element_by_element: "[1.0, 2.0] + [3.0, 4.0]" => "[4, 6]", "concat([1], [\"a\"])" => "[1, \"a\"]";
    switch_matches_by_value: "switch 4 / 2 { 2 => 1, _ => 0 }" => "1", "switch 2 { 1.0 | 2.0 => 1, _ => 0 }" => "1", "switch 1 > 0 { true => 1, _ => 0 }" => "1";
    a_case_may_group_its_digits: "switch 2000 { 2_000.0 => 1, _ => 0 }" => "1", "switch -2 { -2.0 if true => 1, _ => 0 }" => "1";
    blocks_may_stand_anywhere_in_an_operand:
        "-loop { break 2; }^2" => "-4", "-switch { 1 } { 1 => 2, _ => 3 }^2" => "-4",
        "-if if true { false } else { true } { 1 } else if false { 2 } else { 3 }^2" => "-9",
        "let f = []; for x in if true { [1, 2].map(|v| v) } else { [] } { f.push(|| x); } f[0].call()" => "1";
    the_rest_is_mended: "round(2.567, 2)" => "2.57", "let a = [2, 1.5]; a.sort(); a" => "[1.5, 2]", "-0.0" => "-0.0", "1 // one" => "1";
}

#[test]
fn what_cannot_be_mended_is_refused_with_a_hint() {
    for (code, hint) in [
        ("let x = 0.5; 0 < x < 1", "(0 < x) & (x < 1)"),
        ("\"1\" < 2", "cannot compare"),
        ("() < 1.0", "cannot compare"),
        ("if [1.0] > 0 { 1 }", "where(mask"),
        ("let p = #{ mu: 1 }; p.mu_", "Did you mean `mu`"),
        ("let a = [1]; a += 2", "push"),
        ("[\"a\"] + [\"b\"]", "concat"),
        ("let n = 5; n // 2", "div(a, b)"),
        ("let n = 5; let h = (n + 1) // n;\nh", "div(a, b)"),
        ("if true { 1 } else { 2 } - 3", "round brackets"),
        ("let n = 4; [1, 2, 3][n / 2]", "div(a, b)"),
        ("1 + .5", "0.5"),
        ("1.e3", "1.0e3"),
        ("let x = 1; x<-1", "x < -1"),
        ("let x = 1; x--1", "x - -1"),
        ("let f = |x| x; f(1)", "f.call("),
        ("let a = 1; fn f() { a } f()", "`const`"),
        ("eval(\"1/2\")", "no `eval`"),
        ("eye(2) * vec([1, 2])", "`@`"),
        ("nromal(0, 1)", "Did you mean `normal`"),
        ("normal(0)", "normal(mu, sd)"),
        ("let width = 1; widht", "Did you mean `width`"),
        ("normal(0, 1).mean", "d.mean()"),
    ] {
        refused(code, &[hint]);
    }
}

#[test]
fn an_error_points_into_the_line_as_it_was_typed() {
    let error = attempt("let x = 2;\nlet y = -x^2 + -x^3 + nothing;").unwrap_err();
    assert!(
        error.contains("test:2:23") && error.contains("let y = -x^2 + -x^3 + nothing;"),
        "{error}"
    );
}

#[test]
fn long_formulas_work_and_endless_ones_are_refused() {
    assert_eq!(number(&vec!["1"; 400].join(" + ")), 400.0);
    assert_eq!(number(&format!("{}1{}", "abs(".repeat(100), ")".repeat(100))), 1.0);
    refused(&format!("{}1{}", "(".repeat(5000), ")".repeat(5000)), &["Split the formula"]);
    refused("fn f(n) { f(n + 1) } f(0)", &["nested"]);
    let long_line = format!("let v = [{}]; -v[0]^2", vec!["-1"; 30_000].join(", "));
    for huge in
        [long_line, "\r".repeat(70_000) + "-2^2", format!("{}\n", "1;".repeat(50)).repeat(50_000)]
    {
        refused(&huge, &["too large", "4 MiB", "65535"]);
    }
}

/// A formula with its value under the usual precedence. `level` 0 is a sum, 1 a product, 2 a sign, 3 a power.
fn formula(rng: &mut impl RngExt, level: usize, depth: usize) -> (String, f64) {
    let deeper = depth > 0 && rng.random_bool(0.5);
    match (level, deeper) {
        (4, true) => {
            let (text, value) = formula(rng, 0, depth - 1);
            (format!("({text})"), value)
        }
        (4, false) => [("2", 2.0), ("1.5", 1.5), ("x", 3.0), ("v[0]", 0.5)]
            .map(|(text, value)| (text.to_owned(), value))[rng.random_range(0..4)]
        .clone(),
        (_, false) => formula(rng, level + 1, depth),
        (2, true) => {
            let (text, value) = formula(rng, 3, depth - 1);
            (format!("-{text}"), -value)
        }
        _ => {
            let (left, right) = if level == 3 { (4, 2) } else { (level, level + 1) };
            let ((a, x), (b, y)) = (formula(rng, left, depth - 1), formula(rng, right, depth - 1));
            let choices = [
                [(" + ", x + y), (" - ", x - y)],
                [("*", x * y), ("/", x / y)],
                [("", 0.0); 2],
                [("^", x.powf(y)), ("**", x.powf(y))],
            ];
            let (sign, value) = choices[level][rng.random_range(0..2)];
            (format!("{a}{sign}{b}"), value)
        }
    }
}

#[test]
fn random_formulas_follow_the_usual_precedence() {
    let (mut rng, mut session) = (priori::math::random::stream(1, 0), crate::common::session());
    session.eval("setup", "let x = 3; let v = [0.5];").unwrap();
    for (code, expected) in
        (0..3000).map(|_| formula(&mut rng, 0, 5)).filter(|(_, value)| value.abs() < 1e100)
    {
        let found: f64 = session.eval("formula", &code).unwrap().text().unwrap().parse().unwrap();
        assert!(
            (found - expected).abs() <= 1e-9 * (1.0 + expected.abs()),
            "{code} gave {found}, not {expected}"
        );
    }
}

#[test]
fn imports_are_relative_to_their_file_and_use_the_dialect() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    std::fs::create_dir(folder.path().join("lib")).unwrap();
    write(
        "lib/outer.rhai",
        "import \"inner\" as inner;\nfn prior() { model(|m| m.param(\"x\", normal(inner::f(3), 1))) }\nfn bad() { normal(0, -1) }",
    );
    write("lib/inner.rhai", "const HALF = 1/2;\nfn f(x) { -x^2 * HALF }");
    write("loop.rhai", "import \"loop\" as again;");
    let import = |name: &str| format!("import {:?} as lib;", folder.path().join(name));
    assert_eq!(
        number(&format!("{} lib::prior().gradient(#{{ x: 0 }}).x", import("lib/outer"))),
        -4.5
    );
    refused(&format!("{} lib::bad()", import("lib/outer")), &["outer.rhai:3", "must be positive"]);
    refused(&import("loop"), &["imports itself"]);
    refused(&import("absent"), &["absent.rhai"]);
}

#[test]
fn a_variable_may_share_its_name_with_a_function() {
    let apply = "fn f(x) { 100 * x } fn apply(f) { [1].map(|x| f.call(x))[0] }";
    assert_eq!(text(&format!("{apply} apply(|x| x + 1)")), "2");
    assert_eq!(text(&format!("{apply} apply(f)")), "100");
    assert_eq!(text(&format!("{apply} let f = f(2); [1].map(|x| f + f(x))[0]")), "300");
    assert_eq!(text(&format!("{apply} [[1]].map(|x| x.map(f))[0][0]")), "100");
}

#[test]
fn a_closure_made_in_a_loop_keeps_the_values_of_its_pass() {
    let made = "let all = []; for (x, i) in [5, 7] { all.push(|| 10 * x + i); }";
    assert_eq!(text(&format!("{made} all.map(|f| f.call())")), "[50, 71]");
    let nested = "let all = []; for a in 1..3 { for b in 1..3 { all.push(|k| k * a + b) } }";
    assert_eq!(text(&format!("{nested} all.map(|f| f.call(10))")), "[11, 12, 21, 22]");
}

#[test]
fn a_reserved_word_that_cannot_be_a_name_is_called_one() {
    for (code, word, role) in [
        ("fn go(x) { x }", "go", "a function"),
        ("let x = 1;\nprivate fn\n loop() { 1 }", "loop", "a function"),
        ("let in = 1", "in", "a variable"),
        ("let f = |x, do| 1", "do", "a variable"),
        ("for as in 0..3 {}", "as", "a variable"),
        ("#{ a: 1, until: 2 }", "until", "a key"),
        ("let p = #{}; p.for", "for", "a property"),
    ] {
        refused(code, &[&format!("`{word}` is a reserved word"), role]);
    }
}
