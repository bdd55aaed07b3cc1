// A mixture of two normals, told apart by ordering their means.

fn posterior(d) {
    model(|m| {
        let mu = m.param("mu", normal(0, 2).iid(2), #{ ordered: true });
        let sigma = m.param("sigma", half_normal(2).iid(2));
        let theta = m.param("theta", beta(5, 5));
        let parts = [normal(mu[0], sigma[0]), normal(mu[1], sigma[1])];
        m.observe("y", mixture([theta, 1 - theta], parts), d.y);
    })
}
