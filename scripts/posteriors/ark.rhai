// An autoregression of order K.

fn posterior(d) {
    let y = vec(d.y);
    model(|m| {
        let alpha = m.param("alpha", normal(0, 10));
        let beta = m.param("beta", normal(0, 10).iid(d.K));
        let sigma = m.param("sigma", half_cauchy(2.5));
        let mean = alpha;
        for k in 1..=d.K {
            mean += beta[k - 1] * y[d.K - k..d.T - k];
        }
        m.observe("y", normal(mean, sigma), y[d.K..d.T]);
    })
}
