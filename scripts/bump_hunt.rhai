// Is there a resonance on a falling spectrum? Two models are compared by their evidence, which pays
// for the search over mass. The data are simulated, with 130 signal events at 125 GeV.

let mass = linspace(101, 159, 30);

fn background(mass, level, length) { level * exp(-(mass - 100) / length) }
fn signal(mass, events, centre) { events * 2 * normal(centre, 2).pdf(mass) }    // in bins of 2 GeV

let counts = poisson(background(mass, 300, 35) + signal(mass, arg("events", 130.0), 125)).draw();

let continuum = model(|m| {
    let level = m.param("level", log_uniform(30, 3000));
    m.derive("expected", background(mass, level, m.param("length", uniform(10, 100))));
});
let smooth = model(|m| m.observe("counts", poisson(m.include(continuum).expected), counts));
let bump = model(|m| {
    let peak = signal(mass, m.param("events", uniform(0, 400)), m.param("centre", uniform(105, 155)));
    m.observe("counts", poisson(m.derive("total", m.include(continuum).expected + peak)), counts);
});

let fits = #{ smooth: smooth.sample(#{ method: "nested" }), bump: bump.sample(#{ method: "nested" }) };
print(compare(fits));
print(`events: ${fits.bump.events}`);
print(`centre: ${fits.bump.centre}`);
print(bump.profile("events", #{ prior: false }));

let band = fits.bump.total.interval(0.95);
plot()
    .band(mass, band[0], band[1], #{ label: "with a bump, 95%" })
    .line(mass, fits.smooth.expected.mean(), #{ label: "smooth", dashed: true })
    .points(mass, counts, #{ yerr: sqrt(counts), color: "black" })
    .xlabel("mass (GeV)").ylabel("events per 2 GeV")
    .save("bump_hunt.png");
print("Saved bump_hunt.png");
