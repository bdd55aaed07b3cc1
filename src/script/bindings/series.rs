//! Series with gaps.

use std::sync::Arc;

use rhai::Dynamic;

use super::calibration::{announced, required};
use super::figures::Canvas;
use super::fisher::{Several, Slopes};
use crate::error::{invalid, unknown};
use crate::graph::Value;
use crate::math::table::{Column, Table};
use crate::math::{Array, Shape};
use crate::plot::calibration as figures;
use crate::script::closure::Callback;
use crate::script::convert::{self, Argument, Call, IntoScript, concerning, mismatch};
use crate::script::host::Host;
use crate::script::library::Library;
use crate::script::numeric::Operand;
use crate::script::options::Options;
use crate::series::spectra::{self, Lisa};
use crate::series::{Convention, Gaps, Grid, Pattern, Route, Series, Settings, Tier};
use crate::{Error, Result};

impl Argument for Tier {
    fn convert(value: Dynamic, call: &Call) -> Result<Self> {
        let name = String::convert(value, call)?;
        let found = Self::NAMES.iter().find(|(known, _)| *known == name);
        found
            .map(|&(_, tier)| tier)
            .ok_or_else(|| unknown("tier", &name, Self::NAMES.map(|(name, _)| name)))
    }
}

enum Spectrum {
    Function(Box<Callback>),
    /// Frequencies and densities.
    Table(Table),
    /// One number, or one for each positive frequency.
    Values(Array),
}

impl Argument for Spectrum {
    fn convert(value: Dynamic, call: &Call) -> Result<Self> {
        match value {
            _ if value.is_fnptr() => {
                Callback::convert(value, call).map(Box::new).map(Self::Function)
            }
            _ if value.is::<Table>() => Table::convert(value, call).map(Self::Table),
            _ => Array::convert(value.clone(), call)
                .map(Self::Values)
                .map_err(|_| mismatch("a PSD: a function, a table, a number or a vector", &value)),
        }
    }
}

impl Spectrum {
    fn on(&self, grid: &Grid, frequencies: &Array, host: &Host) -> Result<Vec<f64>> {
        let each = |values: &Array| {
            if values.shape().is_scalar() {
                vec![values[0]; frequencies.len()]
            } else {
                values.to_vec()
            }
        };
        match self {
            Self::Values(values) => Ok(each(values)),
            Self::Table(table) => {
                let mut columns = Vec::from_iter(table.columns());
                // A map gives its columns in alphabetical order.
                columns.sort_by_key(|(name, _)| {
                    !["f", "freq", "frequency"].contains(&&*name.to_lowercase())
                });
                let [(_, Column::Numbers(known)), (_, Column::Numbers(densities))] = columns[..]
                else {
                    invalid!(
                        "a table of a PSD has two columns of numbers: the frequency and the density"
                    );
                };
                spectra::interpolate(
                    known,
                    densities,
                    frequencies,
                    [grid.band.start, grid.band.end - 1].map(|bin| grid.frequency(bin)),
                )
            }
            Self::Function(function) => {
                let at = |f: Dynamic| {
                    let result = function.call([f])?;
                    Operand::of(&result)?
                        .ok_or_else(|| mismatch("a PSD to give numbers", &result))?
                        .real()
                };
                // All frequencies at once are far faster, if the function can take them so.
                match at(frequencies.clone().into_script()).and_then(|all| all.known()) {
                    Ok(all) if all.shape() == frequencies.shape() => return Ok(all.to_vec()),
                    // One number stands for all if the function does not depend on which it is given.
                    Ok(one)
                        if one.shape() == Shape::Scalar
                            && [0, frequencies.len() / 2, frequencies.len() - 1].iter().all(
                                |&i| {
                                    at(frequencies[i].into())
                                        .and_then(|x| x.number())
                                        .is_ok_and(|x| x == one[0])
                                },
                            ) =>
                    {
                        return Ok(each(&one));
                    }
                    Err(Error::Interrupted) => return Err(Error::Interrupted),
                    _ => {}
                }
                frequencies
                    .iter()
                    .map(|&f| host.monitor().check().and_then(|()| at(f.into())?.number()))
                    .collect()
            }
        }
    }
}

fn gapped(host: Arc<Host>, options: Options) -> Result<Series> {
    options.allow(&[
        "n",
        "dt",
        "channels",
        "band",
        "tukey",
        "gaps",
        "noise",
        "names",
        "rcond",
        "solver",
        "normalized",
    ])?;
    let grid = Grid::new(
        required(&options, "n", "gapped")?,
        required(&options, "dt", "gapped")?,
        options.get("band")?,
    )?;
    let (frequencies, noise) =
        (grid.frequencies().into(), required::<Several<Spectrum>>(&options, "noise", "gapped")?.0);
    let channels = options.get("channels")?.unwrap_or(1);
    grid.check_room(channels, noise.len())?;
    let evaluate = |(k, one): (usize, &Spectrum)| {
        one.on(&grid, &frequencies, &host).map_err(concerning(|| format!("`noise[{k}]`")))
    };
    Series::new(Settings {
        noise: noise.iter().enumerate().map(evaluate).collect::<Result<_>>()?,
        grid,
        channels,
        gaps: options.get("gaps")?.unwrap_or_default(),
        tukey: options.get("tukey")?.unwrap_or(0.0),
        names: options.get("names")?,
        cut: options.get("rcond")?.unwrap_or(1e-8),
        route: options.choice("solver", &Route::NAMES)?,
        normalized: options.get("normalized")?.unwrap_or(true),
    })
}

fn tapered(pattern: Pattern, options: &Options, more: &[&str]) -> Result<Gaps> {
    options.allow(&[&["taper"], more].concat())?;
    Gaps::new(pattern, options.get("taper")?.unwrap_or(0.0))
}

fn convention(options: &Options) -> Result<Convention> {
    options.allow(&["convention"])?;
    Ok(options
        .choice("convention", &[("real", Convention::Real), ("circular", Convention::Circular)])?
        .unwrap_or(Convention::Real))
}

fn on(rest: &str) -> String {
    format!(
        "let series = gapped(#{{ n: 64, dt: 1, gaps: gap_comb(#{{ length: 2, period: 16 }}), \
         noise: [|f| 0.1 / f, 1] }}); series{rest}"
    )
}

pub fn define(lib: &mut Library) {
    patterns(lib);
    lib.add(
        "gapped(options)",
        "An evenly sampled series. It needs `n`, `dt` and `noise`, a list of one-sided PSDs: \
         functions, tables or numbers. It takes `gaps`, `channels`, `band`, `tukey`, `names` for \
         the noise components, `rcond` for the tier `full`, and `solver` and `normalized` for \
         the tier `exact`.",
        &on(""),
        gapped,
    );
    for (name, part, about) in [
        ("lisa_tm", Lisa::TestMass, "test-mass"),
        ("lisa_oms", Lisa::Metrology, "optical metrology"),
    ] {
        lib.add(
            &format!("{name}(f, options)"),
            &format!(
                "The PSD of LISA's {about} noise in the A and E channels of second-generation \
                 TDI. Options: `amplitude` and `arm`, in SI units."
            ),
            &format!("{name}(0.003)"),
            move |f: Value, options: Options| {
                options.allow(&["amplitude", "arm"])?;
                part.density(
                    &f,
                    options.get("amplitude")?.unwrap_or(part.usual_amplitude()),
                    options.get("arm")?.unwrap_or(Lisa::ARM),
                )
            },
        );
    }
    properties(lib);
    lib.add(
        "series.calibrate(tier, jacobians, options)",
        "Υ and Ξ of a tier, from one Jacobian for each channel. The tiers are `exact`, `full`, \
         `convolved`, `scaled_whittle` and `whittle`. The option `convention` is `\"real\"` or \
         `\"circular\"`.",
        &on(".calibrate(\"convolved\", [jacobian(|p| p.a * sin(series.times), #{ a: 1 })])"),
        |host: Arc<Host>,
         series: Series,
         tier: Tier,
         jacobians: Several<Slopes>,
         options: Options| {
            let jacobians = Vec::from_iter(jacobians.0.into_iter().map(|one| one.0));
            Ok(announced(
                series.calibrate(tier, &jacobians, convention(&options)?, host.monitor())?,
                &host,
            ))
        },
    );
    lib.add(
        "series.likelihood(tier, signals, log10_powers)",
        "The distribution of the data under a tier, for `m.observe`. `signals` has a vector for \
         each channel. `log10_powers` scales each noise component or, as one number, all of them.",
        &on(".likelihood(\"exact\", 0, [0.1, 0]).logpdf(series.simulate()[0])"),
        |host: Arc<Host>, series: Series, tier: Tier, signals: Value, powers: Option<Value>| {
            series.likelihood(tier, &signals, &powers.unwrap_or(0.0.into()), host.monitor())
        },
    );
    lib.add(
        "series.simulate(signals, log10_powers)",
        "A list by channel of signal plus noise, with zeros in the gaps.",
        &on(".simulate()"),
        |host: Arc<Host>, series: Series, signals: Option<Value>, powers: Option<Value>| {
            series.simulate(
                &signals.unwrap_or(0.0.into()),
                &powers.unwrap_or(0.0.into()),
                &mut host.stream()?,
            )
        },
    );
    lib.add(
        "series.snr(signals, options)",
        "The signal-to-noise ratio in the reference tier of the option `convention`.",
        &on(".snr([sin(series.times)])"),
        |host: Arc<Host>, series: Series, signals: Array, options: Options| {
            series.snr(&signals, convention(&options)?, host.monitor())
        },
    );
    lib.add(
        "series.solve(x)",
        "The inverse covariance of the observed samples, times `x`.",
        &on(".solve(sin(series.times))"),
        |host: Arc<Host>, series: Series, x: convert::Series| {
            series.solve(&x, host.monitor()).map(Array::from)
        },
    );
    lib.add("series.plot()", "The window and the gaps.", &on(".plot()"), |series: Series| {
        figures::window(&series).map(Canvas::from)
    });
    lib.add(
        "series.leakage()",
        "A figure of the PSD beside the expected power of the windowed series.",
        &on(".leakage()"),
        |host: Arc<Host>, series: Series| {
            figures::leakage(&series, host.monitor()).map(Canvas::from)
        },
    );
}

fn properties(lib: &mut Library) {
    lib.add(
        "series.times",
        "The time of each sample, from zero.",
        &on(".times"),
        |series: Series| Ok(Array::from(series.grid.times())),
    );
    lib.add(
        "series.frequencies",
        "The frequencies in the band.",
        &on(".frequencies"),
        |series: Series| {
            Ok(Array::from_iter(series.grid.band.clone().map(|bin| series.grid.frequency(bin))))
        },
    );
    lib.add(
        "series.window",
        "The gate of the gaps times the Tukey window.",
        &on(".window"),
        |series: Series| Ok(series.window.clone()),
    );
    lib.add(
        "series.mask",
        "1 at each observed sample, and 0 at each missing one.",
        &on(".mask"),
        |series: Series| Ok(Array::from(series.mask.clone())),
    );
    lib.add(
        "series.observed",
        "The number of observed samples.",
        &on(".observed"),
        |series: Series| Ok(series.observed()),
    );
    lib.add(
        "series.window_power",
        "The mean square of the window.",
        &on(".window_power"),
        |series: Series| Ok(series.window_power()),
    );
    lib.add(
        "series.solver",
        "The route of the tier `exact`: `complement`, `dense` or `iterative`.",
        &on(".solver"),
        |series: Series| Ok(Route::NAMES[series.route()? as usize].0),
    );
    lib.add(
        "series.full_rank()",
        "The number of directions that the tier `full` keeps.",
        &on(".full_rank()"),
        |host: Arc<Host>, series: Series| series.full_rank(host.monitor()),
    );
    lib.add(
        "series.variances(tier)",
        "The variance that a tier gives each bin of the band.",
        &on(".variances(\"convolved\")"),
        |host: Arc<Host>, series: Series, tier: Tier| {
            series.total_variance(tier, host.monitor()).map(Array::from)
        },
    );
}

fn patterns(lib: &mut Library) {
    lib.add(
        "gap_comb(options)",
        "Gaps of `length` samples in every `period`, from `offset` on. Every pattern takes \
         `taper`, the seconds over which the window rises beside a gap.",
        "gap_comb(#{ length: 10, period: 50 })",
        |options: Options| {
            const KEYS: [&str; 4] = ["length", "period", "offset", "taper"];
            options.allow(&KEYS)?;
            let (length, period) = (
                required(&options, "length", "gap_comb")?,
                required(&options, "period", "gap_comb")?,
            );
            tapered(
                Pattern::Comb { length, period, offset: options.get("offset")?.unwrap_or(0) },
                &options,
                &KEYS,
            )
        },
    );
    lib.add(
        "gap_intervals(list, options)",
        "Gaps from pairs `[start, end]`, in seconds. The end is observed.",
        "gap_intervals([[100, 160]], #{ taper: 20 })",
        |list, options: Options| tapered(Pattern::Intervals(list), &options, &[]),
    );
    lib.add(
        "gap_centred(list, options)",
        "Gaps from pairs `[centre, duration]`, in seconds.",
        "gap_centred([[130, 60]])",
        |list, options: Options| tapered(Pattern::Centred(list), &options, &[]),
    );
    lib.add(
        "gap_mask(observed, options)",
        "Gaps from a mask that is true or 1 where a sample is observed. Values between 0 and 1 \
         are a gate.",
        "gap_mask([1, 1, 0, 1])",
        |mask: convert::Series, options: Options| tapered(Pattern::Mask(mask.0), &options, &[]),
    );
    lib.add(
        "gap_random(options)",
        "Gaps of `duration` seconds that start at random, `rate` to a second. It takes `seed`.",
        "gap_random(#{ rate: 0.01, duration: 5 })",
        |host: Arc<Host>, options: Options| {
            const KEYS: [&str; 4] = ["rate", "duration", "seed", "taper"];
            options.allow(&KEYS)?;
            let (rate, duration) = (
                required(&options, "rate", "gap_random")?,
                required(&options, "duration", "gap_random")?,
            );
            tapered(
                Pattern::Random {
                    rate,
                    duration,
                    seed: options.get("seed")?.map_or_else(|| host.run_seed(), Ok)?,
                },
                &options,
                &KEYS,
            )
        },
    );
}
