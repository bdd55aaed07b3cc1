//! Υ and Ξ of each parameter, and what they mean in words.

use std::fmt;

use super::Inverse;
use crate::Result;
use crate::error::{invalid, unknown};
use crate::math::dense::Matrix;
use crate::math::rounding::significant;
use crate::math::table::{Column, Table};
use crate::math::{special, text};
use crate::store::stored;

/// How an analysis behaves about one point.
#[derive(Clone)]
pub(super) struct Estimates {
    /// F′ or H.
    pub curvature: Matrix,
    /// The covariance of the score, followed by its jackknife replicates if it is an estimate.
    pub spreads: Vec<Matrix>,
    pub shift: Vec<f64>,
}

/// Parameters that are estimated together.
pub(super) struct Sector {
    pub names: Vec<String>,
    pub is_signal: Vec<bool>,
    /// Whether each width is outside the linear regime.
    pub bent: Vec<bool>,
    /// The widths of the exact analysis, followed by their jackknife replicates.
    pub exact: Vec<Vec<f64>>,
    /// At the true values, and at the pseudo-true ones.
    pub linear: Estimates,
    pub settled: Option<Estimates>,
}

#[derive(Clone, Debug)]
pub struct Row {
    pub name: String,
    pub quoted: f64,
    pub scatter: f64,
    pub bias: f64,
    pub exact: f64,
    /// The standard errors of `scatter` and `exact`, which are zero unless those are estimates.
    errors: [f64; 2],
    bent: bool,
}

stored!(Row { name, quoted, scatter, bias, exact, errors, bent });

impl Row {
    pub fn upsilon(&self) -> f64 {
        self.scatter.hypot(self.bias) / self.quoted
    }

    pub fn xi(&self) -> f64 {
        self.quoted / self.exact
    }

    fn verdict(&self) -> String {
        /// A ratio within this factor of one counts as one.
        const NEAR: f64 = 1.1;
        let (upsilon, xi) = (self.upsilon(), self.xi());
        if self.quoted.is_infinite() {
            return "unconstrained".into();
        } else if self.bias.is_infinite() {
            return "driven to zero power".into();
        }
        let mut words = vec![match upsilon {
            _ if upsilon.is_nan() => "undetermined",
            _ if upsilon > NEAR => "overconfident",
            _ if upsilon < 1.0 / NEAR => "conservative",
            _ => "calibrated",
        }];
        words.extend((!xi.is_nan()).then_some(match xi {
            _ if xi > NEAR => "wider than exact",
            _ if xi < 1.0 / NEAR => "narrower than exact",
            _ => "as wide as exact",
        }));
        words.extend((self.bias.abs() > 0.5 * self.quoted).then_some("biased"));
        words.extend(self.bent.then_some("outside the linear regime"));
        words.join(", ")
    }
}

/// The chance that a central interval of probability `p` holds the truth. `spread` and `offset` are
/// the scatter and the bias in quoted widths.
pub fn coverage(p: f64, spread: f64, offset: f64) -> f64 {
    let z = special::normal_quantile(0.5 + 0.5 * p);
    let below = |x: f64| special::ln_normal_cdf((x - offset) / spread).exp();
    below(z) - below(-z)
}

#[derive(Clone, Default)]
pub struct Calibration {
    /// With the noise held at its true value.
    pub signal: Vec<Row>,
    pub signal_at_pseudo_true: Vec<Row>,
    /// By the sandwich at the pseudo-true point, over the width quoted at the true one.
    pub noise: Vec<Row>,
    noise_linear: Vec<Row>,
    noise_at_pseudo_true: Vec<Row>,
    /// A model fits all its parameters. The powers of covariance components may be held fixed.
    pub(super) always_fits_noise: bool,
    pub notes: Vec<String>,
}

stored!(Calibration {
    signal,
    signal_at_pseudo_true,
    noise,
    noise_linear,
    noise_at_pseudo_true,
    notes,
    always_fits_noise
});

/// The jackknife's standard error of element `i`.
pub(super) fn standard_error(replicates: &[Vec<f64>], i: usize) -> f64 {
    let count = replicates.len() as f64 - 1.0;
    let squares: f64 = replicates[1..].iter().map(|one| (one[i] - replicates[0][i]).powi(2)).sum();
    if count > 0.0 { (squares * (count - 1.0) / count).sqrt() } else { 0.0 }
}

pub(super) fn estimate_note(what: &str, error: f64) -> String {
    format!(
        "The {what} of the noise parameters is an estimate, with a standard error of up to {}%.",
        significant(100.0 * error, 2)
    )
}

impl Sector {
    fn rows(&self, estimates: &Estimates) -> Vec<Row> {
        let inverse = Inverse::new(&estimates.curvature);
        let (quoted, scatters) = (
            inverse.errors(),
            Vec::from_iter(estimates.spreads.iter().map(|spread| inverse.sandwich(spread))),
        );
        let row = |i: usize| Row {
            name: self.names[i].clone(),
            quoted: quoted[i],
            scatter: scatters[0][i],
            bias: estimates.shift[i],
            exact: self.exact[0][i],
            errors: [standard_error(&scatters, i), standard_error(&self.exact, i)],
            bent: self.bent[i],
        };
        (0..self.names.len()).map(row).collect()
    }
}

fn numbers(rows: &[Row], value: impl Fn(&Row) -> f64) -> Column {
    Vec::from_iter(rows.iter().map(value)).into()
}

impl Calibration {
    pub(super) fn new(sectors: &[Sector], notes: Vec<String>) -> Self {
        let mut all = Self { notes, ..Self::default() };
        for sector in sectors {
            let linear = sector.rows(&sector.linear);
            let unknown = |row: &Row| Row {
                quoted: f64::NAN,
                scatter: f64::NAN,
                bias: f64::NAN,
                ..row.clone()
            };
            let settled = sector.settled.as_ref().map_or_else(
                || linear.iter().map(unknown).collect(),
                |settled| sector.rows(settled),
            );
            for ((linear, settled), &is_signal) in
                linear.into_iter().zip(settled).zip(&sector.is_signal)
            {
                if is_signal {
                    all.signal.push(linear);
                    all.signal_at_pseudo_true.push(settled);
                } else {
                    all.noise.push(Row { quoted: linear.quoted, ..settled.clone() });
                    all.noise_linear.push(linear);
                    all.noise_at_pseudo_true.push(settled);
                }
            }
        }
        let bent =
            Vec::from_iter(all.rows().filter(|row| row.bent).map(|row| format!("`{}`", row.name)));
        if !bent.is_empty() {
            all.notes.push(format!(
                "The width of {} is outside the linear regime, so real fits may differ; check \
                 with `injections`.",
                bent.join(", ")
            ));
        }
        all
    }

    pub const KIND: &str = "calibration";

    /// Refuses one from a file whose tables do not fit together.
    pub fn checked(self) -> Result<Self> {
        if [&self.noise_linear, &self.noise_at_pseudo_true]
            .iter()
            .any(|rows| rows.len() != self.noise.len())
        {
            invalid!("the tables of the noise parameters differ in length");
        }
        Ok(self)
    }

    pub fn rows(&self) -> impl Iterator<Item = &Row> {
        self.signal.iter().chain(&self.noise)
    }

    /// The scatter and the bias of a parameter, in the widths that its posterior shows, in a fit of
    /// the parameters `fitted`.
    pub fn expected(&self, name: &str, fitted: &[&str]) -> Result<[f64; 2]> {
        let is_joint =
            self.always_fits_noise || self.noise.iter().any(|row| fitted.contains(&&*row.name));
        let signal = if is_joint { &self.signal_at_pseudo_true } else { &self.signal };
        let settled = signal.iter().chain(&self.noise_at_pseudo_true);
        match settled.clone().find(|row| row.name == name) {
            Some(row) => Ok([row.scatter / row.quoted, row.bias / row.quoted]),
            None => {
                Err(unknown("parameter of the calibration", name, settled.map(|row| &*row.name)))
            }
        }
    }

    pub fn table(rows: &[Row]) -> Result<Table> {
        Table::new([
            ("name", Vec::from_iter(rows.iter().map(|row| row.name.clone())).into()),
            ("quoted", numbers(rows, |row| row.quoted)),
            ("scatter", numbers(rows, |row| row.scatter)),
            ("bias", numbers(rows, |row| row.bias)),
            ("exact", numbers(rows, |row| row.exact)),
            ("upsilon", numbers(rows, Row::upsilon)),
            ("xi", numbers(rows, Row::xi)),
            ("verdict", Vec::from_iter(rows.iter().map(Row::verdict)).into()),
        ])
    }

    pub fn noise_table(&self) -> Result<Table> {
        let mut table = Self::table(&self.noise)?;
        for (name, column) in [
            ("upsilon_linear", numbers(&self.noise_linear, Row::upsilon)),
            ("pseudo_true", numbers(&self.noise, |row| row.bias)),
            ("quoted_at_pseudo_true", numbers(&self.noise_at_pseudo_true, |row| row.quoted)),
            ("scatter_linear", numbers(&self.noise_linear, |row| row.scatter)),
            ("bias_linear", numbers(&self.noise_linear, |row| row.bias)),
            (
                "upsilon_error",
                numbers(&self.noise, |row| {
                    row.errors[0] * row.scatter / (row.upsilon() * row.quoted * row.quoted)
                }),
            ),
            ("xi_error", numbers(&self.noise, |row| row.xi() * row.errors[1] / row.exact)),
        ] {
            table.set(name.into(), column)?;
        }
        Ok(table)
    }
}

impl fmt::Display for Calibration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let column = |head: &str, cell: &dyn Fn(&Row) -> String| {
            std::iter::once(head.to_owned()).chain(self.rows().map(cell)).collect()
        };
        let bias = |row: &Row| {
            if row.bias.abs() < 1e-6 * row.quoted { "0".into() } else { significant(row.bias, 3) }
        };
        let mut lines = text::align(&[
            (true, column("name", &|row| row.name.clone())),
            (false, column("quoted", &|row| significant(row.quoted, 3))),
            (false, column("bias", &bias)),
            (false, column("Υ", &|row| significant(row.upsilon(), 3))),
            (false, column("Ξ", &|row| significant(row.xi(), 3))),
            (true, column("verdict", &Row::verdict)),
        ]);
        let relative = |k: usize| {
            self.noise
                .iter()
                .map(|row| row.errors[k] / [row.scatter, row.exact][k])
                .fold(0.0, f64::max)
        };
        for (k, what) in
            ["scatter", "exact width"].into_iter().enumerate().filter(|&(k, _)| relative(k) > 0.0)
        {
            lines.push(estimate_note(what, relative(k)));
        }
        lines.extend(self.notes.iter().cloned());
        f.write_str(&lines.join("\n"))
    }
}
