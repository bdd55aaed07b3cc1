"""Density estimation in priori, beside SUFTware, scipy and KDEpy.

    pip install suftware==1.0.4 KDEpy scipy
    python benches/density.py FOLDER [PART ...]

FOLDER holds the peers' script, peers.py, and the published data sets in data/. Times are CPU
seconds. The exit status is 1 if a target is missed.
"""

import argparse
import importlib
import json
import math
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent

# The median KL divergence that the method's specification reaches on the true box.
SPECIFIED_KL = {
    "normal": 0.0088,
    "exponential": 0.0112,
    "pareto": 0.0110,
    "bimodal": 0.0267,
    "beta": 0.0230,
    "claw": 0.096,
}

# File, column, options, and the published fit: length scale, log evidence ratio and modes.
DATA_SETS = [
    ("old_faithful", "minutes", "bounds: [1, 6], grid: 100", 0.4182, 138.03, [1.925, 4.475]),
    ("buffalo_snowfall", "inches", "bounds: [0, 150], grid: 100", math.inf, 0, [80.25]),
    ("treatment_length", "days", "bounds: [0, 800], grid: 100", math.inf, 0, [4, 796]),
    ("cms_four_lepton", "mass_gev", "counts: t.events", 9.362, 5.915, [93, 126, 180]),
]


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def clock(work: Callable[[], object], repeats: int) -> float:
    """The best of several runs."""
    spent = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        spent.append(time.process_time() - start)
    return min(spent)


class Benchmark:
    def __init__(self, binary: Path, folder: Path, scratch: Path) -> None:
        self.binary, self.folder, self.scratch = binary, folder, scratch
        self.missed = 0
        sys.dont_write_bytecode = True
        sys.path.insert(0, str(folder))
        self.peers: Any = importlib.import_module("peers")

    def report(self, line: str, met: bool) -> None:
        self.missed += not met
        print(f"{line}{'' if met else '   MISSED'}", flush=True)

    def give(self, **values: Any) -> str:
        """The start of a script in which these arrays are variables."""
        path = self.scratch / "input.json"
        path.write_text(json.dumps(values, default=lambda array: array.tolist()))
        names = "".join(f"let {name} = input.{name};" for name in values)
        return f'let input = read_json("{path}"); {names}'

    def run(self, code: str) -> str:
        command = [str(self.binary), "--seed", "1", "--threads", "1", "--quiet", "-e", code]
        done = subprocess.run(
            command, check=False, capture_output=True, text=True, cwd=self.scratch
        )
        if done.returncode:
            sys.exit(done.stderr)
        return done.stdout

    def seconds(self, setup: str, work: str, repeats: int) -> float:
        """The time of one more pass through `work`, which leaves out reading the data."""

        def total(count: int) -> float:
            start = children_cpu()
            self.run(f"{setup} for i in 0..{count} {{ {work}; }}")
            return children_cpu() - start

        return (min(total(repeats) for _ in range(3)) - min(total(0) for _ in range(3))) / repeats

    def speed(self) -> None:
        peers = self.peers
        small, large = (peers.draw("bimodal", size, 0)[0] for size in (100, 10**6))

        def suftware(bins: int, draws: int = 0) -> Callable[[], object]:
            options = {"num_grid_points": bins, "num_posterior_samples": draws}
            return lambda: peers.deft(small, bounding_box=[-7, 7], **options)

        def kdepy(data: Any) -> Callable[[], object]:
            return lambda: peers.FFTKDE(bw="ISJ").fit(data).evaluate(1024)

        boxed = "density(x, #{{ bounds: [-7, 7], grid: {} }})".format
        evaluated = "density(x).pdf(linspace(-7, 7, 1024))"
        for label, data, peer, work, repeats, target in (
            ("SUFTware, 100 bins", small, suftware(100), f"{boxed(100)}.values", 1000, 40),
            ("SUFTware, 1000 bins", small, suftware(1000), f"{boxed(1000)}.values", 100, 100),
            (
                "SUFTware, 100 draws",
                small,
                suftware(100, 100),
                f"{boxed(100)}.ensemble(100)",
                99,
                1,
            ),
            ("KDEpy, 100 points", small, kdepy(small), evaluated, 500, 1),
            ("KDEpy, a million points", large, kdepy(large), evaluated, 200, 3),
        ):
            theirs = clock(peer, 7)
            ours = self.seconds(self.give(x=data) + "x = vec(x);", work, repeats)
            times = f"{theirs * 1e3:8.1f} ms, priori {ours * 1e3:6.2f} ms"
            self.report(f"{label:26}{times}: {theirs / ours:5.1f} times", theirs > target * ours)

    def scaling(self) -> None:
        source = "let x = mixture([0.6, 0.4], [normal(-2, 1), normal(2, 1)]).draw({});".format
        for what, cases in (
            ("bins", [(1000, 10**power) for power in range(2, 6)]),
            ("points", [(10**power, 100) for power in range(5, 8)]),
        ):
            each = []
            for points, bins in cases:
                work = f"density(x, #{{ bounds: [-9, 9], grid: {bins} }})"
                spent = self.seconds(source(points), work, 1 + int(3e8 / (4000 * bins + points)))
                each.append(spent / (bins if what == "bins" else points))
                print(f"{points:>9} points, {bins:>6} bins: {spent * 1e3:8.2f} ms")
            growth = each[-1] / each[-2]
            self.report(f"the last tenfold in {what} costs {10 * growth:.1f} times", growth < 1.6)
        plane = self.seconds(
            source(2000) + "let y = x^2 / 4 + normal(0, 1).draw(2000);", "density(x, y)", 1
        )
        print(f"2000 points on 64 by 64 bins: {plane:.2f} s")
        fit = 'let fit = model(|m| m.param("a", gamma(3, 1).iid(10))).sample();'
        corner = self.seconds(fit, 'fit.corner().save("corner.png")', 2)
        self.report(f"a corner plot of ten parameters, saved as PNG: {corner:.2f} s", corner < 1)

    def accuracy(self) -> None:
        peers, np = self.peers, self.peers.np
        print(f"{'median KL':12} true box  specified  automatic      scipy      KDEpy")
        automatic: dict[str, list[float]] = {"priori": [], "scipy": [], "KDEpy": []}
        for name, (_, box) in peers.TRUTHS.items():
            sets = [peers.draw(name, 100, seed)[0] for seed in range(20)]
            _, x, truth = peers.draw(name, 1, 0)

            def median_kl(estimates: list[Any], truth: Any = truth) -> float:
                masses = [np.maximum(q, 0) / np.maximum(q, 0).sum() for q in estimates]
                return float(np.median([truth @ np.log(truth / q.clip(1e-15)) for q in masses]))

            setup = self.give(sets=sets, x=x, box=box)
            boxed, free = (
                median_kl(json.loads(self.run(f"{setup} to_json(sets.map(|s| {fit}.pdf(x)))")))
                for fit in ("density(s, #{ bounds: box, grid: 100 })", "density(s)")
            )
            automatic["priori"].append(free)
            for label, method in (("scipy", "scipy"), ("KDEpy", "kdepy_isj")):
                automatic[label].append(median_kl([peers.METHODS[method](s, x, box) for s in sets]))
            others = "".join(f"{scores[-1]:11.4f}" for scores in automatic.values())
            specified = SPECIFIED_KL[name]
            self.report(f"{name:12}{boxed:9.4f}{specified:11.4f}{others}", boxed < 1.05 * specified)
        means = [statistics.geometric_mean(scores) for scores in automatic.values()]
        row = "".join(f"{mean:11.4f}" for mean in means)
        self.report(f"{'geometric mean':32}{row}", means[0] == min(means))

    def coverage(self) -> None:
        """How often a band holds the truth at a point drawn from the truth, over 100 data sets."""
        peers, np = self.peers, self.peers.np
        for size in (100, 1000):
            for name, (_, box) in peers.TRUTHS.items():
                sets = [peers.draw(name, size, seed)[0] for seed in range(100)]
                masses = peers.draw(name, 1, 0)[2].reshape(100, -1).sum(axis=1)
                truth = masses * 100 / (box[1] - box[0])
                code = """to_json(sets.map(|s| {
                    let d = density(s, #{ bounds: box, grid: 100 });
                    [0.68, 0.95].map(|p| { let band = d.band(p); [band.lower, band.upper] })
                }))"""
                bands = np.array(json.loads(self.run(self.give(sets=sets, box=box) + code)))
                held = (bands[:, :, 0] <= truth) & (truth <= bands[:, :, 1])
                inner, outer = (held @ masses).mean(axis=0)
                print(f"{name:12} {size:5} points: the bands hold {inner:.0%} and {outer:.0%}")

    def data(self) -> None:
        for name, column, options, length, evidence, modes in DATA_SETS:
            found = self.run(
                f'let t = read_table("{self.folder / "data" / name}.csv");'
                f"let d = density(t.{column}, #{{ {options} }});"
                "to_json([d.length_scale, d.log_evidence_ratio, d.modes()])"
            )
            ours, ratio, peaks = json.loads(found)
            peaks = [round(peak, 6) for peak in peaks]
            met = f"{float(ours):.4g}" == f"{length:.4g}" and abs(ratio - evidence) < 0.005
            fit = f"length scale {float(ours):.4g}, log evidence ratio {ratio:.3f}, modes {peaks}"
            self.report(f"{name:18}{fit}", met and peaks == modes)


def main() -> int:
    parts = ["speed", "scaling", "accuracy", "coverage", "data"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default all")
    parser.add_argument("--priori", type=Path, default=ROOT / "target/release/priori")
    arguments = parser.parse_args()
    if not set(arguments.parts) <= set(parts):
        parser.error(f"the parts are {', '.join(parts)}")
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(arguments.priori.resolve(), arguments.folder.resolve(), Path(scratch))
        for part in arguments.parts or parts:
            print(f"\n{part}")
            getattr(benchmark, part)()
    return int(benchmark.missed > 0)


if __name__ == "__main__":
    sys.exit(main())
