"""Has NumPy, ArviZ, CmdStanPy and GetDist read what priori writes, and the reverse.

pip install numpy arviz cmdstanpy getdist
python tests/peers.py target/release/priori
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import arviz
import cmdstanpy
import getdist
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

SCRIPT = r"""
let md = model(|m| {
    let a = m.param("a", uniform(0, 5), #{ label: "$\\alpha\\!$" });
    let v = m.param("v", normal([0, 3], 1));
    m.param("phase", uniform(0, 2 * PI), #{ periodic: true });
    m.param("gps.time", normal(1126259462.4, 1e-3));
    m.derive("grid", outer(v, vec([1, 2, 3])) * 1e-21);
    m.observe("y", normal(a + v[0], 1), [1.2, 0.7, 1.9]);
});
let fits = #{ chains: md.sample(#{ chains: 3, draws: 200 }), nested: md.sample(#{ live: 100 }) };
let said = #{};
for name in fits.keys() {
    let fit = fits[name];
    for format in ["npz", "csv", "json"] {
        fit.save(`${name}.${format}`);
    }
    fit.save_stan(`${name}-stan/run`);
    fit.save_getdist(name);
    let means = #{};
    for variable in ["a", "v", "phase", "gps.time", "grid"] {
        means[variable] = fit[variable].mean();
    }
    said[name] = #{ means: means, weights: fit.weights, loglike: fit.loglike().unweighted() };
}
table(#{ name: ["θ", "=1+1"], x: [1e-21, NAN] }).save("table.npz");
said.density = density(fits.chains.a).values;
density(fits.chains.a).save("density.npz");
said.fisher = fisher_matrix([[2, 1], [1, 3]], ["a", "b"]).matrix;
fisher_matrix([[2, 1], [1, 3]], ["a", "b"]).save("fisher.npz");
to_json(said)
"""
SHAPES = {"a": (), "v": (2,), "phase": (), "gps.time": (), "grid": (2, 3)}


def priori(code: str) -> Any:
    command = [BINARY, "--seed", "1", "--quiet", "-e", code]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def same(found: Any, expected: Any) -> None:
    assert np.shape(found) == np.shape(expected)
    assert_allclose(found, expected, rtol=1e-12)


def check_numpy(name: str, said: Any) -> None:
    archive, count = np.load(f"{name}.npz"), len(said["weights"])
    header = json.loads(archive.zip.comment)
    assert (header["kind"], header["format"], header["provenance"]["seed"]) == ("draws", 1, 1)
    layout = (3, 200) if name == "chains" else (1, count)
    weights = archive.get("weights__", np.full(count, 1 / count))
    assert_array_equal(weights, said["weights"])
    assert_array_equal(archive["loglike__"].ravel(), said["loglike"])
    for variable, shape in SHAPES.items():
        assert archive[variable].shape == layout + shape
        draws = archive[variable].reshape(count, *shape)
        same(np.average(draws, axis=0, weights=weights), said["means"][variable])
    rows = np.loadtxt(f"{name}.csv", delimiter=",", skiprows=1)
    assert_array_equal(rows[:, -6:], archive["grid"].reshape(count, 6))
    assert_array_equal(rows.T, list(json.loads(Path(f"{name}.json").read_text()).values()))


def check_arviz(means: Any) -> None:
    arrays, files = dict(np.load("chains.npz")), sorted(map(str, Path("chains-stan").glob("*.csv")))
    stan = cmdstanpy.from_output_files("chains-stan")
    assert_array_equal(stan.stan_variable("grid"), arrays["grid"].reshape(600, 2, 3))
    if hasattr(arviz, "from_cmdstan"):
        imports = [arviz.from_dict(posterior=arrays), arviz.from_cmdstan(posterior=files)]
    else:
        imports = [arviz.from_dict({"posterior": arrays}), arviz.from_cmdstanpy(stan)]
    for data, dot in zip(imports, "._", strict=True):
        for variable, shape in SHAPES.items():
            draws = data.posterior[variable.replace(".", dot)]
            assert draws.shape == (3, 200, *shape)
            same(draws.mean(("chain", "draw")).values, means[variable])


def check_resampling(means: Any) -> None:
    draws = cmdstanpy.from_output_files("nested-stan").stan_variable("a")
    assert abs(draws.mean() - means["a"]) < 4 * draws.std() / len(draws) ** 0.5


def check_getdist(name: str, said: Any) -> None:
    samples = getdist.loadMCSamples(f"./{name}", no_cache=True, settings={"min_weight_ratio": -1})
    same(samples.weights / samples.weights.sum(), said["weights"])
    same(samples.getMeans(), np.hstack([np.ravel(said["means"][each]) for each in SHAPES]))
    archive = np.load(f"{name}.npz")
    same(-samples.loglikes, (archive["loglike__"] + archive["logprior__"]).ravel())
    assert samples.sampler == {"chains": "mcmc", "nested": "nested"}[name]
    assert samples.paramNames.parWithName("a").label == r"\alpha"
    assert samples.paramNames.parWithName("grid[1][2]").isDerived
    assert (samples.ranges.getLower("a"), samples.ranges.getUpper("a")) == (0, 5)
    assert samples.ranges.periodic == {"phase"}

    samples.saveAsText(f"{name}-again")
    found = priori(f'to_json(read_getdist("{name}-again").v.mean())')
    assert_allclose(found, said["means"]["v"], atol=1e-6)


def main() -> None:
    for name in ["chains", "nested"]:
        Path(f"{name}-stan").mkdir()
    said = priori(SCRIPT)
    for name in ["chains", "nested"]:
        check_numpy(name, said[name])
        check_getdist(name, said[name])
    check_arviz(said["chains"]["means"])
    check_resampling(said["nested"]["means"])
    assert_array_equal(np.load("table.npz")["name"], ["θ", "=1+1"])
    assert_array_equal(np.load("table.npz")["x"], [1e-21, np.nan])
    assert_array_equal(np.load("density.npz")["values"], said["density"])
    assert_array_equal(np.load("fisher.npz")["matrix"], said["fisher"])
    peers = ", ".join(f"{p.__name__} {p.__version__}" for p in [np, arviz, cmdstanpy, getdist])
    print(f"The same means, weights and shapes in {peers}.")


if __name__ == "__main__":
    BINARY = str(Path(sys.argv[1]).resolve())
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main()
