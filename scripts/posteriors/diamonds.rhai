// The price of 5000 diamonds against 24 centred predictors.

fn posterior(d) {
    let centred = matrix(d.X).transpose()[1..].map(|x| x - x.mean()).transpose();
    let price = vec(d.Y);
    model(|m| {
        let b = m.param("b", normal(0, 1).iid(24));
        let intercept = m.param("Intercept", student_t(3, 8, 10));
        let sigma = m.param("sigma", student_t(3, 0, 10).truncate(0, INF));
        m.observe("Y", normal(intercept + centred @ b, sigma), price);
    })
}
