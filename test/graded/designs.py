"""Designs of sorted factors are computed once, on the GPU, and about as accurately as on the host.

Their rows repeat, so long sums have equal terms, whose rounding errors add up. usage: designs.py ROWS LEVELS...
"""

import itertools
import sys

import numpy as np
from modes import CPU, GPU, MOST_RATIO, run
from scipy import linalg

rows, *all_levels = map(int, sys.argv[1:])
random = np.random.default_rng(0)


def fit(driver):
    return lambda x, y: linalg.lstsq(x, y, cond=1e-10, lapack_driver=driver)[0]


def misfit(x, y, coefficients):
    return x @ coefficients - y


# Each with the error of its result.
CALLS = {
    "qr": (lambda x, y: linalg.qr(x, mode="economic")[0], lambda x, y, q: q.conj().T @ q - np.eye(x.shape[1])),
    "ormqr": (lambda x, y: linalg.qr_multiply(x, y.T), lambda x, y, result: result[0] @ result[1] - y.T @ x),
    "gels": (lambda x, y: linalg.get_lapack_funcs("gels", [x])(x, y)[1][: x.shape[1]], misfit),
    "gelsd": (fit("gelsd"), misfit),
    "gelsy": (fit("gelsy"), misfit),
}


def failures_of(levels, dtype):
    factor = np.sort(random.integers(levels, size=rows))
    x = np.c_[np.ones(rows), np.eye(levels)[factor][:, 1:]].astype(dtype)
    y = np.c_[np.ones(rows), 100 + factor].astype(dtype)
    for name, (call, error_of) in CALLS.items():
        hosts, ours = (run(mode, lambda call=call: call(x, y)) for mode in (CPU, GPU))
        allowed, error = (np.linalg.norm(error_of(x, y, each.result)) for each in (hosts, ours))
        if ours.rejected or not ours.on_gpu or not error <= MOST_RATIO * allowed:
            yield f"{name} {dtype}, {levels} levels: {error / allowed:.3g} times the host's error; {ours.rejected=}"


sys.exit("\n".join(each for case in itertools.product(all_levels, "dD") for each in failures_of(*case)) or None)
