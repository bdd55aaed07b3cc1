// A second measurement tells look-alike models apart, after Fig. 2 of "Priors for New Physics".
// Simulated data: the true point's values in the analytic stand-in of susy/stand_in.rhai.

import "susy/stand_in" as susy;

let search = susy::search(100, susy::rate(60, 250));
let prior = susy::plane(100).lookalike("s", search.posterior());

let both = model(|m| {
    let p = m.include(prior);
    m.observe("g-2", normal(susy::anomaly(p.m0, p.m12, 10), 8), susy::anomaly(60, 250, 10));
});
print("After the count:");
print(prior.sample());
print("\nAfter g − 2 as well:");
print(both.sample());

let figure = arg("figure", "second_measurement.png");
panels([susy::chart(prior).title("the count"), susy::chart(both).title("and g − 2")]).save(figure);
print(`Saved ${figure}`);
