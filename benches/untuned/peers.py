"""Runs one peer on one model of this folder, and prints JSON.

    python peers.py REFERENCE WORK PEER MODEL SEEDS SECONDS

WORK holds posteriors/ laid out as in REFERENCE, whose peers.py scores every run. SIGPROF ends the
process if a run takes over SECONDS of CPU time, compiling apart. The models for PyMC and NumPyro
are here, written once for both.
"""

import contextlib
import functools
import importlib.util
import json
import math
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

HERE = Path(__file__).resolve().parent

# A compiled sampler. It samples with a seed, and returns a function that gathers the draws, the
# count of gradients and that of divergences, so that gathering is left out of the time.
Sampler = Callable[[int], Callable[[], tuple[Any, Any, Any]]]


def logistic(m: Any, d: Any) -> None:
    odds = m.normal("a", 0, 2.5) + m.np.dot(d.X, m.normal("b", 0, 1, int(d.K)))
    m.loglike(m.np.dot(d.y, odds) - m.softplus(odds).sum())


def groups(m: Any, d: Any) -> None:
    a = m.normal("a", m.normal("mu", 0, 5), m.half_normal("tau", 2), int(d.J))
    sigma = m.half_normal("sigma", 2)
    residual = d.y - a[d.group.astype(int) - 1] - m.normal("b", 0, 2) * d.x
    m.loglike(-0.5 * (residual**2).sum() / sigma**2 - d.N * m.np.log(sigma))


def kalman(m: Any, d: Any) -> None:
    mu, phi = m.normal("mu", 0, 5), m.uniform("phi", 0, 1)
    q2, r2 = m.half_normal("q", 1) ** 2, m.half_normal("r", 1) ** 2

    def step(y: Any, state: Any, variance: Any, *fixed: Any) -> tuple[Any, Any]:
        mu, phi, q2, r2 = fixed
        gain = variance / (variance + r2)
        return phi * (state + gain * (y - mu - state)), phi**2 * r2 * gain + q2

    states, variances = m.scan(step, d.y, (0 * mu, q2 / (1 - phi**2)), [mu, phi, q2, r2])
    totals = variances + r2
    m.loglike(-0.5 * ((d.y - mu - states) ** 2 / totals + m.np.log(totals)).sum())


def spectrum(m: Any, d: Any) -> None:
    slope = m.normal("level", 8, 2) - m.normal("index", 3, 2) * m.np.log(d.x)
    background = m.np.exp(slope + m.np.dot(d.shapes, m.normal("pulls", 0, 1, int(d.K))))
    width = 0.05 * m.np.exp(0.1 * m.normal("resolution", 0, 1))
    count = m.half_normal("signal", 2000) * m.np.exp(0.03 * m.normal("luminosity", 0, 1))
    peak = m.np.exp(-0.5 * ((d.x - m.uniform("mass", 1.4, 1.6)) / width) ** 2)
    rate = background + count * d.width / (width * math.sqrt(2 * math.pi)) * peak
    m.loglike((d.n * m.np.log(rate) - rate).sum())


def chirp(m: Any, d: Any) -> None:
    mass = m.uniform("chirp_mass", 9.98, 10.02)
    amplitude = mass ** (5 / 6) / m.uniform("distance", 100, 2000)
    psi = m.uniform("time", -0.002, 0.002) * (2 * math.pi * d.f) - m.uniform("phase", -1.5, 1.5)
    for power, factor in zip((5, 3, 2, 1), (1, *d.series), strict=True):
        psi += mass ** (-power / 3) * (3 / 32 * factor * d.root**-power)
    psi -= math.pi / 4
    along, across = d.shape * d.white_re, d.shape * d.white_im
    overlap = (along * m.np.cos(psi) - across * m.np.sin(psi)).sum()
    m.loglike(amplitude * overlap - 0.5 * amplitude**2 * (d.shape**2).sum())


MODELS = {model.__name__: model for model in (logistic, groups, kalman, spectrum, chirp)}


def nutpie(peers: Any, name: str, low_rank: bool) -> Sampler:
    import nutpie
    import pymc as pm
    import pytensor
    import pytensor.tensor as pt

    def scan(
        step: Callable[..., Any], series: Any, first: tuple[Any, ...], fixed: Any
    ) -> list[Any]:
        later, _ = pytensor.scan(step, [pt.as_tensor(series)], list(first), fixed)
        return [pt.concatenate([[a], b[:-1]]) for a, b in zip(first, later, strict=True)]

    builder = SimpleNamespace(
        normal=lambda name, mu, sd, count=None: pm.Normal(name, mu, sd, shape=count),
        half_normal=pm.HalfNormal,
        uniform=pm.Uniform,
        loglike=lambda value: pm.Potential("loglike", value),
        softplus=pt.softplus,
        scan=scan,
        np=pt,
    )
    with pm.Model() as model:
        MODELS[name](builder, SimpleNamespace(**peers.arrays(name)))
    compiled = nutpie.compile_pymc_model(model, backend="numba")

    def sample(seed: int) -> Any:
        settings = {"seed": seed, "low_rank_modified_mass_matrix": low_rank, "progress_bar": False}
        trace = nutpie.sample(compiled, chains=4, cores=1, tune=1000, draws=1000, **settings)
        stats = trace.sample_stats
        return lambda: (
            peers.flatten({key: trace.posterior[key].values for key in trace.posterior}),
            stats["n_steps"].sum() + trace.warmup_sample_stats["n_steps"].sum(),
            stats["diverging"].sum(),
        )

    return sample


def numpyro(peers: Any, name: str, dense: bool) -> Sampler:
    import jax
    import numpyro
    from numpyro import distributions as laws

    numpyro.enable_x64()

    def normal(name: str, mu: Any, sd: Any, count: int | None = None) -> Any:
        return numpyro.sample(name, laws.Normal(mu, sd).expand([count] if count else []))

    builder = SimpleNamespace(
        normal=normal,
        half_normal=lambda name, sd: numpyro.sample(name, laws.HalfNormal(sd)),
        uniform=lambda name, low, high: numpyro.sample(name, laws.Uniform(low, high)),
        loglike=lambda value: numpyro.factor("loglike", value),
        softplus=jax.nn.softplus,
        scan=lambda step, series, first, fixed: jax.lax.scan(
            lambda s, y: (step(y, *s, *fixed), s), first, series
        )[1],
        np=jax.numpy,
    )
    data = SimpleNamespace(**peers.arrays(name))

    # A whole chain is compiled ahead, so that compiling is left out of the time.
    def chain(key: Any) -> Any:
        kernel = numpyro.infer.NUTS(lambda: MODELS[name](builder, data), dense_mass=dense)

        def step(state: Any, _: None) -> Any:
            state = kernel.sample(state, (), {})
            return state, (state.z, state.num_steps, state.diverging)

        first = kernel.init(key, 1000, model_args=(), model_kwargs={})
        points, steps, diverging = jax.lax.scan(step, first, length=2000)[1]
        kept = jax.vmap(kernel.postprocess_fn((), {}))(jax.tree.map(lambda x: x[1000:], points))
        return kept, steps.sum(), diverging[1000:].sum()

    compiled = jax.jit(chain).lower(jax.random.PRNGKey(0)).compile()

    def sample(seed: int) -> Any:
        keys = jax.random.split(jax.random.PRNGKey(seed), 4)
        chains = [jax.block_until_ready(compiled(key)) for key in keys]

        def gather() -> Any:
            kept, steps, diverging = jax.tree.map(lambda *x: peers.np.stack(x), *chains)
            return peers.flatten(kept), steps.sum(), diverging.sum()

        return gather

    return sample


def stanli(peers: Any, name: str, dense: bool) -> Sampler:
    import stanli

    folder = peers.HERE / "posteriors" / name
    model = stanli.Model(
        stan_file=str(HERE / f"{name}.stan"), data=str(folder / "data.json"), fast_math=True
    )
    names = [p["name"] for p in peers.load(folder, "reference.json")["parameters"]]
    settings = {"metric": "dense_e" if dense else "diag_e", "parallel_chains": 1, "refresh": 0}

    def sample(seed: int) -> Any:
        fit = model.sample(chains=4, seed=seed, warmup=1000, samples=1000, **settings)
        return lambda: (
            {name: fit.draws(name) for name in names},
            fit["n_leapfrog__"].sum(),
            fit["divergent__"].sum(),
        )

    return sample


def cmdstan(peers: Any, name: str, dense: bool) -> Sampler:
    program, data = peers.HERE / name, peers.HERE / "posteriors" / name / "data.json"
    if not program.exists():
        shutil.copy(HERE / f"{name}.stan", peers.HERE)
        fast = ["STAN_NO_RANGE_CHECKS=true", "STANCFLAGS=--O1", "STAN_FLAGS=_native_nochecks"]
        make = ["make", "-s", "-C", os.environ["CMDSTAN"], "PRECOMPILED_HEADERS=true", *fast]
        flags = {"CXXFLAGS": "-march=native", "CPPFLAGS": "-DNDEBUG"}
        subprocess.run([*make, program], env=os.environ | flags, stdout=sys.stderr, check=True)
    files = [peers.HERE / f"chain_{chain}.csv" for chain in range(1, 5)]

    def gather() -> Any:
        import pandas

        chains = [pandas.read_csv(file, comment="#") for file in files]
        columns = {
            "{}[{}]".format(*key.split(".")) if "." in key else key: peers.np.stack(
                [chain[key] for chain in chains]
            )
            for key in chains[0]
        }
        return columns, columns["n_leapfrog__"].sum(), columns["divergent__"].sum()

    def sample(seed: int) -> Any:
        method = f"sample num_chains=4 algorithm=hmc metric={'dense_e' if dense else 'diag_e'}"
        output = ["output", f"file={peers.HERE / 'chain.csv'}", "refresh=0"]
        command = [program, *method.split(), "data", f"file={data}", "random", f"seed={seed}"]
        # A timer outlives exec but not fork, so the child is handed what is left of ours.
        left, _ = signal.getitimer(signal.ITIMER_PROF)
        timed = functools.partial(signal.setitimer, signal.ITIMER_PROF, left)
        child = subprocess.run(command + output, preexec_fn=timed, capture_output=True, check=False)
        if child.returncode == -signal.SIGPROF:
            signal.raise_signal(signal.SIGPROF)
        child.check_returncode()
        return gather

    return sample


# The likeliest winners come first, since the best so far sets the time that the rest may take.
PEERS = {
    "numpyro-dense": (numpyro, True),
    "nutpie-lowrank": (nutpie, True),
    "nutpie": (nutpie, False),
    "numpyro": (numpyro, False),
    "stanli-dense": (stanli, True),
    "stanli": (stanli, False),
    "cmdstan-dense": (cmdstan, True),
    "cmdstan": (cmdstan, False),
}


def main(reference: str, work: str, peer: str, name: str, seeds: str, seconds: str) -> None:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    spec = importlib.util.spec_from_file_location("reference", Path(reference) / "peers.py")
    assert spec and spec.loader
    peers: Any = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(peers)
    peers.HERE, runs = Path(work), []
    with contextlib.redirect_stdout(sys.stderr):
        compile_for, full_metric = PEERS[peer]
        sample = compile_for(peers, name, full_metric)
        for seed in range(1, int(seeds) + 1):
            signal.setitimer(signal.ITIMER_PROF, float(seconds))
            start = peers.cpu()
            gather = sample(seed)
            spent = peers.cpu() - start
            signal.setitimer(signal.ITIMER_PROF, 0)
            draws, gradients, divergences = gather()
            runs.append(peers.score(name, draws, spent, gradients, divergences))
    print(json.dumps(peers.row(peer, name, runs)))


if __name__ == "__main__":
    main(*sys.argv[1:])
