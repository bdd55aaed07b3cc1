// How many clusters do the recession velocities of 82 galaxies in Corona Borealis show?
// Published data: Postman, Huchra and Geller (1986), Astronomical Journal 92, 1238, as tabulated by
// Roeder (1990), Journal of the American Statistical Association 85, 617.

let km_per_s = [
    9172, 9350, 9483, 9558, 9775, 10227, 10406, 16084, 16170, 18419, 18552, 18600, 18927, 19052,
    19070, 19330, 19343, 19349, 19440, 19473, 19529, 19541, 19547, 19663, 19846, 19856, 19863,
    19914, 19918, 19973, 19989, 20166, 20175, 20179, 20196, 20215, 20221, 20415, 20629, 20795,
    20821, 20846, 20875, 20986, 21137, 21492, 21701, 21814, 21921, 21960, 22185, 22209, 22242,
    22249, 22314, 22374, 22495, 22746, 22747, 22888, 22914, 23206, 23241, 23263, 23484, 23538,
    23542, 23666, 23706, 23711, 24129, 24285, 24289, 24366, 24717, 24990, 25633, 26960, 26995,
    32065, 32789, 34279,
];

let d = density(km_per_s / 1000);
print(d);
print(`Modes, in 1000 km/s: ${d.modes()}`);

let peaks = d.uncertainty(|q| q.modes(0.02).len());
for count in 2..6 {
    print(`P(${count} modes above 2% of the highest) = ${fixed((peaks == count).mean(), 2)}`);
}
print(`The share below 14,000 km/s is ${d.uncertainty(|q| q.cdf(14))}`);

let figure = arg("figure", "galaxy_velocities.png");
d.plot().xlabel("velocity (1000 km/s)").save(figure);
print(`Saved ${figure}`);
