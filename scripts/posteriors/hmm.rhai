// A hidden Markov model with two states, summed over by the forward algorithm.

fn posterior(d) {
    model(|m| {
        let theta1 = m.param("theta1", dirichlet([1, 1]));
        let theta2 = m.param("theta2", dirichlet([1, 1]));
        let mu = m.param("mu", normal([3, 10], 1).truncate(0, INF), #{ ordered: true });
        let transition = matrix([theta1, theta2]);
        let state = [1, 1];
        for y in d.y {
            let joint = state * normal(mu, 1).pdf(y);
            m.loglike(log(joint.sum()));
            state = joint / joint.sum() @ transition;
        }
    })
}
