//! Line shapes of unit area, and backgrounds. Every argument may be a vector or a parameter.

/// A normal line with a full width at half maximum.
/// > shapes::gaussian([0, 1], 0, 2)
fn gaussian(x, centre, width) {
    normal(centre, width / sqrt(8 * ln(2))).pdf(x)
}

/// A Lorentzian line with a full width at half maximum.
/// > shapes::lorentzian([0, 1], 0, 2)
fn lorentzian(x, centre, width) {
    breit_wigner(centre, width).pdf(x)
}

/// The convolution of those two, to about 1% of its peak (Thompson, Cox and Hastings 1987).
/// > shapes::pseudo_voigt([0, 1], 0, 1, 0.5)
fn pseudo_voigt(x, centre, gaussian_width, lorentzian_width) {
    let g = gaussian_width;
    let l = lorentzian_width;
    let width = (g^5 + 2.69269 * g^4 * l + 2.42843 * g^3 * l^2 + 4.47163 * g^2 * l^3 + 0.07842 * g * l^4 + l^5)^0.2;
    let share = 1.36603 * (l / width) - 0.47719 * (l / width)^2 + 0.11116 * (l / width)^3;
    share * lorentzian(x, centre, width) + (1 - share) * gaussian(x, centre, width)
}

/// A relativistic Breit-Wigner resonance of constant width, over positive energies.
/// > shapes::resonance([90, 91], 91.19, 2.5)
fn resonance(energy, mass, width) {
    let scale = mass * hypot(mass, width);
    let area = 2 * sqrt(2) * mass * width * scale / (PI * sqrt(mass^2 + scale));
    area / ((energy^2 - mass^2)^2 + (mass * width)^2)
}

/// The probability that a distribution gives each bin between `edges`.
/// > 100 * shapes::binned(normal(125, 2), linspace(120, 130, 6))
fn binned(distribution, edges) {
    let below = distribution.cdf(edges);
    // In the upper tail the CDF has run out of digits.
    where(below[1..] < 0.5, diff(below), -diff(distribution.sf(edges)))
}

/// Σ cₖ xᵏ, for coefficients in rising order.
/// > shapes::polynomial([0, 1, 2], [1, 0, 3])
fn polynomial(x, coefficients) {
    let total = 0 * x;
    for c in reversed(coefficients) { total = total * x + c; }
    total
}

/// Σ cₖ Tₖ, with Chebyshev polynomials on the range from `low` to `high`.
/// > shapes::chebyshev([100, 130], [1, -0.3, 0.1], 100, 160)
fn chebyshev(x, coefficients, low, high) {
    let t = (2 * x - low - high) / (high - low);
    let terms = [1 + 0 * t, t];
    let total = 0;
    for c in coefficients {
        total += c * terms[0];
        terms = [terms[1], 2 * t * terms[1] - terms[0]];
    }
    total
}

/// A power law that is 1 at the `knee`, and has another index above it.
/// > shapes::broken_power_law([1, 10, 100], 10, -1, -3)
fn broken_power_law(x, knee, below, above) {
    (x / knee)^where(x < knee, below, above)
}

/// The ARGUS background, not normalised, which ends at `limit`.
/// > shapes::argus([5.2, 5.28], 5.29, -20)
fn argus(mass, limit, curvature) {
    let room = 1 - (mass / limit)^2;
    where(room > 0, mass * sqrt(room) * exp(curvature * room), 0)
}

/// The dijet spectrum (1 − x)^p₁ / x^(p₂ + p₃ ln x), not normalised, for x = `mass` / `energy`.
/// > shapes::dijet([1000, 2000], 13000, 10, 5, 0.1)
fn dijet(mass, energy, p1, p2, p3) {
    let x = mass / energy;
    (1 - x)^p1 / x^(p2 + p3 * ln(x))
}
