// One run of `sampling.py` on a problem of `problems.rhai`, or on the line fit. Prints JSON.

import "problems" as problems;

let name = arg("name", "eggbox_2d");
let md = if name == "line_fit" {
    let d = read_json(here("../tests/data/line_fit.json")).data;
    model(|m| {
        let mean = m.param("m", uniform(-10, 10)) * d.x + m.param("b", uniform(-20, 20));
        let scatter = exp(m.param("ln_s", uniform(-5, 2)));
        m.observe("y", normal(mean, sqrt(d.yerr^2 + scatter^2)), d.y);
    })
} else {
    problems::named(name)
};

// A loop whose length depends on a parameter makes the model a black box, and a slow one.
let delay = arg("delay", 0);
if delay > 0 {
    let inner = md;
    md = model(|m| {
        let first = m.include(inner).values()[0].sum();
        let spent = 0;
        while spent < delay + 0 * first { spent += 1; }
    });
}

let options = #{ method: arg("method", "nested") };
if arg("ess", 0) > 0 { options.ess = arg("ess", 0); }
let fit = md.sample(options);
let result = #{ calls: fit.calls, converged: fit.converged, summary: fit.summary() };
if options.method == "nested" {
    result += #{ ln_z: fit.log_evidence, error: fit.log_evidence_error };
}
print(to_json(result));
