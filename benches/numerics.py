"""Times priori's numerics beside SciPy's on the same problems, and checks that they agree.

    python benches/numerics.py target/release/priori

Times are CPU time on one thread. priori's include its interpreter, and tracing the closure anew
on every call outside a model.
"""

import json
import math
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy import integrate, interpolate, optimize
from scipy.optimize import elementwise

SETUP = """
let data = read_json(arg("data", ""));
let z = vec(data.z); let x = vec(data.x); let q = vec(data.q); let years = linspace(0, 20, 21);
let p2 = matrix(data.p2); let q2 = matrix(data.q2); let p4 = matrix(data.p4);
let q4 = matrix(data.q4); data = ();
let cubic = #{ method: "cubic" };
let y = sin(x); let plane = outer(y, y);
let line = interpolate(x, y); let spline = interpolate(x, y, cubic);
let universe = model(|m| {
    let matter = m.param("matter", uniform(0, 1));
    m.loglike(integrate(|x| 1 / sqrt(matter * (1 + x)^3 + 1 - matter), 0, 1));
});
let kepler = model(|m| {
    let a = m.param("a", uniform(0.5, 2));
    m.loglike(root(|x| cos(x) - a * x, 0, 1));
});
let sheet = interpolate(x, x, plane);
"""

Case = tuple[str, str, Callable[[], Any]]


def slowness(x: float) -> float:
    return 1 / math.sqrt(0.3 * (1 + x) ** 3 + 0.7)


def cycle(n: Any, _: float) -> list[float]:
    return [(0.55 - 0.028 * n[1]) * n[0], (0.024 * n[0] - 0.8) * n[1]]


def stiff(y: Any, _: float) -> list[float]:
    return [y[1], ((1 - y[0] ** 2) * y[1] - y[0]) / 1e-6]


def solver_cases(z: Any) -> list[Case]:
    tight = {"epsabs": 0, "epsrel": 1e-10}
    steps = {"rtol": 1e-10, "atol": 1e-12, "mxstep": 10**6}
    distance = "integrate(|x| 1 / sqrt(0.3 * (1 + x)^3 + 0.7), 0, {})"
    anomalies = np.linspace(0.1, 6, 1000)

    def kepler(x: Any, mean: Any) -> Any:
        return x - 0.5 * np.sin(x) - mean

    return [
        (
            "one smooth integral",
            distance.format(1),
            lambda: integrate.quad(slowness, 0, 1, **tight)[0],
        ),
        (
            "the same in a model",
            "universe.loglike(#{ matter: 0.3 })",
            lambda: integrate.quad(slowness, 0, 1, **tight)[0],
        ),
        (
            "integral to 1000 limits",
            distance.format("z"),
            lambda: integrate.odeint(lambda _, x: slowness(x), 0, np.append(0, z), **steps)[1:],
        ),
        (
            "Gaussian over the line",
            "integrate(|x| exp(-x^2), -INF, INF)",
            lambda: integrate.quad(lambda x: math.exp(-x * x), -math.inf, math.inf, **tight)[0],
        ),
        (
            "oscillating integral",
            "integrate(|x| cos(100 * x), 0, 10)",
            lambda: integrate.quad(lambda x: math.cos(100 * x), 0, 10, limit=999, epsabs=1e-10)[0],
        ),
        (
            "double integral",
            "integrate(|x| integrate(|y| exp(-x * y), 0, 1), 0, 1)",
            lambda: integrate.dblquad(lambda y, x: math.exp(-x * y), 0, 1, 0, 1, **tight)[0],
        ),
        (
            "one root",
            "root(|x| cos(x) - x, 0, 1)",
            lambda: optimize.brentq(lambda x: math.cos(x) - x, 0, 1, xtol=1e-15),
        ),
        (
            "the same in a model",
            "kepler.loglike(#{ a: 1 })",
            lambda: optimize.brentq(lambda x: math.cos(x) - x, 0, 1, xtol=1e-15),
        ),
        (
            "1000 roots",
            "root(|x| x - 0.5 * sin(x), 0, 7, #{ equals: linspace(0.1, 6, 1000) })",
            lambda: elementwise.find_root(kepler, (0.0, 7.0), args=(anomalies,)).x,
        ),
        (
            "predator and prey",
            "ode(|t, n| [(0.55 - 0.028 * n[1]) * n[0], (0.024 * n[0] - 0.8) * n[1]], [33, 6], years)",
            lambda: integrate.odeint(cycle, [33, 6], np.linspace(0, 20, 21), **steps),
        ),
        (
            "stiff van der Pol",
            "ode(|t, y| [y[1], ((1 - y[0]^2) * y[1] - y[0]) / 1e-6], [2, 0], [0, 2])",
            lambda: integrate.odeint(stiff, [2, 0], [0, 2], **steps),
        ),
    ]


def table_cases(data: dict[str, Any]) -> list[Case]:
    x, q = data["x"], data["q"]
    y = np.sin(x)
    spline = interpolate.CubicSpline(x, y)
    sheet = interpolate.RegularGridInterpolator((x, x), np.outer(y, y))

    def scattered(d: int) -> Case:
        p, at = data[f"p{d}"], data[f"q{d}"]
        return (
            f"{len(p)} scattered points in {d}D, built and read {len(at)} times",
            f"interpolate(p{d}, sin(5 * p{d} @ ones({d}))).call(q{d})",
            lambda: interpolate.LinearNDInterpolator(p, np.sin(5 * p.sum(1)), rescale=True)(at),
        )

    return [
        ("linear table, one point", "line.call(1.5)", lambda: np.interp(1.5, x, y)),
        ("linear table, 100000 points", "line.call(q)", lambda: np.interp(q, x, y)),
        ("spline, 100000 points", "spline.call(q)", lambda: spline(q)),
        ("2D grid, 100000 points", "sheet.call(q, q)", lambda: sheet((q, q))),
        scattered(2),
        scattered(4),
    ]


def run_priori(binary: str, data: Path, code: str, repeats: int) -> tuple[float, Any]:
    script = f"{SETUP} for i in 0..{repeats} {{ {code}; }} to_json({code})"
    command = [binary, "--threads", "1", "--set", f"data={data}", "-e", script]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return sum(after[:2]) - sum(before[:2]), json.loads(output)


def main() -> None:
    rng = np.random.default_rng(1)
    data = {
        "z": np.linspace(0.01, 2, 1000),
        "x": np.geomspace(1, 9, 300),
        "q": rng.uniform(1, 9, 100_000),
    }
    for d, count in [(2, 10_000), (4, 5000)]:
        data[f"p{d}"] = rng.uniform(0, 1, (count, d))
        data[f"q{d}"] = rng.uniform(0.2, 0.8, (count, d))
    print("| Problem | priori (µs) | SciPy (µs) | Ratio | Difference |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.json")
        path.write_text(json.dumps({name: values.tolist() for name, values in data.items()}))
        for name, code, peer in solver_cases(data["z"]) + table_cases(data):
            expected, began, repeats = np.ravel(peer()), time.process_time(), 0
            while time.process_time() < began + 0.4:
                for _ in range(1 + repeats // 10):
                    peer()
                    repeats += 1
            theirs = (time.process_time() - began) / repeats
            idle, found = run_priori(sys.argv[1], path, code, 0)
            ours = (run_priori(sys.argv[1], path, code, 2 * repeats)[0] - idle) / (2 * repeats)
            difference = np.max(np.abs(np.ravel(found) - expected)) / np.max(np.abs(expected))
            times = f"{ours * 1e6:.1f} | {theirs * 1e6:.1f} | {theirs / ours:.1f}"
            print(f"| {name} | {times} | {difference:.0e} |")


if __name__ == "__main__":
    main()
