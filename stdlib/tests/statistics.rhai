import "std/priors" as priors;
import "std/regression" as regression;
import "std/sensitivity" as sensitivity;

fn test_priors() {
    assert_close(priors::between(0.1, 1000, 0.9).interval(0.9), [0.1, 1000], 1e-9);
    assert_close(priors::uniform_in_volume(0, 2).cdf(1), 1/8, 1e-12);
    // Each coordinate of a direction has a mean square of 1/3, known here to 0.005.
    let sky = priors::sky().sample();
    assert_close([(sin(sky.dec)^2).mean(), ((cos(sky.dec) * cos(sky.ra))^2).mean()], 1/3, 0.02);
    assert_close((cos(priors::orientation().sample().inclination)^2).mean(), 1/3, 0.02);
    assert_close(model(|m| priors::effects(m, "e", 2, 5, 3)).sample().e.sd(), 3, 0.14);
}

fn test_least_squares_in_closed_form() {
    let y = [1, 2, 5, 6];
    for errors in [0.5 * ones(4), 0.25 * eye(4)] {
        let line = regression::solve_linear(regression::powers(1e6 + [-1, 0, 1, 2], 1), y, errors);
        assert_close([line.coefficients[1], line.covariance[1][1], line.chi2], [1.8, 0.05, 3.2], 1e-8);
    }
}

fn test_each_regression_finds_its_truth() {
    let x = linspace(10, 12, 400);
    let design = regression::design([x]);
    let truth = -16 + 1.5 * x;
    for md in [
        regression::linear(design, normal(truth, 0.3).draw()),
        regression::robust(design, student_t(4, truth, 0.3).draw()),
        regression::logit_model(design, bernoulli(sigmoid(truth)).draw()),
        regression::count_model(design, poisson(exp(truth)).draw()),
    ] {
        let fit = md.sample();
        assert(md.traced && fit.converged);
        assert_close(fit.slope[0].mean(), 1.5, 4 * fit.slope[0].sd());
        assert_close(fit.intercept.mean(), -16, 4 * fit.intercept.sd());
    }
}

fn test_sensitivity_of_a_conjugate_model() {
    let md = model(|m| m.observe("y", normal(m.param("a", normal(0, 1)), 1), 2));
    let fit = md.sample();
    // With a prior of precision k the posterior mean is 2 / (1 + k). Its error here is about 0.013.
    assert_close(sensitivity::power_scale(md, fit).mean, [2 / 2.25, 2 / 1.8], 0.05);
    assert_close(sensitivity::alternatives(fit, "a", normal(0, 1), #{ tight: normal(0, 0.5) }).mean, 0.4, 0.06);
}
