// Seven likelihoods with known evidence, each under a uniform prior on a box.
// The egg-box and the shells follow Feroz, Hobson and Bridges (2009), and the log-gamma mixture
// follows Beaujean and Caldwell (2013).

fn boxed(dimension, lower, upper, loglike) {
    model(|m| m.loglike(loglike.call(m.param("x", uniform(lower, upper).iid(dimension)))))
}

fn gaussian() {
    let i = vec(1..=10);
    let law = mvnormal((i - 5.5) / 5, outer(i, i, |a, b| a * b / 100 * 0.9^abs(a - b)));
    boxed(10, -10, 10, |x| law.logpdf(x))
}

fn shells(dimension) {
    boxed(dimension, -6, 6, |x| {
        let across = sum(x[1..]^2);
        let radii = sqrt((x[0] + [-3.5, 3.5])^2 + across);
        logsumexp(normal(2, 0.1).logpdf(radii))
    })
}

fn loggamma() {
    boxed(10, -30, 30, |x| {
        let g = |t| t - exp(t);
        let n = |t| normal(0, 1).logpdf(t);
        let modes = logsumexp(g.call(x[0] + [-10, 10])) + logsumexp(n.call(x[1] + [-10, 10]));
        modes - ln(4) + sum(g.call(x[2..6] - 10)) + sum(n.call(x[6..] - 10))
    })
}

fn named(name) {
    switch name {
        "gaussian_10d" => gaussian(),
        "eggbox_2d" => boxed(2, 0, 10 * PI, |x| (2 + cos(x[0] / 2) * cos(x[1] / 2))^5),
        "shells_2d" => shells(2),
        "shells_10d" => shells(10),
        "loggamma_10d" => loggamma(),
        "rosenbrock_2d" => boxed(2, -5, 5, |x| -100 * (x[1] - x[0]^2)^2 - (1 - x[0])^2),
        "plateau_2d" => boxed(2, -5, 5, |x| clamp(-sum(x^2) / 2, -4.5, -0.5)),
        _ => throw `there is no problem ${name}`,
    }
}
