//! Distances in a universe of matter, curvature and dark energy, with no radiation
//! (Hogg 1999, astro-ph/9905116). Redshifts may be vectors, and any value may be a parameter.

import "std/constants" as si;

private fn complete(universe) {
    let usual = #{ h0: 67.66, matter: 0.3111, curvature: 0, w0: -1, wa: 0 };
    for key in universe.keys() {
        assert(key in usual, `a universe has no key ${key}; it has ${usual.keys()}`);
    }
    usual + universe
}

/// The Hubble rate in km/s/Mpc. `universe` is a map that may set `h0` (67.66), `matter` (0.3111),
/// `curvature` (0), `w0` (−1) and `wa` (0); the defaults are those of Planck 2018.
/// > cosmology::hubble(1, #{ h0: 70, matter: 0.3 })
fn hubble(z, universe) {
    let u = complete(universe);
    let growth = (1 + z)^(3 * (1 + u.w0 + u.wa)) * exp(-3 * u.wa * z / (1 + z));
    let dark = 1 - u.matter - u.curvature;
    u.h0 * sqrt(u.matter * (1 + z)^3 + u.curvature * (1 + z)^2 + dark * growth)
}

/// The comoving distance along the line of sight, in Mpc.
/// > cosmology::comoving_distance([0.5, 1], #{})
fn comoving_distance(z, universe) {
    si::C / 1000 * integrate(|x| 1 / hubble(x, universe), 0, z)
}

/// The transverse comoving distance, in Mpc.
/// > cosmology::transverse_distance(1, #{ curvature: 0.1 })
fn transverse_distance(z, universe) {
    let u = complete(universe);
    let along = comoving_distance(z, universe);
    let bend = u.curvature * (along * u.h0 * 1000 / si::C)^2;
    let angle = sqrt(abs(bend));
    // The series keeps the value and its gradient smooth through a flat universe.
    let curved = where(bend > 0, sinh(angle), sin(angle)) / angle;
    along * where(abs(bend) < 1e-4, 1 + bend / 6 + bend^2 / 120, curved)
}

/// The luminosity distance, in Mpc.
/// > cosmology::luminosity_distance(1, #{ h0: 70, matter: 0.3 })
fn luminosity_distance(z, universe) {
    (1 + z) * transverse_distance(z, universe)
}

/// The angular diameter distance, in Mpc.
/// > cosmology::angular_distance(1, #{})
fn angular_distance(z, universe) {
    transverse_distance(z, universe) / (1 + z)
}

/// The apparent less the absolute magnitude.
/// > cosmology::distance_modulus(0.1, #{})
fn distance_modulus(z, universe) {
    5 * log10(luminosity_distance(z, universe)) + 25
}

/// The age of the universe at a redshift, in billions of years.
/// > cosmology::age(0, #{})
fn age(z, universe) {
    let time = integrate(|a| 1 / (a * hubble(1 / a - 1, universe)), 0, 1 / (1 + z));
    time * si::MPC / 1000 / si::YEAR / 1e9
}
