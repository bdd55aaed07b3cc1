// Ranks two five-parameter models by their evidence, after Sec. IV.2 of "Priors for New Physics".
// The first count is the paper's. Later data are simulated, and the predictions are the analytic
// stand-ins of susy/stand_in.rhai. To weight a real scan: priori ranking.rhai --set scan=FILE.csv

import "susy/stand_in" as susy;

// What both models predict: the signal in 100 pb⁻¹, two masses and g − 2.
fn predict(m, m0, m0_3, m12, m12_3) {
    let a0 = m.param("a0", uniform(-1000, 1000));
    let tan_beta = m.param("tan_beta", uniform(2, 50));
    let stop = m.derive("stop", sqrt(0.4 * m0_3^2 + 3.5 * m12_3^2 + 0.05 * (a0 - 2 * m12_3)^2));
    let squark = m.derive("squark", susy::squark(m0, m12));
    let coloured = susy::events(susy::gluino(m12_3)) + susy::events(squark);
    m.derive("s", 60 * coloured + 2 * susy::events(stop));
    m.derive("anomaly", susy::anomaly(m0, m12, tan_beta));
}
fn scalar(m, name) { m.param(name, uniform(50, 2000)) }
fn gaugino(m, name) { m.param(name, uniform(100, 1000)) }

let split_scalars = model(|m| {
    let m12 = gaugino(m, "m12");
    predict(m, scalar(m, "m0"), scalar(m, "m0_3"), m12, m12);
});
let split_gauginos = model(|m| {
    let m0 = scalar(m, "m0");
    predict(m, m0, m0, gaugino(m, "m12"), gaugino(m, "m12_3"));
});

// The first 100 pb⁻¹ make the priors. Only later data may enter the evidence.
let signal = counting(#{ observed: 169, sideband: 100, ratio: 0.889 }).posterior();
let first = split_scalars.lookalike("s", signal);
let second = split_gauginos.lookalike("s", signal);

// The truth has split scalars.
let truth = #{ m0: 250, m0_3: 1500, m12: 300, a0: 0, tan_beta: 10 };
let later = susy::search(400, 0.56);
let recount = |p| later.loglike(4 * p.s);
let everything = |p| recount.call(p)
    + normal([p.anomaly, p.squark, p.stop], [8, 150, 200]).logpdf([15, 715, 1110]).sum();

let rs = linspace(0, 1, 6);
let chances = plot().xlabel("r, from look-alike to flat").ylabel("P(split scalars)").ylim(0, 1);
for data in [["the count", recount], ["all data", everything]] {
    let term = data[1];
    let ranks = rank(#{
        scalars: model(|m| m.loglike(term.call(m.include(first)))),
        gauginos: model(|m| m.loglike(term.call(m.include(second)))),
    }, #{ r: rs });
    print(`With ${data[0]}:`);
    print(ranks);
    let own = ranks.filter(ranks.name.map(|name| name == "scalars"));
    chances.line(own.r, own.probability, #{ label: data[0] });
}
print("At r = 0 a count alone cannot rank models that both cover the signal's posterior.\n");
chances.save("ranking.png");
first.sample().update(everything).corner(#{ truths: truth }).save("ranking_posterior.png");

// A real scan is a table with a row for each point, uniform in the box, and a column for each
// parameter and prediction. Without one, points of the stand-in take its place.
let path = arg("scan", "");
let scan = if path == "" { split_scalars.sample(#{ method: "prior", draws: 25000 }).table() } else { read_table(path) };
let weighted = scan.lookalike("s", signal).update(everything);
print(`From a scan of ${scan.len()} points: ln Z = ${plus_minus(weighted.log_evidence, weighted.log_evidence_error)}`);
print("Saved ranking.png and ranking_posterior.png");
