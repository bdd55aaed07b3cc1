//! Counting experiments: one count with its background, and one signal strength over several.

use std::sync::Arc;

use indexmap::IndexMap;

use crate::Result;
use crate::error::invalid;
use crate::graph::Value;
use crate::inference::Fit;
use crate::math::{Array, Shape, linalg};
use crate::reference::counting::{
    Background, Expected, Interval, Limit, Regions, Search, SignalPrior, Significance,
};
use crate::script::convert::Series;
use crate::script::host::Host;
use crate::script::library::Library;
use crate::script::numeric::Operand;
use crate::script::options::Options;

/// An expression for a search, in examples.
pub const SEARCH: &str = "counting(#{ observed: 7, background: 5, error: 1.2 })";
const LEVEL: f64 = 0.95;

pub fn define(lib: &mut Library) {
    single(lib);
    limits(lib);
    several(lib);
}

fn on(call: &str) -> String {
    format!("{SEARCH}.{call}")
}

fn counting(host: Arc<Host>, options: Options) -> Result<Search> {
    const KEYS: [&str; 5] = ["observed", "sideband", "ratio", "background", "error"];
    options.allow(&KEYS)?;
    let [observed, sideband, ratio, mean, error] = KEYS.map(|key| options.get::<f64>(key));
    let background = match (sideband?, ratio?, mean?, error?) {
        (Some(count), Some(ratio), None, None) => Background::from_sideband(count, ratio)?,
        (None, None, Some(mean), Some(error)) => Background::from_estimate(mean, error)?,
        _ => invalid!(
            "`counting` needs either `sideband` and `ratio`, or `background` and `error`\n\
             For a background that is known exactly give `error: 0`."
        ),
    };
    let Some(observed) = observed? else { invalid!("`counting` needs the count, as `observed`") };
    Search::new(observed, background, host.monitor())
}

/// The option `prior`. The options may also have the keys in `more`.
fn signal_prior(options: &Options, more: &[&str]) -> Result<SignalPrior> {
    options.allow(&[&["prior"], more].concat())?;
    let priors = [("reference", SignalPrior::Reference), ("flat", SignalPrior::Flat)];
    Ok(options.choice("prior", &priors)?.unwrap_or(SignalPrior::Reference))
}

fn method_and_level(options: &Options, more: &[&str]) -> Result<(Limit, f64)> {
    options.allow(&[&["method", "level"], more].concat())?;
    let method = options.choice("method", &Limit::NAMES)?.unwrap_or(Limit::NAMES[0].1);
    Ok((method, options.get("level")?.unwrap_or(LEVEL)))
}

fn measures(found: Significance) -> IndexMap<&'static str, f64> {
    [("d", found.d), ("q", found.q()), ("p_value", found.p_value()), ("z", found.z())].into()
}

fn bands(expected: Expected) -> IndexMap<&'static str, f64> {
    ["minus2", "minus1", "median", "plus1", "plus2"].into_iter().zip(expected.0).collect()
}

fn single(lib: &mut Library) {
    lib.add(
        "counting(options)",
        "A counting experiment: `observed`, with either `sideband` and `ratio` or `background` \
         and `error`. The mean background is (`sideband` + ½) / `ratio`. Printing it gives what \
         a paper would quote.",
        SEARCH,
        counting,
    );
    type Read = fn(&Search) -> f64;
    let properties: [(&str, &str, Read); 5] = [
        ("observed", "The count.", |search| search.count().observed),
        ("background", "The mean background.", |search| search.count().background.mean),
        ("error", "Its standard deviation.", |search| search.count().background.error()),
        ("sideband", "The sideband count that gives this background.", |search| {
            search.count().background.shape - 0.5
        }),
        ("ratio", "The sideband's ratio.", |search| search.count().background.rate),
    ];
    for (name, about, read) in properties {
        lib.add(&format!("search.{name}"), about, &on(name), move |search: Search| {
            Ok(read(&search))
        });
    }
    type Curve = fn(&Search, &Value) -> Result<Value>;
    let curves: [(&str, &str, Curve); 3] = [
        (
            "loglike",
            "ln p(N | s), with the background integrated out. The signal may depend on a model's \
             parameters.",
            Search::ln_likelihood,
        ),
        ("prior", "The reference prior of the signal, as π(s) / π(0).", Search::prior_ratio),
        ("information", "The expected information about the signal.", Search::information),
    ];
    for (name, about, curve) in curves {
        let (signature, example) = (format!("search.{name}(s)"), on(&format!("{name}(2)")));
        lib.add(&signature, about, &example, move |search: Search, s: Operand| {
            Operand::each(&[s], |s| curve(&search, &s[0]))
        });
    }
    lib.add(
        "search.posterior(options)",
        "The distribution of the signal. The option `prior` is \"reference\" or \"flat\".",
        &on("posterior().quantile(0.95)"),
        |host: Arc<Host>, search: Search, options: Options| {
            search.posterior(signal_prior(&options, &[])?, host.monitor())
        },
    );
    lib.add(
        "search.joint(s, background)",
        "The joint posterior density of signal and background.",
        &on("joint(2, 5)"),
        |host: Arc<Host>, search: Search, s: Operand, mu: Operand| {
            Operand::each(&[s, mu], |x| search.joint_density(&x[0], &x[1], host.monitor()))
        },
    );
    lib.add(
        "search.sample(options)",
        "Independent draws of `signal` and `background` from their joint posterior. Options: \
         `draws` and `seed`.",
        &on("sample(#{ draws: 1000 })"),
        |host: Arc<Host>, search: Search, options: Options| {
            options.allow(&["draws", "seed"])?;
            let seed = options.get("seed")?.map_or_else(|| host.run_seed(), Ok)?;
            let draws = options.get("draws")?.unwrap_or(20_000);
            search.sample(draws, seed, host.monitor()).map(|draws| Fit::new(draws, None))
        },
    );
    lib.add(
        "search.significance()",
        "A map of the discrepancy `d`, `q` = √(2d), and the background-only `p_value` with its \
         `z`. Only `z` is a number of sigmas.",
        &on("significance()"),
        |host: Arc<Host>, search: Search| Significance::of(&search, host.monitor()).map(measures),
    );
    lib.add(
        "significance(searches)",
        "The same for independent counts together: `d` adds, and the p-values combine by \
         Fisher's method.",
        &format!("significance([{SEARCH}, {SEARCH}])"),
        |host: Arc<Host>, searches: Vec<Search>| {
            Significance::combined(&searches, host.monitor()).map(measures)
        },
    );
}

fn limits(lib: &mut Library) {
    lib.add(
        "search.limit(options)",
        "The upper limit on the signal. Options: `level` (0.95), and `method`, which is \
         \"reference\", \"flat\", \"cls\" or \"asymptotic_cls\". The last two differ under 5 \
         events, where \"cls\" is exact.",
        &on("limit(#{ method: \"cls\" })"),
        |host: Arc<Host>, search: Search, options: Options| {
            let (method, level) = method_and_level(&options, &[])?;
            search.limit(method, level, host.monitor())
        },
    );
    lib.add(
        "search.expected(options)",
        "The limits that the background alone would give, as a map of `minus2 minus1 median \
         plus1 plus2`. It takes the options of `limit`.",
        &on("expected()"),
        |host: Arc<Host>, search: Search, options: Options| {
            let (method, level) = method_and_level(&options, &[])?;
            search.expected(method, level, host.monitor()).map(bands)
        },
    );
    lib.add(
        "search.coverage(s, options)",
        "How often the interval holds a true signal `s` when count and sideband are repeated. \
         Options: `level` (0.95), `interval` (\"upper\" or \"central\"), `prior`, and the true \
         `background`.",
        &on("coverage([2, 8])"),
        |host: Arc<Host>, search: Search, s: Array, options: Options| {
            let interval = Interval {
                prior: signal_prior(&options, &["level", "interval", "background"])?,
                level: options.get("level")?.unwrap_or(LEVEL),
                central: options.choice("interval", &[("upper", false), ("central", true)])?
                    == Some(true),
            };
            let mu = options.get("background")?.unwrap_or(search.count().background.mean);
            Ok(Array::new(s.shape(), search.coverage(interval, &s, mu, host.monitor())?))
        },
    );
}

fn several(lib: &mut Library) {
    let regions = format!("signal_strength([{SEARCH}, {SEARCH}], [1, 3])");
    lib.add(
        "signal_strength(searches, signals, options)",
        "One strength that scales the `signals` expected in several regions. The option \
         `correlation` is that of their backgrounds: a matrix, or one number for every pair.",
        &regions,
        |searches: Vec<Search>, signals: Series, options: Options| {
            options.allow(&["correlation"])?;
            let correlation =
                options.get::<Array>("correlation")?.map(|given| match given.shape() {
                    Shape::Scalar => {
                        let mut matrix = linalg::identity(searches.len().min(Regions::MOST));
                        matrix
                            .make_mut()
                            .iter_mut()
                            .filter(|x| **x == 0.0)
                            .for_each(|x| *x = given[0]);
                        matrix
                    }
                    _ => given,
                });
            Regions::new(searches, &signals, correlation.as_ref())
        },
    );
    lib.add(
        "regions.posterior(options)",
        "The distribution of the strength. The option `prior` is \"reference\" or \"flat\".",
        &format!("{regions}.posterior()"),
        |host: Arc<Host>, regions: Regions, options: Options| {
            regions.posterior(signal_prior(&options, &[])?, host.monitor())
        },
    );
    lib.add(
        "regions.limit(options)",
        "The upper limit on the strength, with the options of `search.limit`.",
        &format!("{regions}.limit()"),
        |host: Arc<Host>, regions: Regions, options: Options| {
            let (method, level) = method_and_level(&options, &[])?;
            regions.limit(method, level, host.monitor())
        },
    );
    lib.add(
        "regions.expected(options)",
        "The bands of that limit, as in `search.expected`. Those of a credible limit come from \
         `toys` (500) simulated experiments, with a `seed`.",
        &format!("{regions}.expected(#{{ method: \"cls\" }})"),
        |host: Arc<Host>, regions: Regions, options: Options| {
            let (method, level) = method_and_level(&options, &["toys", "seed"])?;
            let Limit::Credible(prior) = method else {
                return regions.cls_expected(method, level, host.monitor()).map(bands);
            };
            let seed = options.get("seed")?.map_or_else(|| host.run_seed(), Ok)?;
            let toys = options.get("toys")?.unwrap_or(500);
            regions.simulated(prior, level, (toys, seed), host.monitor()).map(bands)
        },
    );
}
