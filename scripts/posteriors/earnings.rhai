// Log earnings against height and sex. The coefficients are correlated by up to 0.999.

fn posterior(d) {
    model(|m| {
        let b = m.param("beta", flat().iid(4));
        let sigma = m.param("sigma", flat().truncate(0, INF));
        let mean = b[0] + b[1] * d.height + b[2] * d.male + b[3] * d.height * d.male;
        m.observe("log_earn", normal(mean, sigma), log(d.earn));
    })
}
