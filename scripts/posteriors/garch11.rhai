// GARCH(1, 1): a variance that follows its own past.

fn posterior(d) {
    model(|m| {
        let mu = m.param("mu", flat());
        let alpha0 = m.param("alpha0", flat().truncate(0, INF));
        let alpha1 = m.param("alpha1", flat().truncate(0, 1));
        let beta1 = m.param("beta1", flat().truncate(0, 1 - alpha1));
        let v = [d.sigma1^2];
        for t in 1..d.T {
            v.push(alpha0 + alpha1 * (d.y[t - 1] - mu)^2 + beta1 * v[t - 1]);
        }
        m.observe("y", normal(mu, sqrt(v)), d.y);
    })
}
