//! Υ and Ξ, and injections.

use std::path::PathBuf;
use std::sync::Arc;

use rhai::Dynamic;

use super::campaigns::Saving;
use super::figures::Canvas;
use super::fisher::{Several, Slopes};
use super::sampling;
use crate::Result;
use crate::campaign::Campaign;
use crate::error::invalid;
use crate::fisher::{self, Calibration, components, injections, outcomes};
use crate::math::table::Table;
use crate::math::{Array, Shape};
use crate::model::{Model, Point};
use crate::plot::calibration as figures;
use crate::script::convert::{Argument, Call};
use crate::script::host::Host;
use crate::script::identity::Survey;
use crate::script::library::Library;
use crate::script::options::Options;

/// The value of an option that `function` cannot do without.
pub fn required<T: Argument>(options: &Options, key: &str, function: &str) -> Result<T> {
    match options.get(key)? {
        Some(value) => Ok(value),
        None => invalid!("`{function}` needs the option `{key}`"),
    }
}

/// Passes on the notes of a calibration, since a script may read only its numbers.
pub fn announced(calibration: Calibration, host: &Host) -> Calibration {
    calibration.notes.iter().for_each(|note| host.monitor().warn(note));
    calibration
}

/// The components of a covariance. A list of n rows of n numbers is one matrix.
struct Covariances(Vec<Array>);

impl Argument for Covariances {
    fn convert(value: Dynamic, call: &Call) -> Result<Self> {
        let square = |all: &Array| {
            matches!(all.shape(), Shape::Matrix(rows, columns) if rows == columns)
                || matches!(all.shape(), Shape::Vector(_))
        };
        match Array::convert(value.clone(), call).ok().filter(square) {
            Some(one) => Ok(Self(vec![one])),
            None => Several::convert(value, call).map(|all| Self(all.0)),
        }
    }
}

fn inject(
    host: Arc<Host>,
    analysis: Model,
    truth: Model,
    count: usize,
    mut given: Options,
) -> Result<Table> {
    let all = injections::Injections::new([&analysis, &truth], count)?;
    let folder = given.take("folder")?;
    let saving = folder.map(|folder| Saving::new(&host, folder, &mut given)).transpose()?;
    let mut survey = saving.as_ref().map(|_| Survey::new(&host));
    if let Some(survey) = &mut survey {
        survey.model("the analysis", &analysis)?;
        survey.model("the truth", &truth)?;
        survey.options(&given)?;
    }
    let fixed: Point = given.take("point")?.unwrap_or_default();
    let options = sampling::read(&host, &analysis, &given)?;
    let mut campaign = match saving.as_ref().zip(survey) {
        Some((saving, survey)) => saving.open(&host, count, &survey.finish(options.seed))?,
        None => Campaign::new(count, options.seed)?,
    };
    let share = saving.as_ref().and_then(|saving| saving.share);
    all.run(&fixed, &options, &mut campaign, share, host.monitor())?;
    saving.iter().try_for_each(|saving| saving.leave(&host, &campaign, "fits"))?;
    all.table(&campaign, host.monitor())
}

const PAIR: &str = "let pair = [1, 2].map(|sd| \
    model(|m| m.observe(\"y\", normal(m.param(\"a\", normal(0, 5)), sd), [0, 0, 0])));";

pub fn define(lib: &mut Library) {
    let on = |rest: &str| format!("{PAIR} calibrate(pair[0], pair[1], #{{ a: 1 }}){rest}");
    lib.add(
        "calibrate(analysis, truth, point)",
        "Υ and Ξ of each parameter of the model `analysis`, when the data come from the model \
         `truth` at `point`. Υ (upsilon) is the rms error over the quoted width, and Ξ (xi) is \
         the quoted width over that of the exact analysis.",
        &on(""),
        |host: Arc<Host>, analysis: Model, truth: Model, point: Point| {
            Ok(announced(fisher::calibrate(&analysis, &truth, &point, host.monitor())?, &host))
        },
    );
    lib.add(
        "calibrate(parts)",
        "The same from a map of `jacobian`, and `model` and `truth`, which are lists of \
         covariance components. It may have `names` for the components, and `rcond`, the share \
         of the largest eigenvalue under which a direction is left out.",
        "calibrate(#{ jacobian: [[1], [1]], model: [eye(2)], truth: [matrix([[1, 0.5], [0.5, \
         1]])] })",
        |host: Arc<Host>, parts: Options| {
            parts.allow(&["jacobian", "model", "truth", "names", "rcond"])?;
            let jacobian: Slopes = required(&parts, "jacobian", "calibrate")?;
            let (model, truth): (Covariances, Covariances) =
                (required(&parts, "model", "calibrate")?, required(&parts, "truth", "calibrate")?);
            let cut = parts.get("rcond")?.unwrap_or(1e-8);
            Ok(announced(
                components::calibrate(
                    &jacobian.0,
                    [&model.0, &truth.0],
                    parts.get("names")?,
                    cut,
                    host.monitor(),
                )?,
                &host,
            ))
        },
    );
    lib.add(
        "cal.signal",
        "A table `name quoted scatter bias exact upsilon xi verdict`, with the noise at its true \
         value.",
        &on(".signal"),
        |all: Calibration| Calibration::table(&all.signal),
    );
    lib.add(
        "cal.signal_at_pseudo_true",
        "The same where a joint fit settles.",
        &on(".signal_at_pseudo_true"),
        |all: Calibration| Calibration::table(&all.signal_at_pseudo_true),
    );
    lib.add(
        "cal.noise",
        "The same for the noise parameters, by the sandwich at the pseudo-true point. It adds \
         `upsilon_linear pseudo_true quoted_at_pseudo_true scatter_linear bias_linear`, and the \
         standard errors `upsilon_error xi_error` of estimates.",
        &on(".noise"),
        |all: Calibration| all.noise_table(),
    );
    lib.add(
        "cal.plot()",
        "The parameters in the Υ-Ξ plane.",
        &on(".plot()"),
        |all: Calibration| figures::plane(&all).map(Canvas::from),
    );
    lib.add(
        "cal.explorer(path)",
        "Writes one HTML page on which a reader moves a point in that plane.",
        &on(".explorer(\"plane.html\")"),
        |all: Calibration, path: PathBuf| figures::explorer(&all, &path),
    );
    lib.add(
        "coverage(p, spread, offset)",
        "The chance that a central interval of probability `p` holds the truth, given the \
         scatter and the bias in quoted widths.",
        "coverage(0.68, 1.5)",
        |p: Array, spread: f64, offset: Option<f64>| {
            let offset = offset.unwrap_or(0.0);
            if !(p.iter().all(|p| (0.0..=1.0).contains(p))
                && spread > 0.0
                && spread.is_finite()
                && offset.is_finite())
            {
                invalid!("`coverage` needs a probability, a positive spread and a finite offset");
            }
            Ok(Array::new(
                p.shape(),
                p.iter().map(|&p| fisher::coverage(p, spread, offset)).collect(),
            ))
        },
    );

    let injected = |rest: &str| format!("{PAIR} injections(pair[0], pair[1], 10){rest}");
    lib.add(
        "injections(analysis, truth, n, options)",
        "Fits `analysis` to `n` sets of data from `truth`, in parallel, and gives a table \
         `injection name truth mean sd rank converged`. The true values come from the prior of \
         `truth`, except those in the option `point`. With `folder` it is a campaign, which \
         takes `retry` and `--task`. It also takes the options of `sample`.",
        &injected(""),
        inject,
    );
    lib.add(
        "t.measured()",
        "From injections, a table `name upsilon error spread offset p_value unconverged`. \
         `spread` and `offset` are the scatter and the bias in quoted widths. Fits that did not \
         converge are counted, with a warning, unless you `filter` them out. The p-value tests \
         that the PP curve is the diagonal.",
        &injected(".measured()"),
        |host: Arc<Host>, table: Table| {
            outcomes::warn_of_doubts(&table, host.monitor())?;
            outcomes::measured(&table)
        },
    );
    lib.add(
        "t.pp_plot(options)",
        "From injections, the PP plot with its band. The option `predicted`, a calibration, \
         gives the dashed curves.",
        &injected(".pp_plot()"),
        |host: Arc<Host>, table: Table, options: Options| -> Result<Canvas> {
            options.allow(&["predicted"])?;
            outcomes::warn_of_doubts(&table, host.monitor())?;
            figures::pp(&table, options.get::<Calibration>("predicted")?.as_ref()).map(Canvas::from)
        },
    );
}
