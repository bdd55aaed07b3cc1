//! The families of distributions, and the methods that they all share.

use std::sync::Arc;

use rhai::Dynamic;

use super::kind;
use crate::Result;
use crate::distribution::{Distribution, Side, Statistic, families};
use crate::error::invalid;
use crate::graph::Value;
use crate::math::Shape;
use crate::math::elementwise::{Binary, Unary};
use crate::script::convert::{Argument, IntoScript, Series, concerning, require_list_len};
use crate::script::host::Host;
use crate::script::library::Library;
use crate::script::numeric::Operand;

/// The help of each family of one number: its name, the arguments of an example, and what it is.
const FAMILIES: &[(&str, &str, &str)] = &[
    ("normal", "0, 1", "The normal distribution."),
    ("student_t", "3, 0, 1", "Student's t with `nu` degrees of freedom."),
    ("cauchy", "0, 1", "The Cauchy distribution; `scale` is the half width at half maximum."),
    (
        "breit_wigner",
        "91.2, 2.5",
        "A non-relativistic resonance; `width` is the full width at half maximum.",
    ),
    ("laplace", "0, 1", "The two-sided exponential."),
    ("logistic", "0, 1", "The logistic distribution."),
    ("split_normal", "0, 1, 2", "Two half normals that meet at `mode`, for asymmetric errors."),
    (
        "crystal_ball",
        "0, 1, 1.5, 3",
        "A normal core with a tail of power `n` from `alpha` widths below the peak.",
    ),
    ("flat", "", "An improper density of 1, which `truncate` does not renormalise."),
    ("half_normal", "1", "The size of a normal number of mean zero."),
    ("half_cauchy", "1", "The size of a Cauchy number centred on zero."),
    ("lognormal", "0, 1", "A number whose logarithm is `normal(mu, sd)`."),
    ("exponential", "2", "The exponential distribution, with mean 1 / `rate`."),
    ("gamma", "3, 2", "The gamma distribution, with mean `shape` / `rate`."),
    ("chi_squared", "3", "The χ² distribution."),
    ("inverse_gamma", "3, 2", "The reciprocal of a gamma number."),
    ("weibull", "1.5, 2", "The Weibull distribution."),
    ("rayleigh", "1", "The length of a pair of normal numbers."),
    ("uniform", "0, 1", "A constant density between two bounds."),
    ("log_uniform", "1e-3, 10", "A density ∝ 1/x between two bounds."),
    ("power_law", "-2.35, 1, 100", "A density ∝ x^`index` between two bounds."),
    ("beta", "2, 3", "The beta distribution."),
    ("sine", "", "A polar angle: density ∝ sin x from 0 to π."),
    ("cosine", "", "A latitude: density ∝ cos x from −π/2 to π/2."),
    ("von_mises", "0, 2", "A periodic angle, with density ∝ exp(`kappa` cos(x − `mu`))."),
    ("poisson", "3.2", "A count."),
    ("binomial", "10, 0.3", "The successes in `n` trials."),
    ("bernoulli", "0.3", "1 with probability `p`, and otherwise 0."),
    ("negative_binomial", "3, 2", "A count with variance `mean` + `mean`² / `dispersion`."),
    ("discrete_uniform", "1, 6", "Each whole number between two bounds, both included."),
];

pub fn define(lib: &mut Library) {
    for law in families::all() {
        let name = law.name().to_owned();
        let names: Vec<&str> = law.arguments().iter().map(|(name, _)| *name).collect();
        let signature = format!("{name}({})", names.join(", "));
        if let Some((_, example, about)) = FAMILIES.iter().find(|family| family.0 == name) {
            lib.document(&signature, about, &format!("{name}({example})"));
        }
        lib.raw(&name, &vec![kind::<Dynamic>(); names.len()], false, move |call, values| {
            let args = values.iter_mut().zip(&names).map(|(value, name)| {
                Value::convert(value.take(), call)
                    .map_err(concerning(|| format!("`{name}` of `{signature}`")))
            });
            Distribution::new(law.clone(), args.collect::<Result<_>>()?)
                .map(IntoScript::into_script)
        });
    }
    lib.add(
        "categorical(p)",
        "An index from 0, with these probabilities. A matrix gives one for each row.",
        "categorical([0.2, 0.8])",
        |p: Value| Distribution::categorical(&p),
    );
    lib.add(
        "tabulated(x, pdf)",
        "A density interpolated linearly between points, and normalised.",
        "tabulated([0, 1, 3], [0, 4, 0])",
        |x: Series, pdf: Series| Distribution::tabulated(&x, &pdf),
    );
    lib.add(
        "mixture(weights, parts)",
        "Each element comes from one of the parts. The weights sum to one.",
        "mixture([0.3, 0.7], [normal(0, 1), normal(3, 1)])",
        |weights: Vec<Value>, parts: Vec<Distribution>| {
            const MOST_ARGUMENTS: usize = 1_000_000;
            if parts.iter().map(|part| part.args().len()).sum::<usize>() > MOST_ARGUMENTS {
                invalid!("the parts of a mixture may have {MOST_ARGUMENTS} arguments in all");
            }
            Distribution::mixture(weights, &parts)
        },
    );
    lib.add(
        "mvnormal(mean, cov)",
        "A normal vector.",
        "mvnormal([0, 0], eye(2))",
        |mean: Value, cov: Value| Distribution::mvnormal(&mean, &cov),
    );
    lib.add(
        "dirichlet(alpha)",
        "A vector of shares that sum to one.",
        "dirichlet([1, 1, 2])",
        |alpha: Value| Distribution::dirichlet(&alpha),
    );
    lib.add(
        "multinomial(n, p)",
        "The counts of `n` trials among categories.",
        "multinomial(10, [0.2, 0.8])",
        |n: Value, p: Value| Distribution::multinomial(&n, &p),
    );
    lib.add(
        "lkj(n, eta)",
        "An `n` × `n` correlation matrix, with density ∝ det^(`eta` − 1).",
        "lkj(3, 2)",
        |n, eta: Value| Distribution::lkj(n, &eta),
    );
    methods(lib);
}

type Pointwise = fn(&Distribution, &Value) -> Result<Value>;

fn methods(lib: &mut Library) {
    let pointwise: [(&str, &str, Pointwise); 7] = [
        ("pdf(x)", "The density, or the mass of a discrete value.", |d, x| {
            d.ln_pdf(x)?.unary(Unary::Exp)
        }),
        (
            "logpdf(x)",
            "The log density: one for each element, or for each vector of a joint law.",
            Distribution::ln_pdf,
        ),
        ("cdf(x)", "The probability of a value at or below `x`.", |d, x| d.mass(x, Side::Below)),
        ("logcdf(x)", "Its logarithm, accurate far into the tail.", |d, x| {
            d.ln_mass(x, Side::Below)
        }),
        ("sf(x)", "The probability of a value above `x`.", |d, x| d.mass(x, Side::Above)),
        ("logsf(x)", "Its logarithm, accurate far into the tail.", |d, x| {
            d.ln_mass(x, Side::Above)
        }),
        ("quantile(p)", "The least value whose `cdf` reaches `p`.", Distribution::quantile),
    ];
    for (call, about, method) in pointwise {
        let example = format!("normal(0, 1).{}0.3)", &call[..call.len() - 2]);
        lib.add(&format!("d.{call}"), about, &example, move |d: Distribution, x: Operand| {
            if matches!(x, Operand::Draws(_)) && !d.shape().is_scalar() {
                invalid!("only a distribution of one number takes a column of draws");
            }
            Operand::each(&[x], |x| method(&d, &x[0]))
        });
    }
    for (name, which, about) in [
        ("mean", Statistic::Mean, "The mean: infinite or NaN if the tails are too heavy."),
        ("sd", Statistic::Sd, "The standard deviation."),
        ("mode", Statistic::Mode, "The most probable value."),
        ("entropy", Statistic::Entropy, "The entropy, in nats."),
    ] {
        lib.add(
            &format!("d.{name}()"),
            about,
            &format!("gamma(3, 2).{name}()"),
            move |d: Distribution| d.statistic(which),
        );
    }
    lib.add("d.var()", "The variance.", "gamma(3, 2).var()", |d: Distribution| {
        d.statistic(Statistic::Sd)?.binary(Binary::Pow, &2.0.into())
    });
    lib.add("d.median()", "The median.", "gamma(3, 2).median()", |d: Distribution| {
        d.quantile(&0.5.into())
    });
    lib.add(
        "d.interval(p)",
        "The ends of the central interval of probability `p`.",
        "gamma(3, 2).interval(0.9)",
        |d: Distribution, p: Value| d.interval(&p),
    );
    lib.add(
        "d.support()",
        "The least and greatest values.",
        "gamma(3, 2).support()",
        |d: Distribution| d.support(),
    );
    lib.add(
        "d.draw(n)",
        "One random draw or, given `n`, that many.",
        "gamma(3, 2).draw(5)",
        |host: Arc<Host>, d: Distribution, n: Option<usize>| {
            let rng = &mut *host.rng()?;
            match n.map(|n| (n, d.iid(n))) {
                None => d.draw(rng).map(Value::into_script),
                Some((n, _)) if matches!(d.shape(), Shape::Matrix(..)) => {
                    require_list_len(n)?;
                    Shape::Matrix(n, d.shape().size()).checked()?;
                    let each = (0..n).map(|_| host.monitor().check().and_then(|()| d.draw(rng)));
                    each.collect::<Result<Vec<_>>>().map(Vec::into_script)
                }
                Some((_, many)) => many?.draw(rng).map(Value::into_script),
            }
        },
    );
    lib.add(
        "d.truncate(lo, hi)",
        "Restricted to an interval, and renormalised. The bounds may be parameters or `INF`.",
        "normal(0, 1).truncate(0, INF)",
        |d: Distribution, low: Value, high: Value| d.truncate(&low, &high),
    );
    lib.add(
        "d.iid(n)",
        "`n` independent copies, as a vector or as the rows of a matrix.",
        "normal(0, 1).iid(3)",
        |d: Distribution, n| d.iid(n),
    );
}
