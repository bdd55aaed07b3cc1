// One job of calibration.py, on scenario C stretched to n samples. The work is done `repeats` times,
// so that the difference between two runs is its CPU time.

let n = arg("n", 2880);
let job = arg("job", "diagnostics");
let tier = arg("tier", "convolved");
let repeats = arg("repeats", 1);
let settings = #{
    n: n, dt: 15, channels: 2, band: [1e-4, 3.1e-2], tukey: 0.05,
    gaps: gap_comb(#{ length: 10, period: 50 }), noise: [|f| lisa_tm(f), |f| lisa_oms(f)],
};
let series = gapped(settings);
let x = series.simulate();

if job == "diagnostics" {
    let jacobians = [0, 1].map(|c| jacobian(normal(0, 1).iid(11).iid(n).draw()));
    for i in 0..repeats {
        let fresh = gapped(settings);
        for tier in ["convolved", "scaled_whittle", "whittle"] {
            if n < 100000 || tier == "convolved" { print(fresh.calibrate(tier, jacobians)); }
        }
    }
} else if job == "setup" {
    let zero = matrix([zeros(n), zeros(n)]);
    for i in 0..repeats {
        let law = gapped(settings).likelihood(tier, zero, [0.1, -0.1]);
        // This tier factors its matrix at the first call.
        if tier == "exact" { law.logpdf(x); }
    }
} else if job == "solve" {
    for i in 0..repeats { gapped(settings).solve(x[0]); }
} else {
    // A call as a sampler makes it. With "call" only the signal moves, and with "moving" the noise too.
    let h = matrix(x);
    let md = model(|m| {
        let a = m.param("a", normal(0, 1));
        let powers = if job == "call" { [0.1, -0.1] } else { [0.1 + a / 100, -0.1] };
        m.observe("x", series.likelihood(tier, a * h, powers), x);
    });
    let fit = md.sample(#{ method: "metropolis", chains: 1, warmup: 20, draws: 100 + repeats, start: #{ a: 1 } });
    print(fit.calls);
}
