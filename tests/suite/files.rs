//! Tables and JSON, as people save them.

use crate::common::{attempt, refused, text};

fn with_file<T>(bytes: &[u8], work: impl FnOnce(String) -> T) -> T {
    let file = tempfile::Builder::new().suffix(".csv").tempfile().unwrap();
    std::fs::write(file.path(), bytes).unwrap();
    work(format!("{:?}", file.path()))
}

fn read(contents: &str, options: &str) -> Result<String, String> {
    with_file(contents.as_bytes(), |path| {
        attempt(&format!("to_json(read_table({path}, #{{ {options} }}))"))
    })
}

#[test]
fn each_way_of_saving_a_table_gives_the_same() {
    let clean = Ok(r#"{"x":[1.0,2.0],"y":[-0.5,250.0]}"#.to_owned());
    for contents in [
        "x,y\n1,-0.5\n2,250",
        "\u{feff}x,y\r\n1,-0.5\r\n2,250\r\n",
        "A title\n\nx,y\ns,GeV\n1,-0.5\n2,250",
        "x,y\n-,-\n1,-0.5\n2,250",
        "x,y\r1,-0.5\r2,250\r",
        "\"x\", \"y\"\n 1 , \"-0.5\"\n\n2,+2.5e2\n,\n",
        "x;y;\n1;-0,5;\n2;250;\n",
        "x\ty\n1\t−0.5\n2\t2.5D2\n",
        "# a remark, with \"quotes\n#  x     y\n  1  -0.5\n# more\n  2 \t 250\n",
    ] {
        assert_eq!(read(contents, ""), clean, "{contents:?}");
    }
    assert_eq!(read("A title\nx,y\n1,-0.5\n2,250", "skip: 1"), clean);
    let wide: Vec<u8> =
        "\u{feff}x\ty\n1\t-0.5\n2\t250".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(with_file(&wide, |path| attempt(&format!("to_json(read_table({path}))"))), clean);
    assert_eq!(read("1,2\n3,4", ""), Ok(r#"{"c0":[1.0,3.0],"c1":[2.0,4.0]}"#.into()));
}

#[test]
fn what_is_unclear_is_named() {
    for (contents, phrases) in [
        (&b"x,y\n1,2\n2,3O\n3,4"[..], &["line 3", "`y`", "3O"][..]),
        (b"x,y\n1,2\n3", &["line 3", "1 cells"]),
        (b"x;y\n1;1,234", &["1,234", "decimal"]),
        (b"x,y\n1,\"1,234.5\"", &["1,234.5"]),
        (b"k,y\na,1\nb,2\nTotal,3", &["line 4", "total"]),
        (b"x,x\n1,2", &["two columns"]),
        (b"x,\xb5\n1,2", &["UTF-8"]),
        (b"", &["no rows"]),
    ] {
        with_file(contents, |path| refused(&format!("read_table({path})"), phrases));
    }
}

#[test]
fn a_missing_value_never_enters_a_fit() {
    with_file(b"x,y\n1,\n2,NA\n3,4", |path| {
        let code = format!(
            "let t = read_table({path}); model(|m| m.observe(\"y\", normal(m.param(\"a\", flat()), 1), t.y))"
        );
        refused(&code, &["y[0] is NaN"]);
    });
    with_file(b"x,y\n1,\n2,4", |path| {
        let code = format!(
            "let t = read_table({path}); model(|m| m.observe(\"x\", normal(m.param(\"a\", flat()) * t.y, 1), t.x)).sample()"
        );
        refused(&code, &["NaN"]);
    });
}

#[test]
fn saved_tables_come_back_bit_for_bit_and_text_stays_text() {
    with_file(b"", |path| {
        let code = format!(
            "let t = table(#{{ gps: normal(1126259462.4, 1e-3).draw(3), strain: [1e-21 / 3, -INF, NAN], note: [\"=1+1\", \"a,\\\"b\", \"'-x\"] }});
            t.save({path}); to_json(read_table({path})) == to_json(t) && read_text({path}).contains(\"'=1+1\")"
        );
        assert_eq!(text(&code), "true");
    });
}

#[test]
fn json_keeps_integers_and_every_float() {
    let written = r#"{"a":[1,2.0,0.1,1e-300,"NaN","-Inf"],"b":null,"c":"θ\n"}"#;
    with_file(written.as_bytes(), |path| {
        assert_eq!(text(&format!("to_json(read_json({path}))")), written);
        assert_eq!(text(&format!("read_json({path}).a[5] < 0")), "true");
    });
    with_file(b"{\"a\": NaN}", |path| {
        refused(&format!("read_json({path})"), &["line 1", "quotes"])
    });
}
