//! Standard priors, as distributions or as models to include.

/// A distance, for sources spread evenly through flat space.
/// > priors::uniform_in_volume(10, 1000)
fn uniform_in_volume(nearest, farthest) {
    power_law(2, nearest, farthest)
}

/// Salpeter's (1955) stellar masses, ∝ m^−2.35.
/// > priors::salpeter(0.5, 100)
fn salpeter(lightest, heaviest) {
    power_law(-2.35, lightest, heaviest)
}

/// Jeffreys's prior for a probability.
/// > priors::jeffreys_probability()
fn jeffreys_probability() {
    beta(0.5, 0.5)
}

/// A published value with asymmetric errors, as a split normal.
/// > priors::measured(125.2, 0.1, 0.2)
fn measured(value, below, above) {
    split_normal(value, below, above)
}

/// A log-normal scale that lies between two values with probability `p`.
/// > priors::between(0.1, 10, 0.95)
fn between(low, high, p) {
    lognormal(ln(low * high) / 2, ln(high / low) / (2 * normal(0, 1).quantile((1 + p) / 2)))
}

/// A model of a direction on the sky, with the periodic `ra` and `dec` in radians.
/// > model(|m| m.derive("z", sin(m.include(priors::sky()).dec)))
fn sky() {
    model(|m| {
        m.param("ra", uniform(0, 2 * PI), #{ periodic: true });
        m.param("dec", cosine());
    })
}

/// A model of an orbit's orientation: `inclination`, and the periodic `polarisation` and `phase`.
/// > priors::orientation().draw()
fn orientation() {
    model(|m| {
        m.param("inclination", sine());
        m.param("polarisation", uniform(0, PI), #{ periodic: true });
        m.param("phase", uniform(0, 2 * PI), #{ periodic: true });
    })
}

/// Inside a model, `n` effects drawn from one normal population. They are sampled as the standard
/// offsets `NAME_z`, which avoids a funnel, and recorded as `NAME`.
/// > model(|m| priors::effects(m, "school", 8, 0, m.param("tau", half_normal(5))))
fn effects(m, name, n, mean, sd) {
    m.derive(name, mean + sd * m.param(name + "_z", normal(0, 1).iid(n)))
}
