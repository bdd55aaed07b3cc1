//! Whole programs with answers from mpmath.

use serde_json::Value;

use crate::common::{attempt, data};

#[test]
fn every_reference_expression_holds() {
    let cases = data("expressions.json");
    let fails = |case: &&Value| match (attempt(case["code"].as_str().unwrap()), &case["expect"]) {
        (result, expected) if expected == "error" => {
            !result.is_err_and(|error| !error.contains("fault in priori"))
        }
        (Err(_), _) => true,
        (Ok(text), Value::Number(expected)) => {
            let expected = expected.as_f64().unwrap();
            !text.parse().is_ok_and(|x: f64| {
                (x - expected).abs() <= case["rtol"].as_f64().unwrap() * expected.abs()
            })
        }
        (Ok(text), expected) => text != expected.to_string().trim_matches('"'),
    };
    let cases = cases["cases"].as_array().unwrap();
    assert!(cases.len() > 150);
    assert_eq!(cases.iter().filter(fails).collect::<Vec<_>>(), Vec::<&Value>::new());
}
