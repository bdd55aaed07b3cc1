// Significance and the look-alike prior as data accumulate, after Table 1 and Fig. 1 of "Priors for
// New Physics". Simulated data: expected counts from the analytic stand-in in susy/stand_in.rhai.

import "susy/stand_in" as susy;

let rate = susy::rate(60, 250);
let luminosities = vec([1, 2, 5, 10, 20, 50, 100, 200, 500]);
let found = luminosities.to_list().map(|l| susy::search(l, rate).significance());
let q = found.map(|x| x.q);
let z = found.map(|x| x.z);
print(table(#{ luminosity: luminosities, d: found.map(|x| x.d), q: q, z: z }));
print("d grows in proportion to the luminosity. Only z is a number of sigmas.");

let figures = [plot(luminosities, q, #{ label: "q = √(2d)" }).line(luminosities, z, #{ label: "z" })
    .xlog().xlabel("luminosity in pb⁻¹").ylabel("significance")];

// The prior closes in on the curve of look-alike models, and never on a point.
for luminosity in [1, 100, 500] {
    let prior = susy::plane(luminosity).lookalike("s", susy::search(luminosity, rate).posterior());
    print(`${luminosity} pb⁻¹: ${fixed(100 * prior.lost_below, 2)}% of the posterior lies below the least signal`);
    figures.push(susy::chart(prior).title(`${luminosity} pb⁻¹`));
}

let figure = arg("figure", "luminosity.png");
panels(figures, 2).save(figure);
print(`Saved ${figure}`);
