"""Time counting experiments beside NumPy and pyhf, and look-alike priors, checking every answer.

    python benches/reference.py REFERENCE

REFERENCE is the folder with peer_numpy.py. Run this with a Python that has NumPy and SciPy, and
pyhf if that is to be timed too. Build priori first, with `cargo build --release`.
"""

import argparse
import importlib.util
import json
import math
import os
import runpy
import sys
import time
from collections.abc import Callable
from pathlib import Path

from sampling import check, failures, heading, priori, row

PAPER = "counting(#{ observed: 169, sideband: 100, ratio: 0.889 })"
CASES = [(169, 0.889), (1754, 0.0889)]
ROUNDS = 5


def timed(code: str, runs: int = 3) -> tuple[list[float], float]:
    """The numbers that a script gives, and the least CPU seconds of its whole process."""
    results = [priori("-e", code, f"--seed={seed}") for seed in range(runs)]
    return json.loads(results[0][0]), min(cpu for _, cpu, _ in results)


def per_call(setup: str, result: str, calls: int) -> tuple[list[float], float]:
    loop = f"let found; for i in 0..{calls} {{ {setup}; found = {result}; }} to_json(found)"
    found, cpu = timed(loop, ROUNDS)
    return found, cpu / calls


def peer_time(work: Callable[[], object], calls: int) -> float:
    def once() -> float:
        start = time.process_time()
        for _ in range(calls):
            work()
        return (time.process_time() - start) / calls

    return min(once() for _ in range(ROUNDS))


def posterior(reference: Path, count: int, ratio: float) -> None:
    analyse = runpy.run_path(str(reference / "peer_numpy.py"))["analyse"]
    setup = f"let c = counting(#{{ observed: {count}, sideband: 100, ratio: {ratio} }})"
    result = "[p.mean(), p.sd(), p.quantile(0.95), c.significance().d]"
    found, ours = per_call(f"{setup}; let p = c.posterior()", result, 2000)
    theirs = peer_time(lambda: analyse(count, 100, ratio), 100)
    title = f"Posterior, limit and d, N = {count}"
    row(title, 1e3 * ours, "NumPy", 1e3 * theirs, theirs / ours)
    pairs = zip(found, analyse(count, 100, ratio).values())
    check(3 * ours <= theirs and all(math.isclose(a, b, rel_tol=1e-8) for a, b in pairs), title)


def cls() -> None:
    import pyhf
    from scipy import optimize

    model = pyhf.simplemodels.uncorrelated_background([30], [100.5 / 0.889], [100.5**0.5 / 0.889])

    def excess(strength: float) -> float:
        return float(pyhf.infer.hypotest(strength, [169, *model.config.auxdata], model)) - 0.05

    def limit() -> float:
        return 30 * float(optimize.brentq(excess, 2, 4, xtol=1e-4))

    found, ours = per_call(f"let c = {PAPER}", '[c.limit(#{ method: "cls" })]', 2000)
    theirs = peer_time(limit, 1)
    row("CLs limit, N = 169", 1e3 * ours, "pyhf", 1e3 * theirs, theirs / ours)
    check(math.isclose(found[0], limit(), rel_tol=1e-3), "CLs limit")


def box(side: str, dimension: int, f: str, signal: str) -> str:
    return f"""
        let space = model(|m| {{ let x = m.param("x", {side}.iid({dimension})); m.derive("s", {f}); }});
        to_json([(space.lookalike("s", {signal}).sample().x[0]^2).mean()])"""


def lookalikes() -> None:
    paper = f"{PAPER}.posterior()"
    table = """
        let x = uniform(-5, 5).draw(1000000);
        let t = table(#{ x: x, s: 28 * hypot(x, uniform(-5, 5).draw(1000000)) });"""
    table += f'to_json([(t.lookalike("s", {paper}).x^2).mean()])'
    jobs = [
        (
            "A ring in 2 dimensions",
            box("uniform(-5, 5)", 2, "sqrt(x @ x)", "normal(2, 0.5)"),
            2.125,
            1,
        ),
        ("The same, 1e-6 wide", box("uniform(-5, 5)", 2, "sqrt(x @ x)", "normal(2, 1e-6)"), 2, 10),
        ("A corner in 5", box("uniform(0, 1)", 5, "1000 * sum(x)", paper), 2.32337e-4, 1),
        (
            "A cube in 20",
            box("uniform(-1, 1)", 20, "100 * max(abs(x))", "gamma(30, 1)"),
            0.0341,
            10,
        ),
        ("A table of a million rows", table, (56.474**2 + 17.196**2) / 28**2 / 2, 1),
    ]
    heading("Look-alike prior and its draws", "CPU s", "Error of a moment, %")
    for title, code, moment, limit in jobs:
        found, cpu = timed(code)
        error = abs(found[0] / moment - 1)
        row(title, cpu, 100 * error)
        check(cpu < limit and error < 0.05, title)


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("reference", type=Path)
    reference = parser.parse_args().reference
    # NumPy is at its best on one thread and with its own choice of kernels.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    for name in ["OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"]:
        os.environ.pop(name, None)
    heading("Counting", "CPU ms", "Peer", "CPU ms", "Ratio")
    for count, ratio in CASES:
        posterior(reference, count, ratio)
    if importlib.util.find_spec("pyhf"):
        cls()
    lookalikes()
    print(f"\nMissed: {'; '.join(failures)}" if failures else "\nEvery target is met.")
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(main())
