//! Rhai's errors in a scientist's words, with advice for the usual slips.

use rhai::{EvalAltResult, ParseErrorType};

use crate::error::nearest;
use crate::script::display::show;
use crate::script::help::Entry;
use crate::script::host::Host;
use crate::script::sources::{Place, is_in_word};

const BARE_POINT: &str =
    "A number needs a digit on both sides of its point: `0.5`, `5.0`, `1.0e3`.";

/// The fault on the first line, and any advice below it.
pub fn explain(error: &EvalAltResult, place: Option<&Place>, host: &Host) -> String {
    use EvalAltResult::*;
    let (before, after) = place.map_or(("", ""), Place::split);
    match error {
        ErrorRuntime(value, _) if value.is_unit() => "the script threw an error".into(),
        ErrorRuntime(value, _) => show(value),
        ErrorTerminated(..) => "interrupted".into(),
        ErrorParsing(kind, _) => syntax(kind, before, after),
        ErrorVariableNotFound(name, _) => variable(name, host),
        ErrorFunctionNotFound(call, _) => function(call, host),
        ErrorPropertyNotFound(name, _) => format!(
            "the map has no key `{name}`\n\
             {}For a key that may be absent, write `map.get(\"{name}\") ?? default`.",
            suggestion(name, &host.sources.words())
        ),
        ErrorMismatchDataType(wanted, found, _) | ErrorMismatchOutputType(wanted, found, _) => {
            let engine = host.engine.get().and_then(|engine| engine.upgrade());
            let found = engine.as_ref().map_or(&**found, |engine| engine.map_type_name(found));
            match (wanted.as_str(), found) {
                ("bool", "Mask") => "a branch needs true or false, and gets a comparison of \
                                     vectors or parameters\nChoose element by element with \
                                     `where(mask, a, b)`, join masks with `&` and `|`, or use \
                                     `all(mask)`."
                    .into(),
                ("i64", "f64") => "a list's index must be an integer, and this is a float\n`/` \
                                   always gives a float: use `div(a, b)` or `to_int(x)`."
                    .into(),
                ("i64", "Vector" | "array" | "Mask" | "range") => {
                    "a list takes one index at a time\nMake it a vector with `vec(list)`.".into()
                }
                _ => format!("expected {}, not {}", kind(wanted), kind(found)),
            }
        }
        ErrorArrayBounds(len, index, _) => {
            format!("index {index} is outside a list of length {len}; indices start at 0")
        }
        ErrorIndexingType(types, _) => {
            format!(
                "{} cannot be indexed like this",
                kind(types.split(" [").next().unwrap_or(types))
            )
        }
        ErrorDotExpr(text, _) => property(text, host),
        ErrorFor(_) => "`for` needs a range, a list, a vector or a table\nTo count, write `for i \
                        in 0..n`."
            .into(),
        ErrorStackOverflow(_) => {
            "calls are nested over 200 deep\nA function may be calling itself without end.".into()
        }
        ErrorDataRace(..) => "a closure uses the variable whose method is calling it\nCopy the \
                              variable first: `let copy = x;`."
            .into(),
        other => sentence(&other.to_string()),
    }
}

/// Rhai's own message, in lower case and without its position.
fn sentence(text: &str) -> String {
    let text = text.rsplit_once(" (line ").map_or(text, |(message, _)| message);
    let mut characters = text.chars();
    characters.next().into_iter().flat_map(char::to_lowercase).chain(characters).collect()
}

fn kind(rhai_name: &str) -> String {
    match rhai_name.trim_start_matches('&') {
        "i64" => "an integer".into(),
        "f64" => "a number".into(),
        "bool" => "true or false".into(),
        "str" | "string" | "ImmutableString" | "String" | "str | ImmutableString | String" => {
            "text".into()
        }
        "array" => "a list".into(),
        "map" => "a map".into(),
        "Fn" => "a function".into(),
        "()" => "nothing".into(),
        name => format!("a value of type {name}"),
    }
}

fn suggestion(name: &str, known: &[String]) -> String {
    /// Names from NumPy, SciPy and R.
    const FOREIGN: [(&str, &str); 13] = [
        ("ppf", "quantile"),
        ("rvs", "sample"),
        ("std", "sd"),
        ("log", "ln"),
        ("arange", "vec"),
        ("array", "vec"),
        ("c", "vec"),
        ("percentile", "quantile"),
        ("savefig", "save"),
        ("length", "len"),
        ("dropna", "filter"),
        ("cls", "limit"),
        ("curve_fit", "least_squares"),
    ];
    let foreign =
        FOREIGN.iter().find(|(theirs, ours)| *theirs == name && known.iter().any(|x| x == ours));
    if let Some((_, ours)) = foreign {
        return format!("Did you mean `{ours}`? ");
    }
    let others = known.iter().map(String::as_str).filter(|other| *other != name);
    let close = nearest(name, others)
        .filter(|other| name.chars().count() > 2 || other.eq_ignore_ascii_case(name));
    close.map_or(String::new(), |other| format!("Did you mean `{other}`? "))
}

/// The names that the scripts so far declare with `let`.
fn variables(host: &Host) -> Vec<String> {
    let words = host.sources.words();
    let declares = |pair: &&[String]| ["let", "const", "for"].contains(&&*pair[0]);
    words.windows(2).filter(declares).map(|pair| pair[1].clone()).collect()
}

fn variable(name: &str, host: &Host) -> String {
    let mut known = variables(host);
    let advice = match name {
        _ if known.iter().any(|other| other == name) => {
            "A `fn` sees only its arguments and `const`s, and a `let` lasts only to the end of its \
             block. An entry that failed defines nothing."
                .into()
        }
        _ if name.contains("::") => {
            "A module shares a constant by `export const NAME = ..;`.".into()
        }
        "True" | "False" => format!("Write `{}`.", name.to_lowercase()),
        "None" | "null" => "Nothing is written `()`.".into(),
        "np" | "numpy" | "math" | "scipy" => "Functions need no prefix: write `exp(x)`.".into(),
        "E" | "e" => "For Euler's number write `exp(1)`.".into(),
        _ if host.help().iter().any(|entry| entry.name() == name) => {
            format!("`{name}` is a function. To pass it on, write `|x| {name}(x)`.")
        }
        _ => {
            known.extend(["PI", "INF", "NAN"].map(String::from));
            format!("{}Declare a new one with `let {name} = ..;`.", suggestion(name, &known))
        }
    };
    format!("unknown variable `{name}`\n{advice}")
}

fn signatures(name: &str, host: &Host) -> Option<String> {
    let named = host.help().iter().filter(|entry| entry.name() == name);
    let forms: Vec<String> = named.map(|entry| format!("`{}`", entry.signature)).collect();
    (!forms.is_empty()).then(|| format!("It is written {}.", forms.join(" or ")))
}

/// `call` is a name, perhaps followed by the types of its arguments in brackets.
fn function(call: &str, host: &Host) -> String {
    let (name, types) =
        call.split_once(" (").map_or((call, ""), |(name, rest)| (name, &rest[..rest.len() - 1]));
    let kinds: Vec<String> = types.split(", ").filter(|name| !name.is_empty()).map(kind).collect();
    let given = if kinds.is_empty() { "no arguments".into() } else { kinds.join(", ") };
    let words = host.sources.words();
    let defined: Vec<String> =
        words.windows(2).filter(|pair| pair[0] == "fn").map(|pair| pair[1].clone()).collect();
    if variables(host).iter().any(|other| other == name) && signatures(name, host).is_none() {
        format!("`{name}` is a variable, not a `fn`\nCall a closure as `{name}.call(..)`.")
    } else if let Some(forms) = signatures(name, host) {
        format!("`{name}` cannot be called with {given}\n{forms}")
    } else if name.starts_with("anon$") {
        "this closure takes another number of arguments than it is given".into()
    } else if defined.iter().any(|other| other == name) || !name.starts_with(is_in_word) {
        format!("`{name}` cannot be called with {given}")
    } else {
        let known: Vec<String> =
            host.help().iter().map(Entry::name).map(String::from).chain(defined).collect();
        format!(
            "there is no function `{name}` for {given}\n{}`help(\"word\")` searches the functions.",
            suggestion(name, &known)
        )
    }
}

/// `text` is Rhai's, with the property and the type in single quotes.
fn property(text: &str, host: &Host) -> String {
    let quoted: Vec<&str> = text.split('\'').skip(1).step_by(2).collect();
    let [name, owner, ..] = quoted[..] else { return sentence(text) };
    let known: Vec<String> = host.help().iter().map(Entry::name).map(String::from).collect();
    let advice = match name.trim_end_matches(|c: char| c.is_ascii_digit()) {
        "e" | "E" if owner == "i64" => BARE_POINT.into(),
        _ => signatures(name, host).unwrap_or_else(|| suggestion(name, &known)),
    };
    let can = if text.starts_with("No writable") { " that can be set" } else { "" };
    format!("{} has no property `{name}`{can}\n{advice}", kind(owner)).trim_end().into()
}

/// `before` and `after` are the text of the line around the fault.
fn syntax(error: &ParseErrorType, before: &str, after: &str) -> String {
    let line = format!("{before}{after}");
    let starts = |word: &str| line.trim_start().starts_with(word);
    let digit_next = |text: &str| text.starts_with(|c: char| c.is_ascii_digit());
    let bare_point = |(at, _): (usize, &str)| {
        let (left, right) = (&line[..at], &line[at + 1..]);
        let ends_number = left.ends_with(|c: char| c.is_ascii_digit());
        let opens = !left.ends_with(|c| is_in_word(c) || ".)]".contains(c));
        opens && digit_next(right)
            || ends_number
                && (right.trim().is_empty()
                    || right.starts_with(['e', 'E'])
                        && right[1..].starts_with(|c: char| c.is_ascii_digit() || c == '-'))
    };
    let open_index = before.rfind('[') > before.rfind(']');
    let advice = match error {
        ParseErrorType::ExprTooDeep => "Split the formula into several statements.",
        ParseErrorType::BadInput(rhai::LexError::MalformedEscapeSequence(_)) => {
            "Text with backslashes goes between backticks, as in `$\\sigma_8$`."
        }
        _ if after.starts_with("<-") => "Put a space between the signs: `x < -1`.",
        _ if after.starts_with("--") => {
            "Put a space between the signs, `x - -1`, or count down with `x -= 1`."
        }
        _ if after.starts_with("++") => "Count up with `x += 1`.",
        _ if after.starts_with('~') => {
            "Write `let x = m.param(\"x\", prior);` or `m.observe(\"y\", distribution, y);`."
        }
        _ if after.starts_with("eval") => {
            "There is no `eval`; put the code in a file and `import` it."
        }
        _ if after.starts_with(',') && open_index => {
            "Index a matrix as `m[i][j]`, or use `m.column(j)`."
        }
        _ if after.starts_with(':') && open_index => "A slice is written `v[1..4]` or `v[1..]`.",
        _ if after.starts_with(':') && before.contains('{') && !before.contains("#{") => {
            "A map starts with `#{`, as in `#{ draws: 1000 }`."
        }
        _ if after.starts_with('(') && before.ends_with([')', ']']) => {
            "Call a closure as `f.call(..)`."
        }
        _ if starts("def ") => "A function is written `fn name(x) { .. }`.",
        _ if after.starts_with('#') => "A comment starts with `//`, and a map with `#{`.",
        _ if after.starts_with('\'') => "Text goes in double quotes.",
        _ if line.match_indices('.').any(bare_point) => BARE_POINT,
        ParseErrorType::MissingToken(token, _) if token == ";" && before.trim().is_empty() => {
            "The statement before this line needs a `;` at its end."
        }
        _ => return sentence(&error.to_string()),
    };
    let message = sentence(&error.to_string());
    format!("{}\n{advice}", message.split(". This is not").next().unwrap_or(&message))
}
