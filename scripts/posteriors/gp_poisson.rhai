// Counts whose log rate is a Gaussian process.

fn posterior(d) {
    model(|m| {
        let rho = m.param("rho", gamma(25, 4));
        let alpha = m.param("alpha", half_normal(2));
        let z = m.param("z", normal(0, 1).iid(d.N));
        let cov = outer(d.x, d.x, |a, b| alpha^2 * exp(-(a - b)^2 / (2 * rho^2)));
        let f = m.derive("f", (cov + 1e-10 * eye(d.N)).cholesky() @ z);
        m.observe("k", poisson(exp(f)), d.k);
    })
}
