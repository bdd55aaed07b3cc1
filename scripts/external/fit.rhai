// Samples a likelihood that Python computes. The data, in likelihood.py, are simulated.
//
//     priori --allow-run scripts/external/fit.rhai

let likelihood = external(["python3", here("likelihood.py")], #{ timeout: 30 });

let line = model(|m| {
    let intercept = m.param("intercept", normal(0, 10));
    let slope = m.param("slope", normal(0, 10));
    let sigma = m.param("sigma", half_normal(1));
    m.loglike(likelihood.call(intercept, slope, sigma));
});

print(line.sample());
