//! How much a result owes to its prior.

private fn report(fit, variants) {
    let usual = fit.summary();
    let rows = #{ variant: [], name: [], mean: [], sd: [], shift: [], reliable: [] };
    for variant in variants.keys() {
        let other = variants[variant].summary();
        let reliable = variants[variant].converged;
        for row in usual.filter(usual.sd > 0) {
            let found = other.filter(other.name == row.name);
            if found.len() == 0 { continue; }
            rows.variant.push(variant);
            rows.name.push(row.name);
            rows.mean.push(found.mean[0]);
            rows.sd.push(found.sd[0]);
            rows.shift.push((found.mean[0] - row.mean) / row.sd);
            rows.reliable.push(if reliable { "yes" } else { "no" });
        }
    }
    let result = table(#{ variant: rows.variant });
    for column in ["name", "mean", "sd", "shift", "reliable"] { result[column] = rows[column]; }
    result
}

/// The fit as it would be with the prior `new` in place of `old` for one parameter, by reweighting.
/// The new prior must not reach where the old one is zero. Check its verdict.
/// > sensitivity::swap(model(|m| m.observe("y", normal(m.param("a", normal(0, 5)), 1), 2)).sample(), "a", normal(0, 5), normal(0, 2))
fn swap(fit, name, old, new) {
    let inside = all(new.support()[0] >= old.support()[0]) && all(new.support()[1] <= old.support()[1]);
    assert(inside, "the new prior reaches where the old one has no draws; sample the new model instead");
    fit.update(|p| new.logpdf(p[name]) - old.logpdf(p[name]))
}

/// A table of how far each mean moves, in its standard deviations, under each of a map of other priors.
/// > sensitivity::alternatives(model(|m| m.observe("y", normal(m.param("a", normal(0, 5)), 1), 2)).sample(), "a", normal(0, 5), #{ wide: cauchy(0, 10) })
fn alternatives(fit, name, old, others) {
    let variants = #{};
    for key in others.keys() { variants[key] = swap(fit, name, old, others[key]); }
    report(fit, variants)
}

/// The same table with the whole prior raised to the powers 0.8 and 1.25 (Kallioinen et al. 2024).
/// A `shift` beyond about 0.05 means that the prior matters.
/// > let md = model(|m| m.observe("y", normal(m.param("a", normal(0, 5)), 1), 2)); sensitivity::power_scale(md, md.sample())
fn power_scale(md, fit) {
    let scaled = |power| fit.update(|p| (power - 1) * (md.logp(p) - md.loglike(p)));
    report(fit, #{ stronger: scaled.call(1.25), weaker: scaled.call(0.8) })
}
