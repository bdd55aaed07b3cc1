//! Finding the names of the columns among titles, details of the export and comments.

use super::sample::{Row, Sample};
use super::units::{are_units, is_unit};
use super::{Layout, cells};

impl Sample<'_> {
    fn is_spaced(&self) -> bool {
        self.dialect.delimiter == b' '
    }

    /// The cells of `row` as names. Among aligned columns a name may hold spaces.
    pub fn names(&self, row: &Row) -> Vec<String> {
        let joined =
            (self.is_spaced() && row.filled > self.len).then(|| aligned(row.raw, self.len));
        joined.flatten().unwrap_or_else(|| row.cells.clone())
    }

    /// Whether `row` is as wide as the table.
    pub fn fits(&self, row: &Row) -> bool {
        match self.is_spaced() {
            true => self.names(row).len() == self.width,
            false => (self.width..=self.len).contains(&row.filled),
        }
    }

    fn is_title(&self, row: &Row) -> bool {
        let alone = self.width > 1 && row.filled == 1 && row.numbers == 0;
        alone || row.is_rule() || self.is_spaced() && !self.fits(row) && row.words() > 1
    }

    /// The rows at the top that are unlike data: text, or of another width, or with a word where
    /// the table starts with a number.
    fn preamble(&self) -> &[Row<'_>] {
        let leads = |row: &Row| cells::is_numeric(&row.cells[0]);
        let numeric = self.rows.last().is_some_and(leads);
        let labelled = |row: &Row| numeric && !leads(row) && !cells::is_missing(&row.cells[0]);
        let unlike = |row: &&Row| {
            (row.numbers == 0 || !self.fits(row) || labelled(row)) && !row.is_only_numbers()
        };
        &self.rows[..self.rows.iter().take_while(unlike).count()]
    }

    /// How well `row` would do as the header. A greater one is better.
    fn merit(&self, row: &Row) -> (usize, bool) {
        let names = self.names(row);
        let count = names.iter().filter(|name| !cells::is_missing(name)).count();
        // The column of row labels often has no name.
        let count = count + usize::from(names[0].is_empty() && count + 1 == self.width);
        (count.min(self.width), count <= self.width && !are_units(&names))
    }

    /// Whether the row `upper` is a title that happens to have as many parts as the header `lower`.
    fn displaces(&self, upper: usize, lower: usize) -> bool {
        let (next, before) = (self.rows.get(lower + 1), &self.rows[lower - 1]);
        let (upper, lower) = (&self.rows[upper], &self.rows[lower]);
        let apart =
            lower.line > before.end.1 + 1 && next.is_some_and(|next| next.line == lower.end.1 + 1);
        let gap = if self.width == 1 { " " } else { ", " };
        let prose = upper.raw.trim().contains(gap)
            && !lower.raw.trim().contains(gap)
            && !upper.raw.contains(['(', '[']);
        let unitless = self.is_spaced() && !self.names(lower).iter().any(|cell| is_unit(cell));
        self.merit(lower) == self.merit(upper)
            && !lower.cells[..lower.filled].iter().any(|cell| cells::is_missing(cell))
            && (apart || prose || unitless)
    }

    /// The row that could be the header, or else the first row of data. All above it are dropped.
    pub fn first(&self) -> usize {
        let above = self.preamble();
        // Only a perfect header may push aside rows that could be data.
        let could_be_data =
            above.iter().position(|row| row.numbers > 0 && row.cells.len() == self.len);
        let candidates = Vec::from_iter((0..above.len()).filter(|&i| {
            above[i].numbers == 0
                && !self.is_title(&above[i])
                && (could_be_data.is_none_or(|data| i < data)
                    || self.merit(&above[i]) == (self.width, true))
        }));
        let best = match self.has_numbers() {
            true => candidates.iter().rev().max_by_key(|&&i| self.merit(&above[i])),
            false => candidates.iter().find(|&&i| self.fits(&above[i])),
        };
        let Some(&best) = best else {
            return above
                .iter()
                .take_while(|row| self.is_title(row))
                .count()
                .min(self.rows.len() - 1);
        };
        let displaces = |&i: &usize| i > best && self.has_numbers() && self.displaces(best, i);
        candidates.into_iter().find(displaces).unwrap_or(best)
    }

    /// The names in one of the last comments above `row`; and a warning, if a comment could as well
    /// be names as a remark. `stated` is whether the user has said that there is a header.
    pub fn commented_names(
        &self,
        row: &Row,
        stated: bool,
    ) -> (Option<Vec<String>>, Option<String>) {
        let delimiters = [self.dialect.delimiter, b',', b'\t'];
        let cut = |comment: &str| {
            let comment = comment.trim_start_matches(['#', ':']);
            let by = |&delimiter: &u8| {
                let row = Sample::new(comment, delimiter, &Layout::default()).rows.pop()?;
                (row.filled == self.width && row.numbers == 0 && !row.is_rule())
                    .then_some(row.cells)
            };
            let marked =
                delimiters.iter().filter(|&&mark| mark != b' ' && self.width > 1).find_map(by);
            marked
                .or_else(|| by(&b' '))
                .or_else(|| aligned(comment, self.width).filter(|_| self.width > 1))
        };
        let comments = self.comments[..row.comments].iter().rev().take(8);
        let fitting = comments.filter_map(|comment| Some((comment.trim(), cut(comment)?)));
        let (remarks, found): (Vec<_>, Vec<_>) =
            fitting.partition(|(comment, _)| !stated && is_remark(comment));
        let chosen = match &found[..] {
            [(_, units), above, ..] if are_units(units) => Some(above),
            _ => found.first(),
        };
        let doubt = match (chosen, remarks.first()) {
            (Some((comment, _)), _) if !stated && self.width == 2 && is_phrase(comment) => {
                Some(format!(
                    "the comment {comment:?} was taken for the names of the columns; \
                 the option `header` says whether it is"
                ))
            }
            (None, Some((comment, _))) if is_phrase(comment) => Some(format!(
                "the comment {comment:?} was not taken for the names of the columns; \
                 the option `header` says whether it is"
            )),
            _ => None,
        };
        (chosen.map(|(_, names)| names.clone()), doubt)
    }
}

/// Whether `comment` is several words between single spaces, with no symbol such as `x` or `t_0`.
fn is_phrase(comment: &str) -> bool {
    let is_word = |word: &str| word.chars().count() > 1 && word.chars().all(char::is_alphabetic);
    comment.contains(' ') && comment.split(' ').all(is_word)
}

/// Whether `comment` reads like `Cooling run`, `my data` or `date: today`, and not like names.
fn is_remark(comment: &str) -> bool {
    const PROSE: &str = "my our the this of for from with by and data results file test output";
    let words = Vec::from_iter(comment.split_whitespace());
    let is_lower = |word: &str| word.chars().all(char::is_lowercase);
    let is_sentence = || {
        let is_capitalised = |word: &str| {
            word.len() > 3 && word.strip_prefix(char::is_uppercase).is_some_and(is_lower)
        };
        is_capitalised(words[0]) && words[1..].iter().all(|word| is_lower(word))
    };
    let is_prose = |word: &&str| PROSE.split(' ').any(|known| word.eq_ignore_ascii_case(known));
    words.iter().any(|word| word.len() > 1 && word.ends_with(':') || word.contains('='))
        || is_phrase(comment) && (is_sentence() || words.iter().any(is_prose))
}

/// `line` as `count` names that hold spaces: between wider gaps, or each with its unit in brackets.
fn aligned(line: &str, count: usize) -> Option<Vec<String>> {
    let parts = line.split('\t').flat_map(|part| part.split("  ")).map(str::trim);
    let gapped = parts.filter(|part| !part.is_empty()).take(count + 1).map(String::from).collect();
    let words = Vec::from_iter(line.split_whitespace().take(2 * count + 1));
    let with_units =
        words.chunk_by(|_, next| next.starts_with(['(', '['])).map(|name| name.join(" "));
    let sound = |names: &Vec<String>| {
        names.len() == count
            && !names.iter().any(|name| cells::is_numeric(name) || name.starts_with("--"))
    };
    [gapped, with_units.collect()].into_iter().find(sound)
}
