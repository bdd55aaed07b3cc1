//! What the LISA analyses share: twelve hours of the A and E channels, sampled every 15 s.

/// The series with these gaps.
fn series(gaps) {
    gapped(#{
        n: 2880, dt: 15, channels: 2, band: [1e-4, 3.1e-2], tukey: 0.05, gaps: gaps,
        noise: [|f| lisa_tm(f), |f| lisa_oms(f)], names: ["test_mass", "metrology"],
    })
}

/// `count` gaps spread evenly over the twelve hours, the first centred at `first`.
fn even_gaps(count, first, duration, taper) {
    let gaps = [];
    for k in 0..count { gaps.push([first + k * 43200 / count, duration]); }
    gap_centred(gaps, #{ taper: taper })
}

/// A Jacobian for each channel: of a chirp if `path` is empty, and else from a table with
/// columns such as `A_d_mass` and `E_d_mass`.
fn jacobians(path) {
    if path == "" {
        let t = linspace(0, 2879 * 15, 2880);
        let point = #{ amplitude: 2e-21, t0: 25000, width: 6000, f0: 1.5e-3, drift: 4e-8, phase: 0.3 };
        return [0, PI / 2].map(|lag| jacobian(|p| {
            let u = t - p.t0;
            let cycles = p.f0 * u + p.drift * u^2 / 2;
            p.amplitude * exp(-u^2 / (2 * p.width^2)) * cos(2 * PI * cycles + p.phase + lag)
        }, point));
    }
    let file = read_table(path);
    let names = file.columns().filter(|name| name.starts_with("A_d_")).map(|name| name.sub_string(4));
    ["A", "E"].map(|c| jacobian(matrix(names.map(|name| file[`${c}_d_${name}`])).transpose(), names))
}
