// Samples one of the ten posteriors beside this file, which come from posteriordb:
//
//     priori scripts/posteriors/run.rhai --set name=garch11 --set data=DIR/garch11/data.json

import arg("name", "eight_schools") as chosen;

let md = chosen::posterior(read_json(arg("data", "data.json")));
let fit = md.sample();
if arg("json", false) {
    print(to_json(#{ traced: md.traced, calls: fit.calls, divergences: fit.divergences,
                     converged: fit.converged, summary: fit.summary() }));
} else {
    print(fit);
}
