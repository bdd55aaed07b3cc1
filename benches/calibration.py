"""Times the gapped-series tiers beside gaplike and dense NumPy, in CPU seconds on one thread.

    python benches/calibration.py PEERS [diagnostics] [tiers] [solve] [long]

PEERS is the folder that holds `peers.py`. This Python needs gaplike, NumPy and SciPy.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# The repeats of each tier's set-up, of a call, and of a call with new noise powers.
REPEATS = {
    "exact": (20, 500, 50),
    "full": (1, 500, 0),
    "convolved": (1000, 2000, 2000),
    "scaled_whittle": (1000, 2000, 2000),
    "whittle": (1000, 2000, 2000),
}


def run(**settings: object) -> tuple[float, float, str]:
    """The CPU seconds, the peak megabytes and the output of one run."""
    command = [str(ROOT / "target/release/priori"), str(ROOT / "benches/calibration.rhai")]
    command += ["--seed=1", "--threads=1", "--quiet"]
    command += [f"--set={name}={value}" for name, value in settings.items()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        output = child.stdout.read() if child.stdout else ""
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output


def ours(repeats: int, **settings: object) -> float:
    """The CPU seconds of one repeat or, if the job prints its calls, of one call."""
    (long, _, more), (short, _, fewer) = (run(repeats=k, **settings) for k in (repeats, 0))
    return (long - short) / (int(more) - int(fewer) if more.strip().isdigit() else repeats)


def peer(folder: Path, *job: object) -> dict[str, float]:
    command = [sys.executable, str(folder / "peers.py"), *map(str, job)]
    found: dict[str, float] = json.loads(subprocess.check_output(command))
    return found


def row(name: str, own: float, other: float) -> None:
    print(f"| {name} | {1e3 * own:.4g} | {1e3 * other:.4g} | {other / own:.3g} |", flush=True)


def main(folder: Path, parts: list[str]) -> None:
    print("| Job | priori, ms | Peer, ms | Ratio |\n|---|---|---|---|")
    if "diagnostics" in parts:
        dense = peer(folder, "diagnostics", 2880, "all")["total_s"]
        row("Υ and Ξ of the three diagonal tiers", ours(5, job="diagnostics"), dense)
    if "solve" in parts:
        iterative = peer(folder, "solve", 2**17, "cg")["solve_s"]
        row("Exact solve at 2^17, with set-up", ours(3, job="solve", n=2**17), iterative)
    for tier, (setups, calls, moves) in REPEATS.items() if "tiers" in parts else []:
        other = peer(folder, "likelihood", 2880, tier)
        call = other["call_from_series_s"]
        row(f"`{tier}`, set-up", ours(setups, job="setup", tier=tier), other["setup_s"])
        if tier == "exact":
            row("`exact`, call at fixed noise", ours(calls, job="call", tier=tier), call)
        row(f"`{tier}`, call", ours(moves or calls, job="moving", tier=tier), call)
    if "long" in parts:
        seconds, megabytes, _ = run(job="diagnostics", n=2**20)
        print(f"\nCalibrating 2^20 samples takes {seconds:.0f} s and {megabytes:.0f} MB.")


if __name__ == "__main__":
    if not sys.argv[1:]:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2:] or ["diagnostics", "solve", "tiers", "long"])
