"""Writes distributions.json: log densities and log tails from the textbook formulas, in mpmath.

Each row is [name, arguments, x, [ln pdf, ln P(X <= x), ln P(X > x)], slopes], where the slopes are
the derivatives of those three in the logarithm of each argument.
Run as `python distributions.py > distributions.json`.
"""

import json

from mpmath import *

mp.dps = 150
HALF = mpf(1) / 2


def gamma_tails(a, x):
    return gammainc(a, 0, x, regularized=True), gammainc(a, x, inf, regularized=True)


def beta_tails(a, b, x):
    return betainc(a, b, 0, x, regularized=True), betainc(b, a, 0, 1 - x, regularized=True)


def normal(mu, sd, x):
    return npdf(x, mu, sd), ncdf((x - mu) / sd), ncdf((mu - x) / sd)


def student_t(nu, mu, scale, x):
    z = (x - mu) / scale
    tail = betainc(nu / 2, HALF, 0, nu / (nu + z * z), regularized=True) / 2
    density = (1 + z * z / nu) ** (-(nu + 1) / 2) / (scale * sqrt(nu) * beta(nu / 2, HALF))
    return (density, tail, 1 - tail) if z < 0 else (density, 1 - tail, tail)


def laplace(mu, scale, x):
    tail = exp(-abs(x - mu) / scale) / 2
    return (tail / scale, tail, 1 - tail) if x < mu else (tail / scale, 1 - tail, tail)


def logistic(mu, scale, x):
    e = exp((mu - x) / scale)
    return e / (1 + e) ** 2 / scale, 1 / (1 + e), e / (1 + e)


def split_normal(mode, lower, upper, x):
    sd = lower if x < mode else upper
    density, below, above = (2 * sd / (lower + upper) * y for y in normal(mode, sd, x))
    return (density, below, 1 - below) if x < mode else (density, 1 - above, above)


def crystal_ball(mu, sd, alpha, n, x):
    z, a, b = (x - mu) / sd, (n / alpha) ** n * exp(-(alpha**2) / 2), n / alpha - alpha
    power = lambda z: a * (b - z) ** (1 - n) / (n - 1)
    total = power(-alpha) + sqrt(2 * pi) * ncdf(alpha)
    if z <= -alpha:
        return a * (b - z) ** -n / total / sd, power(z) / total, 1 - power(z) / total
    above = sqrt(2 * pi) * ncdf(-z) / total
    return exp(-z * z / 2) / total / sd, 1 - above, above


def gamma_law(a, rate, x):
    return (rate**a * x ** (a - 1) * exp(-rate * x) / gamma(a), *gamma_tails(a, rate * x))


def weibull(k, scale, x):
    h = (x / scale) ** k
    return k * h / x * exp(-h), -expm1(-h), exp(-h)


def power_law(index, a, b, x):
    p = index + 1
    mass = lambda a, b: log(b / a) if p == 0 else (b**p - a**p) / p
    return x**index / mass(a, b), mass(a, x) / mass(a, b), mass(x, b) / mass(a, b)


def von_mises(mu, kappa, x):
    with workdps(40):
        density = lambda t: exp(kappa * cos(t)) / (2 * pi * besseli(0, kappa))
        z = -abs(x - mu)
        tail = density(z) * quad(lambda t: exp(kappa * (cos(t) - cos(z))), linspace(-pi, z, 40))
        return (density(z), tail, 1 - tail) if x < mu else (density(z), 1 - tail, tail)


def binomial_law(n, p, k):
    return (binomial(n, k) * p**k * (1 - p) ** (n - k), *beta_tails(n - k, k + 1, 1 - p))


def negative_binomial(mean, r, k):
    p = r / (r + mean)
    return (binomial(k + r - 1, k) * p**r * (1 - p) ** k, *beta_tails(r, k + 1, p))


def half(law, x):
    density, _, above = law(x)
    return 2 * density, 1 - 2 * above, 2 * above


def changed(values, slope, flip=False):
    return (values[0] * slope, *(values[:0:-1] if flip else values[1:]))


LAWS = {
    "normal": normal,
    "student_t": student_t,
    "laplace": laplace,
    "logistic": logistic,
    "weibull": weibull,
    "split_normal": split_normal,
    "crystal_ball": crystal_ball,
    "gamma": gamma_law,
    "power_law": power_law,
    "von_mises": von_mises,
    "binomial": binomial_law,
    "negative_binomial": negative_binomial,
    "cauchy": lambda mu, s, x: student_t(mpf(1), mu, s, x),
    "breit_wigner": lambda mu, w, x: student_t(mpf(1), mu, w / 2, x),
    "half_normal": lambda s, x: half(lambda x: normal(0, s, x), x),
    "half_cauchy": lambda s, x: half(lambda x: student_t(mpf(1), 0, s, x), x),
    "lognormal": lambda mu, s, x: changed(normal(mu, s, log(x)), 1 / x),
    "exponential": lambda rate, x: weibull(1, 1 / rate, x),
    "chi_squared": lambda k, x: gamma_law(k / 2, HALF, x),
    "inverse_gamma": lambda a, s, x: changed(gamma_law(a, s, 1 / x), x**-2, flip=True),
    "rayleigh": lambda s, x: weibull(2, sqrt(2) * s, x),
    "uniform": lambda a, b, x: power_law(0, a, b, x),
    "log_uniform": lambda a, b, x: power_law(-1, a, b, x),
    "beta": lambda a, b, x: (x ** (a - 1) * (1 - x) ** (b - 1) / beta(a, b), *beta_tails(a, b, x)),
    "sine": lambda x: (sin(x) / 2, (1 - cos(x)) / 2, (1 + cos(x)) / 2),
    "cosine": lambda x: (cos(x) / 2, (1 + sin(x)) / 2, (1 - sin(x)) / 2),
    "poisson": lambda m, k: (m**k * exp(-m) / factorial(k), *gamma_tails(k + 1, m)[::-1]),
    "bernoulli": lambda p, k: (1 - p, 1 - p, p),
    "discrete_uniform": lambda a, b, k: tuple(n / (b - a + 1) for n in (1, k - a + 1, b - k)),
}


def points():
    for s in [1.0, 1e-21, 1e9]:
        line = [s * z for z in [-1e30, -1e4, -40, -3, 0.1, 1.5, 9, 40, 1e4]]
        for name, args in [
            ("normal", [s, 2 * s]),
            ("cauchy", [s, s]),
            ("breit_wigner", [s, s]),
            ("student_t", [0.3, s, s]),
            ("student_t", [50, s, s]),
            ("laplace", [s, s]),
            ("logistic", [s, s]),
            ("split_normal", [s, s, 3 * s]),
            ("crystal_ball", [s, s, 1.5, 3]),
        ]:
            yield name, args, line
        positive = [s * z for z in [1e-40, 1e-5, 0.3, 4, 50, 1e4]]
        for name, args in [
            ("half_normal", [s]),
            ("half_cauchy", [s]),
            ("lognormal", [float(log(s)), 0.5]),
            ("exponential", [1 / s]),
            ("gamma", [0.01, 1 / s]),
            ("gamma", [30, 1 / s]),
            ("inverse_gamma", [2.5, s]),
            ("weibull", [0.5, s]),
            ("weibull", [12, s]),
            ("rayleigh", [s]),
        ]:
            yield name, args, positive
        inside = [s * z for z in [1 + 1e-12, 1.5, 30, 100 - 1e-9]]
        yield "uniform", [s, 100 * s], inside
        yield "log_uniform", [s, 100 * s], inside
        for index in [-40, -2.35, -1, -1 + 1e-9, 3]:
            yield "power_law", [index, s, 100 * s], inside
    yield "normal", [1126259462.4, 1e-3], [1126259462.39, 1126259462.4005]
    yield "student_t", [1e13, 0.5, 1], [-3, 1]
    yield "gamma", [1e4, 1], [5e3, 9990, 1.2e4]
    yield "chi_squared", [3], [1e-30, 2, 3000]
    for args in [[0.01, 0.5], [2, 3], [400, 900]]:
        yield "beta", args, [1e-60, 1e-4, 0.3, 0.9, 1 - 1e-13]
    yield "sine", [], [1e-30, 1, 3.1]
    yield "cosine", [], [-1.57, 0.2, 1.57]
    for kappa in [0, 2, 500]:
        yield "von_mises", [0.5, kappa], [-2.6, 0, 0.51, 3.5]
    for rate in [1e-21, 3.5, 4e4]:
        yield "poisson", [rate], [0, 1, 7, 300, 40100]
    for p in [1e-21, 0.3, 1 - 1e-12]:
        yield "binomial", [200, p], [0, 1, 60, 199]
        yield "bernoulli", [p], [0]
    for args in [[1e-21, 2], [5, 0.1], [1e9, 3], [4, 1e9], [4, 1e17]]:
        yield "negative_binomial", args, [0, 3, 200]
    yield "discrete_uniform", [-3, 1e9], [-3, 5e8, 1e9 - 1]


def logs(name, inputs):
    density, below, above = LAWS[name](*inputs)
    tails = [log(p) if p < HALF else log1p(-q) for p, q in [(below, above), (above, below)]]
    return [log(density), *tails]


def slopes(name, inputs, i):
    step = mpf(10) ** (-15 if name == "von_mises" else -40)
    moved = lambda factor: logs(name, [*inputs[:i], inputs[i] * factor, *inputs[i + 1 :]])
    pairs = zip(moved(1 + step), moved(1 - step))
    return [float("%.10g" % ((up - down) / (2 * step))) for up, down in pairs]


rows = []
for name, args, places in points():
    for x in places:
        inputs = [*map(mpf, args), mpf(x)]
        values = [float(y) for y in logs(name, inputs)]
        row = [name, args, x, values, [slopes(name, inputs, i) for i in range(len(args))]]
        rows.append(json.dumps(row, allow_nan=False, separators=(",", ":")))
print("[\n" + ",\n".join(rows) + "\n]")
