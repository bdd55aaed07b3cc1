// The matter density and the dark energy's equation of state, from supernova distances in a flat
// universe. The data are simulated, with Ωm = 0.3 and w = −1.

// The distance modulus at each redshift, for H₀ = 70 km/s/Mpc. One integral serves them all.
fn modulus(z, matter, w) {
    let slowness = |x| 1 / sqrt(matter * (1 + x)^3 + (1 - matter) * (1 + x)^(3 + 3 * w));
    let megaparsecs = 299792.458 / 70 * (1 + z) * integrate(slowness, 0, z);
    5 * log10(megaparsecs) + 25
}

let z = sorted(uniform(0.1, 1.2).draw(300)^2);
let error = 0.1 + 0.05 * z;
let measured = normal(modulus(z, 0.3, -1), error).draw();

let cosmology = model(|m| {
    let matter = m.param("matter", uniform(0, 1), #{ label: "Ωm" });
    let w = m.param("w", uniform(-3, 0));
    // H₀ and the supernovae's absolute magnitude only shift every modulus alike.
    let shift = m.param("shift", normal(0, 1), #{ label: "ΔM" });
    m.observe("modulus", normal(modulus(z, matter, w) + shift, error), measured);
    m.derive("deceleration", (1 + 3 * w * (1 - matter)) / 2);
});

let fit = cosmology.sample(#{ draws: 2000, target_accept: 0.9 });
print(fit);
print(`P(the expansion is speeding up) = ${fixed((fit.deceleration < 0).mean(), 3)}`);

let best = modulus(z, fit.matter.median(), fit.w.median()) + fit.shift.median();
let matter_only = modulus(z, 1, -1);
plot()
    .points(z, measured - matter_only, #{ label: "simulated supernovae", opacity: 0.5 })
    .line(z, best - matter_only, #{ label: "posterior median" })
    .xlabel("redshift")
    .ylabel("modulus, less that for Ωm = 1")
    .save("supernovae.png");
fit.corner(#{ params: ["matter", "w", "shift"] }).save("supernovae_corner.png");
print("Saved supernovae.png and supernovae_corner.png");
