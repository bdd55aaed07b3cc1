//! Tables for papers, and the page that reports a fit.

use crate::common::{Folder, priori, refused, text};

/// The cells of a LaTeX or Markdown table, row by row, with `;` between them.
fn rows(code: &str) -> Vec<String> {
    let row = |line: &str| {
        let (cells, between) = match line.strip_suffix(" \\\\") {
            Some(cells) => (cells, " & "),
            None => (line.strip_prefix("| ")?.strip_suffix(" |")?, " | "),
        };
        Some(Vec::from_iter(cells.split(between).map(str::trim)).join("; "))
    };
    text(code).lines().filter_map(row).filter(|row| !row.starts_with("--")).collect()
}

#[test]
fn a_value_and_its_error_share_their_power_of_ten() {
    for (arguments, expected) in [
        ("1.32e-12, 0.05e-12", "(1.320 ± 0.050)e-12"),
        ("1.2e-4, 3e-7", "(1.2000 ± 0.0030)e-4"),
        ("4009.3, 12.2", "4009 ± 12"),
        ("1126259462.4, 0.001", "1126259462.4000 ± 0.0010"),
        ("1, 1e-9", "1.0000000000 ± 1.0e-9"),
        ("-1.989e30, 2e27, #{ tex: true }", r"$(-1.9890 \pm 0.0020) \times 10^{30}$"),
        ("2, INF, #{ tex: true }", r"$2 \pm \infty$"),
    ] {
        assert_eq!(text(&format!("plus_minus({arguments})")), expected);
    }
}

#[test]
fn each_value_of_a_table_is_rounded_by_its_own_error() {
    let table = "table(#{ n: [1, 20000000, 3], y: [1.32041e-12, 4009.31, NAN], y_err: [5.03e-14, 12.2, 1], z: [0.25, -1e-7, INF] })";
    assert_eq!(
        rows(&format!("{table}.latex()")),
        [
            "n; y; z",
            r"$1$; $(1.320 \pm 0.050) \times 10^{-12}$; $0.25$",
            r"$20000000$; $4009 \pm 12$; $-1 \times 10^{-7}$",
            r"$3$; –; $\infty$"
        ]
    );
    assert_eq!(
        rows(&format!("{table}.markdown(#{{ columns: [`y`], labels: #{{ y: `$\\sigma_8$` }} }})")),
        ["σ₈", "(1.320 ± 0.050) × 10⁻¹²", "4009 ± 12", "–"]
    );
}

#[test]
fn errors_are_paired_only_by_clear_names_or_on_request() {
    let table = "table(#{ dx: [0.21], sigma: [0.456], x: [12.3456] })";
    let with = |options: &str| rows(&format!("{table}.latex(#{{ {options} }})")).remove(1);
    assert_eq!(with(""), "$0.21$; $0.456$; $12.3456$");
    assert_eq!(with("digits: 2"), "$0.21$; $0.46$; $12$");
    assert_eq!(with("errors: #{ x: `dx` }"), r"$0.456$; $12.35 \pm 0.21$");
    assert_eq!(with("errors: #{ x: [`dx`, `sigma`] }"), "$12.35_{-0.21}^{+0.46}$");
    refused(&format!("{table}.latex(#{{ errors: #{{ x: `dy` }} }})"), &["did you mean `dx`"]);
    refused(&format!("{table}.latex(#{{ labels: #{{ sigam: `s` }} }})"), &["did you mean `sigma`"]);
}

const FIT: &str = r"let fit = model(|m| {
    m.param(`small`, normal(1.32e-12, 0.05e-12), #{ label: `$\Omega_b$` });
    m.param(`large_one`, normal(4009, 12));
}).sample(#{ draws: 10000 });";

/// With each digit as 0, since the last ones are noise.
fn form(row: &str) -> String {
    row.replace(|c: char| c.is_ascii_digit(), "0")
}

#[test]
fn the_errors_of_hepdata_keep_their_sides() {
    let table = "table(#{ cross: [1, 2], error: [0.2, 0.3], error_down: [0.1, 0.3], error_up: [0.3, 0.3] })";
    assert_eq!(
        rows(&format!("{table}.latex()")),
        ["cross", "$1.00_{-0.10}^{+0.30}$", r"$2.00 \pm 0.30$"]
    );
}

#[test]
fn summaries_are_rounded_and_labelled() {
    let folder = Folder::new();
    let saves = r#"fit.save("$/fit.tex"); fit.summary().save("$/summary.md");"#;
    let interval = rows(&format!("{FIT} {} fit.latex(#{{ interval: 0.68 }})", folder.code(saves)));
    assert_eq!(interval[0], r"name; median and 68\% interval");
    assert!(interval[1].starts_with(r"$\Omega_{b}$; $(1.3"), "{interval:?}");
    assert_eq!(form(&interval[1]), r"$\Omega_{b}$; $(0.000_{-0.000}^{+0.000}) \times 00^{-00}$");
    assert_eq!(interval[2], r"large\_one; $4009_{-12}^{+12}$");

    let latex = rows(&folder.code(r#"read_text("$/fit.tex")"#));
    assert_eq!(
        latex[0],
        r"name; mean $\pm$ sd; 5\%; median; 95\%; MCSE; bulk ESS; tail ESS; $\hat{R}$"
    );
    // 4009 ∓ 1.645 × 12.
    assert!(
        latex[2].starts_with(r"large\_one; $4009 \pm 12$; $3989$; $4009$; $4029$;"),
        "{latex:?}"
    );
    let markdown = rows(&folder.code(r#"read_text("$/summary.md")"#));
    assert!(
        form(&markdown[1]).starts_with("small; (0.000 ± 0.000) × 00⁻¹²; 0.000 × 00⁻¹²;"),
        "{markdown:?}"
    );

    let best = "least_squares(|x, p| p.c + 0 * x, [1, 2, 3, 4], [1, 2, 3, 4.01], #{ start: #{ c: 0 }, yerr: 1 })";
    assert_eq!(rows(&format!("{best}.markdown()")), ["name; value", "c; 2.50 ± 0.50"]);
}

#[test]
fn users_text_stays_text_in_tables() {
    let cases = [
        (
            r"\input{a} & 5% #_^~",
            r"\textbackslash{}input\{a\} \& 5\% \#\_\textasciicircum{}\textasciitilde{}",
            r"\\input{a} \& 5% #\_^\~",
        ),
        (r"$\input{a}$", r"\$\textbackslash{}input\{a\}\$", r"\$\\input{a}\$"),
        ("$^^5cx$", r"\$\textasciicircum{}\textasciicircum{}5cx\$", r"\$^^5cx\$"),
        ("$a%b&c#$", r"$a\%b\&c\#$", r"a%b\&c#"),
        ("[x](y)|<b>", r"{[}x](y)\textbar{}\textless{}b\textgreater{}", r"\[x\](y)\|\<b\>"),
        ("Δm₂₁² -- é", r"$\Delta$m$_{21}^{2}$ -{}- é", "Δm₂₁² -- é"),
        ("a\n\nb", "a b", "a b"),
    ];
    for (words, latex, markdown) in cases {
        let table = format!("table(#{{ {words:?}: [{words:?}] }})");
        assert_eq!(rows(&format!("{table}.latex()")), [latex; 2]);
        assert_eq!(rows(&format!("{table}.markdown()")), [markdown; 2]);
    }
}

#[test]
fn a_report_holds_what_made_it_even_after_a_save() {
    let folder = Folder::new();
    let first = "// first & <only>\nmodel(|m| m.param(`a`, normal(0, arg(`sd`, 1)).iid(12))).sample(#{ draws: 20 }).save(`fit.npz`);";
    folder.write("first.rhai", first);
    assert!(
        priori(folder.path(), &["first.rhai", "--seed", "4711", "--set", "sd=3"], "")
            .status
            .success()
    );
    let second = "load(`fit.npz`).report(`fit.html`, #{ figures: [plot().title(`mine`)] })";
    assert!(priori(folder.path(), &["-e", second, "--seed", "12"], "").status.success());
    let page = String::from_utf8(folder.read("fit.html")).unwrap();
    for wanted in [
        "// first &amp; &lt;only&gt;\nmodel(",
        second,
        "<dd>4711</dd>",
        "<dd>12</dd>",
        "<dd>sd=3</dd>",
        concat!("<dd>", env!("CARGO_PKG_VERSION"), "</dd>"),
        "class=\"failed\">\n<p>Not converged.",
        "<td>a[11]</td>",
        "the first 10 of 12 parameters",
        ">mine</text>",
    ] {
        assert!(page.contains(wanted), "{wanted}");
    }
    assert_eq!(page.matches("<svg").count(), 3);
}

#[test]
fn a_report_of_weighted_draws_has_their_evidence_and_no_trace() {
    let folder = Folder::new();
    folder.text(
        r#"model(|m| m.observe(`y`, normal(m.param(`a`, normal(0, 1)), 1), 0))
        .sample(#{ method: `nested` }).report("$/fit.html")"#,
    );
    let page = String::from_utf8(folder.read("fit.html")).unwrap();
    // ln Z is −ln(4π)/2 = −1.27.
    assert!(page.contains("<i>Z</i> = −1.2") || page.contains("<i>Z</i> = −1.3"));
    assert_eq!(page.matches("<svg").count(), 1);
    refused(&format!("{FIT} fit.report(`fit.pdf`)"), &[".html"]);
}

#[test]
fn tables_show_small_differences_but_not_the_noise_of_rounding() {
    for (values, expected) in [
        ("0.9999999999999999, 1.0000000000000004", ["1", "1"]),
        ("0.1 + 0.2, 0.3", ["0.3", "0.3"]),
        ("1126259462.4, 1126259462.4001", ["1126259462.4", "1126259462.4001"]),
    ] {
        let table = format!("table(#{{ x: [{values}] }})");
        assert_eq!(Vec::from_iter(text(&table).split_whitespace())[1..], expected);
        assert_eq!(rows(&format!("{table}.markdown()"))[1..], expected);
    }
}
