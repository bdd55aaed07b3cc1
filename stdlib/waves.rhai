//! Gravitational waves from inspirals, and the noise of detectors. Frequencies are in Hz and
//! positive, masses are redshifted and in solar masses, and distances are in Mpc.

import "std/constants" as si;

/// The chirp mass of two bodies.
/// > waves::chirp_mass(1.4, 1.4)
fn chirp_mass(m1, m2) {
    (m1 * m2)^0.6 / (m1 + m2)^0.2
}

/// The symmetric mass ratio, which is at most 1/4.
/// > waves::mass_ratio(36, 29)
fn mass_ratio(m1, m2) {
    m1 * m2 / (m1 + m2)^2
}

/// The frequency of the wave at the innermost stable orbit, above which an inspiral does not hold.
/// > waves::isco(2.8)
fn isco(total_mass) {
    1 / (6^1.5 * PI * total_mass * si::T_SUN)
}

/// The seconds from a frequency to the merger, at leading order.
/// > waves::time_to_merger(20, 1.22)
fn time_to_merger(f, chirp_mass) {
    5 / 256 * (chirp_mass * si::T_SUN)^(-5/3) * (PI * f)^(-8/3)
}

/// The complex strain of a face-on inspiral with no spin, in the convention of `rfft`: TaylorF2 with
/// its phase to second post-Newtonian order (Poisson and Will 1995). `source` is a map of
/// `chirp_mass`, `ratio` (the symmetric one), `distance`, `time` and `phase`.
/// > waves::inspiral([30, 60], #{ chirp_mass: 1.22, ratio: 0.25, distance: 40, time: 0, phase: 0 })
fn inspiral(f, source) {
    let mass = source.chirp_mass * si::T_SUN;
    let eta = source.ratio;
    let v = cbrt(PI * mass * eta^-0.6 * f);
    let series = 1 + (3715/756 + 55/9 * eta) * v^2 - 16 * PI * v^3
        + (15293365/508032 + 27145/504 * eta + 3085/72 * eta^2) * v^4;
    let phase = 2 * PI * f * source.time - source.phase - PI / 4 + 3 / (128 * eta * v^4 * v) * series;
    let amplitude = sqrt(5/24) * PI^(-2/3) * mass^(5/6) * si::C / (source.distance * si::MPC);
    amplitude * f^(-7/6) * exp(complex(0, -phase))
}

/// The one-sided noise spectrum of Advanced LIGO, above 20 Hz, by the fit of Sathyaprakash and Schutz (2009).
/// > sqrt(waves::advanced_ligo(100))
fn advanced_ligo(f) {
    let x = f / 215;
    1e-49 * (x^-4.14 - 5 / x^2 + 111 * (1 - x^2 + x^4 / 2) / (1 + x^2 / 2))
}

/// LISA's sensitivity averaged over the sky, with no galactic foreground (Robson, Cornish and Liu 2019).
/// > sqrt(waves::lisa(0.003))
fn lisa(f) {
    let arm = 2.5e9;
    let x = 2 * PI * arm * f / si::C;
    let optical = 1.5e-11^2 * (1 + (2e-3 / f)^4);
    let acceleration = 3e-15^2 * (1 + (4e-4 / f)^2) * (1 + (f / 8e-3)^4);
    10 / (3 * arm^2) * (optical + 2 * (1 + cos(x)^2) * acceleration / (2 * PI * f)^4) * (1 + 0.6 * x^2)
}

/// The noise-weighted inner product of two spectra on frequencies `df` apart.
/// > waves::inner(complex([1, 2], 0), complex([1, 2], 0), [1, 1], 0.25)
fn inner(a, b, psd, df) {
    4 * df * sum(re(a * conj(b)) / psd)
}

/// The signal-to-noise ratio of a matched filter.
/// > waves::snr(complex([1, 2], 0), [1, 1], 0.25)
fn snr(strain, psd, df) {
    sqrt(4 * df * sum(abs2(strain) / psd))
}

/// Inside a model, observes a complex spectrum as a signal in stationary normal noise.
/// > model(|m| waves::observe(m, "strain", m.param("a", flat()) * complex([1, 2], 1), [1, 1], 0.25, complex([1, 2], 0)))
fn observe(m, name, signal, psd, df, data) {
    let sd = sqrt(psd / (4 * df));
    m.observe(name, normal(concat(re(signal), im(signal)), concat(sd, sd)), concat(re(data), im(data)));
}
