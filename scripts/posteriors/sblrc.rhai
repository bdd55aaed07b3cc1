// A small regression with correlated predictors.

fn posterior(d) {
    let X = matrix(d.X);
    model(|m| {
        let beta = m.param("beta", normal(0, 10).iid(d.D));
        let sigma = m.param("sigma", half_normal(10));
        m.observe("y", normal(X @ beta, sigma), d.y);
    })
}
