import "std/constants" as si;
import "std/cosmology" as cosmology;
import "std/shapes" as shapes;
import "std/waves" as waves;

fn test_derived_constants() {
    assert_close(si::SIGMA_SB, 5.670374419e-8, 1e-17);
    assert_close(si::PARSEC, 3.0856775815e16, 1e6);
    assert_close(si::T_SUN, 4.925490948e-6, 1e-14);
    assert_close(si::M_P / si::M_E, 1836.152673, 1e-5);
}

fn test_distances_with_closed_forms() {
    let z = vec([0.1, 1, 3]);
    let unit = si::C / 1e5;
    let distance = |matter, curvature| cosmology::luminosity_distance(z, #{ h0: 100, matter: matter, curvature: curvature }) / unit;
    assert_close(distance.call(1, 0), 2 * (1 + z - sqrt(1 + z)), 1e-9);
    assert_close(distance.call(0, 0), z * (1 + z), 1e-9);
    // Mattig's formula, open and closed.
    for matter in [0.4, 2] {
        let exact = 2 * (matter * z + (matter - 2) * (sqrt(1 + matter * z) - 1)) / matter^2;
        assert_close(distance.call(matter, 1 - matter), exact, 1e-9);
    }
    assert_close(cosmology::age(0, #{}), 13.79, 0.02);
}

fn test_distances_trace_through_a_flat_universe() {
    let md = model(|m| m.loglike(cosmology::distance_modulus(1, #{ curvature: m.param("k", uniform(-0.1, 0.1)) })));
    let slope = (md.logp(#{ k: 0.001 }) - md.logp(#{ k: -0.001 })) / 0.002;
    assert_close(md.gradient(#{ k: 0 }).k, slope, 1e-5);
}

fn test_lines_have_unit_area_and_their_width() {
    assert_close(shapes::gaussian(1, 0, 2) / shapes::gaussian(0, 0, 2), 0.5, 1e-12);
    assert_close(shapes::lorentzian(1, 0, 2) / shapes::lorentzian(0, 0, 2), 0.5, 1e-12);
    assert_close(integrate(|e| shapes::resonance(e, 9, 2.5), 0, INF), 1, 1e-8);
    let voigt = integrate(|t| shapes::gaussian(t, 0, 1) * shapes::lorentzian(0.4 - t, 0, 0.5), -INF, INF);
    assert_close(shapes::pseudo_voigt(0.4, 0, 1, 0.5), voigt, 0.007);
    assert_close(shapes::binned(normal(0, 1), [-1, 1, 10, INF]) / [0.682689492, 0.158655254, 7.61985302e-24], 1, 1e-8);
}

fn test_backgrounds() {
    assert_close(shapes::polynomial([0, 2], [1, 0, 3]), [1, 13], 0);
    assert_close(shapes::chebyshev(3 + cos([0.3, 2]), [0, 0, 0, 1], 2, 4), cos([0.9, 6]), 1e-12);
    assert_close(shapes::broken_power_law([1, 100], 10, -1, -3), [10, 0.001], 1e-12);
    assert_close(shapes::argus([3, 6], 5, 0), [2.4, 0], 1e-12);
    assert_close(shapes::dijet(1, 2, 1, 3, 0), 4, 1e-12);
}

fn test_a_chirp_arrives_when_it_should() {
    let source = #{ chirp_mass: waves::chirp_mass(1.4, 1.4), ratio: waves::mass_ratio(1.4, 1.4), distance: 40, time: 0, phase: 0 };
    let h = waves::inspiral([20, 20.0001], source);
    let early = angle(h[1] / h[0]) / (2 * PI * 0.0001);
    // Two neutron stars take 158 s from 20 Hz; the post-Newtonian terms add about 2%.
    assert_close(waves::time_to_merger(20, source.chirp_mass), 158, 0.5);
    assert_close(early, 160.5, 1);
    assert_close(waves::isco(2.8), 1570, 1);
}

fn test_the_amplitude_is_that_of_the_quadrupole_formula() {
    // By stationary phase, |h(f)| is half the amplitude in time over the root of df/dt.
    let f = 50;
    let mass = 1.2 * si::T_SUN;
    let amplitude = 4 * mass^(5/3) * (PI * f)^(2/3) * si::C / (40 * si::MPC);
    let sweep = 96/5 * PI^(8/3) * mass^(5/3) * f^(11/3);
    let h = waves::inspiral(f, #{ chirp_mass: 1.2, ratio: 0.25, distance: 40, time: 0, phase: 0 });
    assert_close(abs(h) / (amplitude / 2 / sqrt(sweep)), 1, 1e-12);
}

fn test_noise_and_likelihood() {
    assert_close(waves::advanced_ligo(215) * 1e49, 33, 1e-9);
    assert_close(log10(waves::lisa(0.008)) / 2, -19.9, 0.1);
    let h = complex([1, 2], [3, -1]) * 1e-23;
    let psd = [1e-46, 2e-46];
    let md = model(|m| waves::observe(m, "h", m.param("a", flat()) * h, psd, 0.5, h));
    assert_close(md.loglike(#{ a: 1 }) - md.loglike(#{ a: 0 }), waves::inner(h, h, psd, 0.5) / 2, 1e-9);
    assert_close(waves::snr(h, psd, 0.5), 5, 1e-12);
}
