// Why the look-alike prior needs its area term: the toy in Appendix D of "Priors for New Physics".
// Simulated data: a measurement ρ = 2 ± 0.8 of the radius, whose level sets have area 2πρ.

let measured = normal(2, 0.8).truncate(0, INF);
let space = model(|m| {
    let x = m.param("x", uniform(-6, 6));
    let y = m.param("y", uniform(-6, 6));
    m.derive("rho", hypot(x, y));
});

let prior = space.lookalike("rho", measured);
let right = prior.sample();
// Sampling p(ρ(x, y)) alone, as the paper proposes, weights each ρ by its area.
let wrong = model(|m| m.logprior(measured.logpdf(m.include(space).rho)))
    .sample(#{ method: "nuts", draws: 10000 });
print(`Mean of ρ: measured ${fixed(measured.mean(), 3)}, with the area term ${fixed(right.rho.mean(), 3)}, without it ${fixed(wrong.rho.mean(), 3)}`);

let rho = linspace(0.05, 5, 100);
let margins = plot(rho, measured.pdf(rho), #{ label: "measured", color: "black" })
    .overlay(right.rho.plot(#{ label: "with 1/A" }))
    .overlay(wrong.rho.plot(#{ label: "without" }))
    .xlim(0, 6).xlabel("ρ").ylabel("density");
let area = plot(rho, prior.area(rho), #{ label: "survey" })
    .line(rho, 2 * PI * rho, #{ label: "2πρ", dashed: true }).xlabel("ρ").ylabel("A(ρ)");

// The maps take the exact area, since they would show the survey's 2% scatter as rings.
let grid = linspace(-4.5, 4.5, 60);
let radii = outer(grid, grid, |x, y| hypot(x, y));
let without = measured.pdf(radii);
let maps = [[without, "without 1/A"], [without / (2 * PI * radii), "with 1/A"]]
    .map(|map| plot().heatmap(grid, grid, map[0]).title(map[1]).xlabel("x").ylabel("y"));

let figure = arg("figure", "area_term.png");
panels([maps[0], maps[1], margins, area], 2).save(figure);
print(`Saved ${figure}`);
