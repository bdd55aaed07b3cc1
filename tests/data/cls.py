"""Writes cls.json: asymptotic CLs limits from pyhf, observed and then the five expected bands."""

import json
from pathlib import Path

import numpy as np
import pyhf
from scipy import optimize

# Observed counts, backgrounds, their errors, signals, and the correlation of every pair.
CASES = [
    ([169], [113.05], [11.277], [1.0], 0),
    ([715], [760], [50], [1.0], 0),
    ([7], [5.0], [1.2], [1.0], 0),
    ([24], [37], [6], [1.0], 0),
    ([1], [2.5], [1.0], [1.0], 0),
    ([51, 48, 3], [50, 52, 1.5], [3, 7, 0.6], [12, 11, 2], 0),
    ([10300, 4900], [10000, 5000], [100, 75], [100, 20], 1),
]


def build(background: list, error: list, signal: list, correlation: int) -> pyhf.Model:
    if not correlation:
        return pyhf.simplemodels.uncorrelated_background(signal, background, error)
    up, down = np.add(background, error).tolist(), np.subtract(background, error).tolist()
    return pyhf.simplemodels.correlated_background(signal, background, up, down)


def limits(observed: list, background: list, error: list, signal: list, correlation: int) -> list:
    # The strength is kept near 1, where the optimiser is at its best.
    scale = float(np.sum(np.square(signal) / (np.add(background, np.square(error)))) ** -0.5)
    model = build(background, error, [scale * s for s in signal], correlation)
    data, bounds = observed + model.config.auxdata, model.config.suggested_bounds()
    bounds[model.config.poi_index] = (0, 20)

    def excess(strength: float, index: int) -> float:
        seen, bands = pyhf.infer.hypotest(
            strength, data, model, par_bounds=bounds, return_expected_set=True
        )
        return float([seen, *bands][index]) - 0.05

    return [scale * optimize.brentq(excess, 0.3, 12, args=(i,), xtol=1e-6) for i in range(6)]


if __name__ == "__main__":
    pyhf.set_backend("numpy", pyhf.optimize.scipy_optimizer(tolerance=1e-12))
    keys = ["observed", "background", "error", "signal", "correlation", "limits"]
    rows = [json.dumps(dict(zip(keys, [*case, limits(*case)]))) for case in CASES]
    Path(__file__).with_suffix(".json").write_text("[\n" + ",\n".join(rows) + "\n]\n")
