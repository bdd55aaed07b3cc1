// A hierarchy of eight effects.

fn posterior(d) {
    model(|m| {
        let mu = m.param("mu", normal(0, 5));
        let tau = m.param("tau", half_cauchy(5));
        let z = m.param("z", normal(0, 1).iid(d.J));
        let theta = m.derive("theta", mu + tau * z);
        m.observe("y", normal(theta, d.sigma), d.y);
    })
}
