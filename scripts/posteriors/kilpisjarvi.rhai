// Summer temperature against the year: badly scaled, and correlated by -0.99999.

fn posterior(d) {
    model(|m| {
        let alpha = m.param("alpha", normal(d.pmualpha, d.psalpha));
        let beta = m.param("beta", normal(d.pmubeta, d.psbeta));
        let sigma = m.param("sigma", flat().truncate(0, INF));
        m.observe("y", normal(alpha + beta * d.x, sigma), d.y);
    })
}
