"""Time priori's samplers beside their peers, and check the answer of every timed run.

    python benches/sampling.py REFERENCE [PART..]

The parts are posteriors, nuts, untuned, nested, ensemble, slow, threads and startup.
REFERENCE is the folder with peers.py and posteriors/. Run this with a Python that has the peers;
peers.py says what they need. Build priori first, with `cargo build --release`.
"""

import argparse
import json
import math
import resource
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from untuned import data as simulated
from untuned.peers import PEERS as UNTUNED_PEERS

ROOT = Path(__file__).resolve().parent.parent
PRIORI = ROOT / "target/release/priori"
UNTUNED = ROOT / "benches/untuned"
RACED = ("eight_schools", "earnings", "gauss_mix", "garch11", "gp_poisson", "hmm", "diamonds")
# The estimate of the ESS of N draws is capped at N log10 N.
GREATEST_ESS = 4000 * math.log10(4000)
Json = dict[str, Any]
failures: list[str] = []


def check(holds: bool, what: str) -> None:
    if not holds:
        failures.append(what)


def load(path: Path) -> Json:
    found: Json = json.loads(path.read_text())
    return found


def priori(*arguments: str | Path, threads: int = 1) -> tuple[str, float, float]:
    """The output, CPU seconds and wall seconds of one whole process."""

    def cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before, start = cpu(), time.perf_counter()
    command = [PRIORI, *arguments, "--quiet", f"--threads={threads}"]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return output, cpu() - before, time.perf_counter() - start


def script(path: str, seed: int, threads: int = 1, **settings: object) -> Json:
    sets = [f"--set={name}={value}" for name, value in settings.items()]
    output, cpu, wall = priori(ROOT / path, f"--seed={seed}", *sets, threads=threads)
    return {**json.loads(output), "cpu": cpu, "wall": wall}


def peers(reference: Path, cases: str, seeds: int = 3) -> list[Json]:
    command = [sys.executable, str(reference / "peers.py"), cases, f"--seeds={seeds}"]
    rows: list[Json] = json.loads(subprocess.check_output(command))
    return rows


def heading(*titles: str) -> None:
    print()
    row(*titles)
    print("|---" + "|--:" * (len(titles) - 1) + "|")


def row(*cells: str | float) -> None:
    def text(cell: str | float) -> str:
        if isinstance(cell, str):
            return cell
        return f"{float(f'{cell:.3g}'):,.0f}" if abs(cell) >= 100 else f"{cell:.2g}"

    print("| " + " | ".join(map(text, cells)) + " |", flush=True)


def posterior(reference: Path, name: str, seed: int, source: Path | None = None) -> Json:
    """One default run, held to the reference draws."""
    folder = reference / "posteriors" / name
    settings = {"name": source or name, "data": folder / "data.json", "json": "true"}
    run = script("scripts/posteriors/run.rhai", seed, 1, **settings)
    summary, z, sd, ess = run["summary"], [], [], []
    places = {stan_name(name): i for i, name in enumerate(summary["name"])}
    for expected in load(folder / "reference.json")["parameters"]:
        i = places[expected["name"]]
        error = math.hypot(summary["mcse"][i], expected["mcse_mean"])
        z.append(abs(summary["mean"][i] - expected["mean"]) / error)
        sd.append(abs(summary["sd"][i] / expected["sd"] - 1))
        ess.append(summary["ess_bulk"][i])
    right = max(z) < greatest_z(len(z)) and max(sd) < 0.1
    check(run["traced"] and right and min(ess) > 400, f"{name}, seed {seed}")
    return {**run, "z": max(z), "sd": max(sd), "ess": min(ess)}


def stan_name(name: str) -> str:
    stem, _, index = name.rstrip("]").partition("[")
    return f"{stem}[{int(index) + 1}]" if index else stem


def greatest_z(count: int) -> float:
    """The limit on the worst of `count` means: four errors, and more among hundreds."""
    return 4 if count < 100 else statistics.NormalDist().inv_cdf(1 - 5e-4 / count)


def posteriors(reference: Path) -> None:
    heading("Posterior", "Worst z of a mean", "Worst error of an sd, %", "Least ESS", "CPU ms")
    for folder in sorted(path for path in (reference / "posteriors").iterdir() if path.is_dir()):
        runs = [posterior(reference, folder.name, seed) for seed in range(1, 6)]
        z, sd, ess, cpu = ([run[key] for run in runs] for key in ("z", "sd", "ess", "cpu"))
        row(folder.name, max(z), 100 * max(sd), min(ess), 1e3 * statistics.median(cpu))


def race(folder: Path, fields: Iterable[list[Json]], sources: Path | None = None) -> None:
    """priori against the best of the peers on each model. A field is one model's peers."""
    heading("Posterior", "priori, ESS/s", "Best peer", "Its ESS/s", "Ratio")
    ratios = []
    for field in fields:
        best = max(field, key=lambda peer: peer["ess_per_s"])
        name = best["problem"]
        runs = [posterior(folder, name, s, sources and sources / name) for s in range(2, 7)]
        ours = statistics.median(run["ess"] / run["cpu"] for run in runs)
        limit = greatest_z(len(runs[0]["summary"]["name"]))
        for peer in field:
            check(peer["max_mean_z"] < limit, f"the means of {peer['peer']} on {name}")
        ratios.append(ours / best["ess_per_s"])
        row(name, ours, best["peer"], best["ess_per_s"], ratios[-1])
    row("geometric mean", "", "", "", statistics.geometric_mean(ratios))
    check(statistics.geometric_mean(ratios) >= 5 and min(ratios) >= 2, "the speed of NUTS")


def nuts(reference: Path) -> None:
    race(reference, (peers(reference, f"*:{name}") for name in RACED))


def prepare(work: Path, name: str) -> None:
    """Writes a model's data, and four pooled runs of priori's as the answer to match."""
    folder = work / "posteriors" / name
    folder.mkdir(parents=True)
    (folder / "data.json").write_text(json.dumps(simulated.simulate(name)))
    settings = {"name": UNTUNED / name, "data": folder / "data.json", "json": "true"}
    runs = [script("scripts/posteriors/run.rhai", s, 2, **settings) for s in range(101, 105)]

    def pooled(key: str, i: int) -> float:
        return statistics.fmean(run["summary"][key][i] for run in runs)

    answers = [
        {
            "name": stan_name(name),
            "mean": pooled("mean", i),
            "sd": pooled("sd", i),
            "mcse_mean": pooled("mcse", i) / math.sqrt(len(runs)),
        }
        for i, name in enumerate(runs[0]["summary"]["name"])
    ]
    (folder / "reference.json").write_text(json.dumps({"parameters": answers}))


def rivals(reference: Path, work: Path, name: str) -> list[Json]:
    """Every peer on one model, but for those that run so long that they could not be the best."""
    prepare(work, name)
    field: list[Json] = []
    seeds = 1 if name == "logistic" else 3
    for peer in UNTUNED_PEERS:
        # A dense metric for 1,000 groups cannot be learnt from 1,000 draws.
        if name == "groups" and peer.endswith("dense"):
            continue
        limit = min((GREATEST_ESS / other["ess_per_s"] for other in field), default=3600)
        command = [sys.executable, UNTUNED / "peers.py", reference, work, peer, name, seeds, limit]
        child = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, check=False)
        if child.returncode == -signal.SIGPROF:
            print(f"{name}, {peer}: stopped after {limit:.0f} s", file=sys.stderr)
            continue
        child.check_returncode()
        field.append(json.loads(child.stdout))
        print(f"{name}, {peer}: {field[-1]['ess_per_s']:.0f} ESS/s", file=sys.stderr)
    return field


def untuned(reference: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        race(work, (rivals(reference, work, name) for name in simulated.MODELS), UNTUNED)


def exact_evidence() -> dict[str, float]:
    problems = load(ROOT / "tests/data/evidence.json")["problems"]
    return {problem["name"]: problem["ln_z"] for problem in problems}


def nested(reference: Path) -> None:
    multinest = {peer["problem"]: peer["cpu_s"] for peer in peers(reference, "multinest:*")}
    heading("Problem", "CPU ms", "MultiNest, ms", "Ratio", "Error of ln Z", "Scatter / reported")
    ratios = []
    for name, exact in exact_evidence().items():
        runs = [script("benches/run.rhai", seed, name=name) for seed in range(1, 101)]
        errors = [run["ln_z"] - exact for run in runs]
        bias, scatter = statistics.mean(errors), statistics.stdev(errors)
        doubt = scatter / math.sqrt(len(runs))
        honesty = scatter / statistics.mean(run["error"] for run in runs)
        cpu = statistics.median(run["cpu"] for run in runs)
        ratio = multinest[name] / cpu
        row(name, 1e3 * cpu, 1e3 * multinest[name], ratio, f"{bias:+.3f} ± {doubt:.3f}", honesty)
        check(ratio >= 2 and abs(bias) < 3 * doubt and 1 / 1.5 < honesty < 1.5, f"nested, {name}")
        ratios.append(ratio)
    row("geometric mean", "", "", statistics.geometric_mean(ratios), "", "")
    check(statistics.geometric_mean(ratios) >= 5, "the speed of nested sampling")


def chains(name: str, seed: int, method: str, ess: int, delay: int = 0) -> Json:
    """One run to a given ESS, with its means checked."""
    run = script("benches/run.rhai", seed, name=name, method=method, ess=ess, delay=delay)
    line = load(ROOT / "tests/data/line_fit.json")["parameters"]
    exact = [p["mean"] for p in line] if name == "line_fit" else [i / 5 - 0.9 for i in range(10)]
    summary = run["summary"]
    pairs = zip(summary["mean"], exact, summary["mcse"], strict=True)
    check(all(abs(mean - true) < 4 * mcse for mean, true, mcse in pairs), f"{method}, {name}")
    return {**run, "ess": min(summary["ess_bulk"])}


def ensemble(reference: Path) -> None:
    emcee = peers(reference, "emcee:*")
    heading("Problem", "Method", "ESS/s", "emcee, ESS/s", "Ratio", "Calls per ESS", "emcee's")
    for peer in emcee:
        for method in ("ensemble", "metropolis"):
            runs = [chains(peer["problem"], s, method, int(peer["min_ess"])) for s in range(1, 6)]
            speed = statistics.median(run["ess"] / run["cpu"] for run in runs)
            calls = statistics.median(run["calls"] / run["ess"] for run in runs)
            ratio, theirs = speed / peer["ess_per_s"], peer["calls"] / peer["min_ess"]
            row(peer["problem"], method, speed, peer["ess_per_s"], ratio, calls, theirs)
            check(calls <= theirs and (ratio >= 30 or method != "ensemble"), f"{method}, emcee")


def slow(reference: Path) -> None:
    dynesty = {peer["problem"]: peer for peer in peers(reference, "dynesty:*", seeds=1)}
    heading("Black box", "Calls", "Error of ln Z", "dynesty's calls", "dynesty's error")
    for name, exact in exact_evidence().items():
        run, peer = script("benches/run.rhai", 1, 2, name=name, delay=1), dynesty[name]
        row(name, run["calls"], run["error"], peer["calls"], peer["reported_sd"])
        # The variance of ln Z falls in proportion to the calls.
        cheaper = run["calls"] * run["error"] ** 2 <= peer["calls"] * peer["reported_sd"] ** 2
        check(cheaper and abs(run["ln_z"] - exact) < 4 * run["error"], f"slow, {name}")


def threads(_: Path) -> None:
    heading("Method, on a slow line fit", "One thread, s", "Two threads, s", "Ratio")
    for method in ("nested", "ensemble", "metropolis"):
        one, two = (
            script("benches/run.rhai", 1, count, name="line_fit", method=method, delay=200)
            for count in (1, 2)
        )
        row(method, one["wall"], two["wall"], one["wall"] / two["wall"])
        check(one["wall"] >= 1.7 * two["wall"] and one["summary"] == two["summary"], method)


def startup(_: Path) -> None:
    regression = """
        let x = linspace(0, 1, 1000000);
        let y = normal(1 + 2 * x, 0.5).draw();
        model(|m| {
            let mean = m.param("a", normal(0, 9)) + m.param("b", normal(0, 9)) * x;
            m.observe("y", normal(mean, m.param("sd", half_normal(1))), y);
        }).sample().b.mean()"""
    heading("Command", "Wall ms")
    jobs = [("`priori -e 1`", "1", 1, 0.02), ("A million rows, made and fitted", regression, 2, 1)]
    for title, code, answer, limit in jobs:
        runs = [priori("-e", code) for _ in range(9)]
        wall = statistics.median(run[2] for run in runs)
        row(title, 1e3 * wall)
        check(wall < limit and all(abs(float(run[0]) - answer) < 0.01 for run in runs), title)


def main() -> int:
    parts: list[Callable[[Path], None]]
    parts = [posteriors, nuts, untuned, nested, ensemble, slow, threads, startup]
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("reference", type=Path)
    parser.add_argument("parts", nargs="*", default=[part.__name__ for part in parts])
    arguments = parser.parse_args()
    for name in arguments.parts:
        {part.__name__: part for part in parts}[name](arguments.reference)
    print(f"\nMissed: {'; '.join(failures)}" if failures else "\nEvery target is met.")
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(main())
