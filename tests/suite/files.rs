//! Tables and JSON, as people save them.

use std::io::Write;

use crate::common::{Folder, attempt, refused, root, sample, text, warnings};

const CLEAN: &str = r#"{"x":[1.0,2.0],"y":[-0.5,250.0]}"#;

fn holding(contents: impl AsRef<[u8]>) -> Folder {
    let folder = Folder::new();
    folder.write("t.csv", contents);
    folder
}

#[track_caller]
fn reads(contents: impl AsRef<[u8]>, options: &str, expected: &str) {
    let folder = holding(&contents);
    let found =
        attempt(&folder.code(&format!("to_json(read_table(\"$/t.csv\", #{{ {options} }}))")));
    assert_eq!(found.as_deref(), Ok(expected), "{:?}", String::from_utf8_lossy(contents.as_ref()));
}

#[track_caller]
fn refuses(contents: impl AsRef<[u8]>, phrases: &[&str]) {
    let folder = holding(contents);
    refused(&folder.code("read_table(\"$/t.csv\")"), &[phrases, &["t.csv"]].concat());
}

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

/// A test for each way of saving the clean table.
macro_rules! spellings {
    ($($name:ident: $($contents:expr),+;)*) => {$(
        #[test]
        fn $name() {
            $(reads($contents, "", CLEAN);)+
        }
    )*};
}

spellings! {
    commas: "x,y\n1,-0.5\n2,250\n", "x, y\n1, -0.5\n2, +2.5e2";
    semicolons: "x;y\n1;-0.5\n2;250\n", "sep=;\nx;y\n1;-0.5\n2;250\n";
    tabs: "x\ty\n1\t-0.5\n2\t250\n", "x\t\ty\n1\t\t-0.5\n2\t\t250\n", "x\ty\n1\t\t-0.5\n2\t250\n";
    bars: "x|y\n1|-0.5\n2|250\n", "| x | y |\n|---|---|\n| 1 | -0.5 |\n| 2 | 250 |\n";
    aligned_spaces: "  x      y\n  1   -0.5\n  2    250  \n", "x y\n--- ---\n1 -0.5\n2 \t 250\n";
    decimal_commas: "x;y\n1;-0,5\n2;250\n", "x\ty\n1,0\t-0,500\n2,0\t2,5E2\n",
        "x y\n1,0 -0,5\n2,0 250,0\n", "x,y\n1,\"-0,5\"\n2,250\n";
    utf_8_with_its_mark: "\u{feff}x,y\n1,-0.5\n2,250", "\u{feff}# x y\n1 -0.5\n2 250";
    utf_16: Vec::from_iter("\u{feff}x\ty\r\n1\t−0.5\r\n2\t250".encode_utf16().flat_map(u16::to_le_bytes)),
        Vec::from_iter("\u{feff}x,y\n1,-0.5\n2,250".encode_utf16().flat_map(u16::to_be_bytes));
    line_ends: "x,y\r\n1,-0.5\r\n2,250\r\n", "x,y\r1,-0.5\r2,250\r", "x,y\r\r\n1,-0.5\r\r\n2,250\r\r\n";
    a_title: "A title\n\nx,y\n1,-0.5\n2,250", "Run 5,\n,\nx,y\n1,-0.5\n2,250",
        "Run 5, taken on 3 May, by night\nx,y\n1,-0.5\n2,250", "Run A, second day\nx,y\n1,-0.5\n2,250",
        "Run 5 of the test\nx y\n1 -0.5\n2 250", "Calibration data\nx y\n1 -0.5\n2 250",
        "My data\nx\ty\n1\t-0.5\n2\t250", "Run 5, day 2\nx;y\n1;-0,5\n2;250",
        "Device,ABC\nUser,me\n\nx,y\n1,-0.5\n2,250", "Run 5\nx y\n1 -0.5\n2 250";
    comments: "# a remark, with \"quotes\nx,y\n# more\n1,-0.5\n  # still more\n2,250\n# end";
    a_row_of_units: "x,y\ns,GeV\n1,-0.5\n2,250", "x,y\n-,-\n1,-0.5\n2,250", "x y\n[s] [m/s]\n1 -0.5\n2 250",
        "x;y\n1;1/s\n1;-0,5\n2;250", "x,y\nfortnights,furlongs\n1,-0.5\n2,250", "Title\nx y\ns V\n1 -0.5\n2 250";
    a_header_behind_a_hash: "# x y\n1 -0.5\n2 250", "#x,y\n1,-0.5\n2,250", "# x, y\n1 -0.5\n2 250",
        "# my data\n# x y\n# s V\n# --- ---\n1 -0.5\n2 250", "# x y\ns V\n1 -0.5\n2 250",
        "# x y\n# made on 3 May\n1,-0.5\n2,250";
    blank_rows: "\n\nx,y\n\n1,-0.5\n,\n   \n2,250\n\n,\n";
    trailing_separators: "x;y;\n1;-0,5;\n2;250;\n", "x,y\n1,-0.5,\n2,250,,\n", "x,y,\n1,-0.5\n2,250",
        ",x,y\n,1,-0.5\n,2,250";
    quotes: "\"x\",\"y\"\n\"1\",\"-0.5\"\n\"2\",\"250\"", "\"x\", \"y\"\n 1 , \"-0.5\"\n2,250",
        "\"x\" \"y\"\n1 -0.5\n2 250";
    fortran_exponents: "x y\n1.0D0 -5.0d-1\n0.2D+01 2.5D2\n";
    the_unicode_minus: "x,y\n1,−0.5\n2,2500e−1\n";
    gzip: gzipped(b"x,y\n1,-0.5\n2,250"), [gzipped(b"x,y\n1,-0.5\n"), gzipped(b"2,250")].concat();
}

#[test]
fn no_header() {
    for contents in
        ["1,2\n3,4", "1 2\n3 4", "Title\n1;2\n3;4", "# seed 42\n1 2\n3 4", "1,0 2,0\n3,0 4,0"]
    {
        reads(contents, "", r#"{"c0":[1.0,3.0],"c1":[2.0,4.0]}"#);
    }
    reads("1,-0.5\n2,250", "names: [\"x\", \"y\"]", CLEAN);
    reads("1,NA\n2,3", "", r#"{"c0":[1.0,2.0],"c1":["NaN",3.0]}"#);
}

#[test]
fn blank_cells() {
    reads(",x\na,NA\nb,2", "", r#"{"c0":["a","b"],"x":["NaN",2.0]}"#);
    reads("x,y\n\nNA,NA\n1,2", "", r#"{"x":["NaN",1.0],"y":["NaN",2.0]}"#);
    reads("x,y\n1,\nNA,2\n#N/A,-", "", r#"{"x":[1.0,"NaN","NaN"],"y":["NaN",2.0,"NaN"]}"#);
    reads("x\ty\n\t2\n1\t\n", "", r#"{"x":["NaN",1.0],"y":[2.0,"NaN"]}"#);
    reads("x\n1\n\"\"\n-999.0\n?", "missing: [-999, \"?\"]", r#"{"x":[1.0,"NaN","NaN","NaN"]}"#);
}

#[test]
fn quoted_text() {
    let contents = "name,x\n\"a, \"\"b\"\"\",1\n\"two\n# lines\",2\n5\" pipe,3\n";
    reads(contents, "", r#"{"name":["a, \"b\"","two\n# lines","5\" pipe"],"x":[1.0,2.0,3.0]}"#);
    reads("time (s)   U (V)\n1   2\n", "", r#"{"time (s)":[1.0],"U (V)":[2.0]}"#);
    reads(
        "run name,x\nrun 1,25\nrun 2,35",
        "",
        r#"{"run name":["run 1","run 2"],"x":[25.0,35.0]}"#,
    );
    reads("a,b\n\"x; y\",1\nz; w,2", "", r#"{"a":["x; y","z; w"],"b":[1.0,2.0]}"#);
    reads("Cold run\nT (K) R (Ω)\n1 2\n", "", r#"{"T (K)":[1.0],"R (Ω)":[2.0]}"#);
    reads("a,b\nfoo,bar baz\nqux,", "", r#"{"a":["foo","qux"],"b":["bar baz",""]}"#);
}

#[test]
fn what_is_ambiguous_names_the_option_that_settles_it() {
    for (contents, option, expected) in [
        ("x;y\n1;1,234", "decimal: \",\"", r#"{"x":[1.0],"y":[1.234]}"#),
        ("x;y\n1;1,234", "thousands: \",\"", r#"{"x":[1.0],"y":[1234.0]}"#),
        ("x,y\n1,\"1,234.5\"", "thousands: \",\"", r#"{"x":[1.0],"y":[1234.5]}"#),
        ("x;y\n1;1.234,5", "thousands: \".\"", r#"{"x":[1.0],"y":[1234.5]}"#),
        ("x;y\n1;1\u{a0}234,5", "thousands: \" \"", r#"{"x":[1.0],"y":[1234.5]}"#),
        ("x\n1,5\n2,25", "decimal: \",\"", r#"{"x":[1.5,2.25]}"#),
        ("x\n1,5\n2,25", "delimiter: \",\"", r#"{"c0":[1.0,2.0],"c1":[5.0,25.0]}"#),
        ("k,2020\na,1", "header: true", r#"{"k":["a"],"2020":[1.0]}"#),
        ("0,1,2\n0.5,1.5,2.5", "header: true", r#"{"0":[0.5],"1":[1.5],"2":[2.5]}"#),
        (
            "a,1,\nb,NA,\nc,4,5",
            "header: false",
            r#"{"c0":["a","b","c"],"c1":[1.0,"NaN",4.0],"c2":["NaN","NaN",5.0]}"#,
        ),
        ("a,1\nb,2", "header: false", r#"{"c0":["a","b"],"c1":[1.0,2.0]}"#),
        ("x,y\n,furlongs\n1,-0.5\n2,250", "units: true", CLEAN),
        ("x,y\n1,-0.5\n2,250\n3", "partial: true", CLEAN),
    ] {
        refuses(contents, &[option]);
        reads(contents, option, expected);
    }
    reads("x\n1,5\n2", "", r#"{"x":[1.5,2.0]}"#);
}

#[test]
fn a_fault_is_placed_by_line_and_column() {
    refuses("x,y\n1,2\n2,3O\n3,4", &["line 3", "`y`", "3O"]);
    refuses("x,y\r\n# c\r\n\r\n1,2\r\n#DIV/0!,3\r\n3,4", &["line 5", "`x`", "#DIV/0!"]);
    refuses("x\n<0.1\n2\n3", &["line 2", "<0.1"]);
    refuses("x;y\n1,5;2\n2,5;3.5", &["line 2", "decimal mark"]);
    refuses("x,y\n1,2\n3\n4,5", &["line 3", "1 cells"]);
    refuses("x,y\n1,2,3\n4,5,6", &["line 2", "3 cells"]);
    refuses("x,y\n1,2\n3,\"4\n5,6", &["line 3", "quote"]);
    refuses("k,y\na,1\nb,2\nTotal,3", &["line 4", "total"]);
    refuses("x,x\n1,2", &["two columns", "names"]);
    refuses(b"x,\xb5\n1,2", &["UTF-8"]);
    refuses("", &["no rows"]);
}

#[test]
fn nothing_is_dropped_or_rounded_in_silence() {
    for (contents, phrase) in [
        ("id,x\na,1\n#2,5\n", "line 3 starts with `#`"),
        ("x,y\nlow,high\n1,2\n", "line 2 was passed over"),
        ("id,x\n4295806720000000001,1\n", "kept as text"),
    ] {
        let said = warnings(&holding(contents), "read_table(\"$/t.csv\")");
        assert!(said.contains(phrase), "{said}");
    }
    reads("id\n4295806720000000001\n7", "", r#"{"id":["4295806720000000001","7"]}"#);
    reads("id,x\n#2,5\n", "comments: false", r##"{"id":["#2"],"x":[5.0]}"##);
}

/// Rows that fill several blocks, each of two lines.
fn long(cells: &str) -> String {
    let rows = (0..30_000).map(|i| format!("{i};\"a;\n\"\"b\";{cells}\r\n"));
    format!("i;note;x\r\n{}", String::from_iter(rows))
}

#[test]
fn what_only_the_end_of_a_long_file_shows_is_found() {
    let value = |contents: String, code: &str| {
        holding(contents).text(&format!("let t = read_table(\"$/t.csv\"); to_json({code})"))
    };
    let sums = "[t.i.sum(), t.x.sum(), t.note[20000]]";
    assert_eq!(value(long("2") + "0;c;0,5", sums), r#"[449985000.0,60000.5,"a;\n\"b"]"#);
    assert_eq!(value(long("") + "0;c;word", "t.x[30000]"), "\"word\"");
    refuses(long("2") + "0;c;2..5", &["line 60002", "`x`", "2..5"]);
    let plain = String::from_iter((0..60_000).map(|i| format!("{i} 0.25\r\n")));
    assert_eq!(value(plain.clone(), "[t.c0.sum(), t.c1.sum()]"), "[1799970000.0,15000.0]");
    refuses(plain + "7\n", &["line 60001"]);
}

#[test]
fn damaged_and_oversized_text_is_refused() {
    let packed = gzipped(long("2").as_bytes());
    refuses(&packed[..packed.len() / 2], &["cut short"]);
    refuses(gzipped(&[b'1'; 1 << 20]).repeat(20), &["16 MiB"]);
    refuses("1,".repeat(100_002), &["100000"]);
    let folder = holding(gzipped(&[b' '; 1 << 20]).repeat(1000));
    refused(&folder.code("read_text(\"$/t.csv\")"), &["unpacks to more than"]);
    let huge = std::fs::File::create(folder.path().join("t.csv")).unwrap();
    huge.set_len(5 << 30).unwrap();
    refused(&folder.code("read_table(\"$/t.csv\")"), &["limit of 4096 MiB"]);
}

#[test]
fn a_workbook_is_read_as_its_text_would_be() {
    let path = sample("lab.xlsx");
    assert_eq!(
        text(&format!("to_json(read_table({path}))")),
        r#"{"x":[1.0,2.0],"y":[-0.5,"NaN"],"when":["2024-03-14","2024-03-15 09:30:00"],"note":["-ve, low","θ"]}"#
    );
    assert!(warnings(&Folder::new(), &format!("read_table({path})")).contains("not `broken`"));
    refused(
        &format!("read_table({path}, #{{ sheet: \"broken\" }})"),
        &["line 3", "`x`", "#DIV/0!"],
    );
    refused(&format!("read_table({path}, #{{ sheet: \"rum\" }})"), &["did you mean `run`"]);
}

#[test]
fn a_missing_value_never_enters_a_fit() {
    let folder = holding("x,y\n1,2\n2,\n3,4\n4,4.5\n5,7\n6,8\n7,8.5");
    let line = |y: &str, x: &str| {
        format!("model(|m| m.observe(\"y\", normal(m.param(\"a\", normal(0, 9)) * {x}, 1), {y}))")
    };
    for code in [
        line("t.y", "t.x"),
        line("t.x", "t.y") + ".sample()",
        line("t.x", "t.y") + ".sample(#{ live: 50 })",
        line("t.x", "t.y") + ".maximize()",
        line("t.x", "t.y") + ".fisher(#{ a: 1 })",
        "least_squares(|x, p| p.a * x, t.x, t.y, #{ start: #{ a: 1 } })".into(),
        "interpolate(t.x, t.y)".into(),
        "import \"std/regression\" as r; r::solve_linear(r::powers(t.x, 1), t.y, 1)".into(),
        "import \"std/regression\" as r; r::linear(r::powers(t.y, 1), t.x)".into(),
        line("t.x", "t.x") + ".given(#{ y: t.y })",
        line("t.x", "t.x")
            + ".sample(#{ method: \"prior\" }).update(|p| normal(p.a, 1).logpdf(t.y))",
    ] {
        refused(&folder.code(&format!("let t = read_table(\"$/t.csv\"); {code}")), &["NaN"]);
    }
    for code in ["density(t.y)", "t.histogram(\"y\")", "t.draws()", "t.y > 3"] {
        let said = warnings(&folder, &format!("let t = read_table(\"$/t.csv\"); {code}"));
        assert!(said.contains("missing"), "{code}\n{said}");
    }
}

#[test]
fn saved_tables_come_back_bit_for_bit_and_text_stays_text() {
    let folder = Folder::new();
    let table = r##"let t = table(#{
        gps: normal(1126259462.4, 1e-3).draw(6), strain: [1e-21 / 3, -INF, NAN, -0.0, 5e-324, 1e300],
        "#note": ["=1+1", "a,\"b", "'-x", " @x", "#1", ""], "2020": zeros(6), "=A1": zeros(6) });"##;
    for format in ["csv", "json", "npz"] {
        let code = format!(
            "{table} t.save(\"$/t.{format}\"); to_json(read_table(\"$/t.{format}\")) == to_json(t)"
        );
        assert_eq!(folder.text(&code), "true", "{format}");
    }
    let written = String::from_utf8(folder.read("t.csv")).unwrap();
    assert!(
        ["\n'=1+1,", "\"'=A1\"", "\"' @x\""].iter().all(|cell| written.contains(cell)),
        "{written}"
    );
}

#[test]
fn json_keeps_integers_and_every_float() {
    let written = r#"{"a":[1,2.0,0.1,1e-300,"NaN","-Inf"],"b":null,"c":"θ\n\" NaN"}"#;
    let folder = holding(written);
    assert_eq!(folder.text("to_json(read_json(\"$/t.csv\"))"), written);
    folder.write("t.json", "{\"a\": [1,\n2,]}");
    refused(&folder.code("read_json(\"$/t.json\")"), &["line 2"]);
    folder.write("t.json", r#"[{"x": 1, "y": -0.5}, {"y": 250, "x": 2}]"#);
    assert_eq!(folder.text("to_json(read_table(\"$/t.json\"))"), CLEAN);
}

#[test]
fn a_remark_does_not_name_the_columns() {
    let body = "\n1 2\n3 4";
    let named = |x: &str, y: &str| format!(r#"{{"{x}":[1.0,3.0],"{y}":[2.0,4.0]}}"#);
    for (comments, [x, y], warning) in [
        ("# Cooling run", ["c0", "c1"], "was not taken"),
        ("# my data", ["c0", "c1"], "was not taken"),
        ("# Author: Smith", ["c0", "c1"], ""),
        ("# seed=42 n=100", ["c0", "c1"], ""),
        ("# x y\n# raw data", ["x", "y"], ""),
        ("# time flux", ["time", "flux"], "was taken"),
        ("# Time  flux", ["Time", "flux"], ""),
    ] {
        let contents = format!("{comments}{body}");
        reads(&contents, "", &named(x, y));
        let said = warnings(&holding(&contents), "read_table(\"$/t.csv\")");
        assert!(said.contains(warning) && said.is_empty() == warning.is_empty(), "{said}");
    }
    reads(format!("# Mass radius{body}"), "header: true", &named("Mass", "radius"));
}

/// The sample workbook, with `new` for `old` in each of its members.
fn edited_workbook(edits: &[(&str, &str)]) -> Folder {
    let file = std::fs::File::open(root().join("tests/data/files/lab.xlsx")).unwrap();
    let mut original = zip::ZipArchive::new(file).unwrap();
    let mut copy = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for index in 0..original.len() {
        let member = original.by_index(index).unwrap();
        copy.start_file(member.name(), zip::write::SimpleFileOptions::default()).unwrap();
        let xml = std::io::read_to_string(member).unwrap();
        let xml = edits.iter().fold(xml, |xml, (old, new)| xml.replace(old, new));
        copy.write_all(xml.as_bytes()).unwrap();
    }
    let folder = Folder::new();
    folder.write("t.xlsx", copy.finish().unwrap().into_inner());
    folder
}

#[test]
fn a_formula_that_was_never_computed_is_refused() {
    let (cell, code) = ("<v>-0.5</v>", "read_table(\"$/t.xlsx\").y[0]");
    for stand_in in ["<f>B5*2</f><v></v>", "<f>B5*2</f>", "<f>B5*2</f><v>0</v>"] {
        refused(&edited_workbook(&[(cell, stand_in)]).code(code), &["C5", "never been computed"]);
    }
    assert_eq!(edited_workbook(&[(cell, "<f>B5*2</f><v>2</v>")]).text(code), "2.0");
    let computed = [(cell, "<f>B5-1</f><v>0</v>"), ("fullCalcOnLoad=\"1\"", "")];
    assert_eq!(edited_workbook(&computed).text(code), "0.0");
}
