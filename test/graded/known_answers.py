"""Problems from physics and regression in which small numbers matter, with their right answers.

usage: known_answers.py ORDER
"""

import sys

import numpy as np
from modes import CPU, MOST_RATIO, NAMES, run
from scipy import linalg

n = int(sys.argv[1])


def normal(rows, cols, dtype):
    parts = np.random.default_rng(0).standard_normal((2, rows, cols))
    return (parts[0] + 1j * parts[1] if dtype in "FD" else parts[0]).astype(dtype)


def in_precision(dtype, single, double):
    return single if dtype in "fF" else double


# Each yields calls, with a function that finds the error of the result.


def bound_states_beside_a_steep_wall(dtype):
    r = np.linspace(in_precision(dtype, 0.4, 0.08), 6, n)
    step = r[1] - r[0]
    d, e = (2 / step**2 + 400 * (r**-12 - r**-6)).astype(dtype.lower()), np.full(n - 1, -1 / step**2, dtype.lower())
    right = linalg.eigh_tridiagonal(d.astype("d"), e.astype("d"), True, "i", (0, 2), lapack_driver="stebz", tol=1e-14)
    a = (np.diag(d) + np.diag(e, 1) + np.diag(e, -1)).astype(dtype)
    for driver in ("ev", "evr"):
        yield lambda driver=driver: linalg.eigh(a, driver=driver)[0], lambda w: abs(w[:3] / right - 1).max()


def singular_values_of_scaled_columns(dtype):
    values = np.logspace(0, -14, n)
    a = (linalg.qr(normal(n, n, "d" if dtype in "fd" else "D"))[0] * values).astype(dtype)
    yield lambda: linalg.svdvals(a), lambda s: abs(s / values - 1).max()


def pseudoinverse_of_columns_in_other_units(dtype):
    z, units = normal(3 * n, n, dtype), np.logspace(in_precision(dtype, 4, 13), 0, n)
    a = (z * units).astype(dtype)
    yield lambda: linalg.pinv(a, rtol=0), lambda inverse: abs(inverse @ z.sum(1) * units - 1).max()


def with_heavy_rows(dtype):
    a = normal(3 * n, n, dtype)
    a[:5] *= in_precision(dtype, 1e9, 1e20)
    return a


def pivoted_qr_with_heavy_rows(dtype):
    a = with_heavy_rows(dtype)

    def error(result):
        q, r, _ = result
        return abs(linalg.solve_triangular(r, q.conj().T @ a.sum(1)) - 1).max() if r.diagonal().all() else np.inf

    yield lambda: linalg.qr(a, mode="economic", pivoting=True), error


def least_squares_with_heavy_rows(dtype):
    a = with_heavy_rows(dtype)
    yield (
        lambda: linalg.lstsq(a, a.sum(1), cond=1e-30, lapack_driver="gelsy"),
        lambda result: abs(result[0] - 1).max() + (n - result[2]),
    )


def zeros_from_lines_of_zeros(dtype):
    """Only exactly as many zeros will do: np.linalg.cond divides by the last value."""
    for scales in (1, np.logspace(0, -6, n, dtype=dtype.lower())):
        a = normal(n, n, dtype) * scales
        a[-2:] = 0
        for matrix in (a, a.T, np.hstack([a, a])):
            yield (
                lambda matrix=matrix: linalg.svdvals(matrix),
                lambda s: 0 if (s[-2:] == 0).all() and s[:-2].all() else np.inf,
            )
        covariance = a @ a.conj().T + np.diag(abs(a).max(axis=1))
        yield lambda covariance=covariance: linalg.eigvalsh(covariance), lambda w: 0 if (w == 0).sum() == 2 else np.inf


def least_singular_value_of_a_bidiagonal(dtype):
    """Its lines are alike. The product of its values is its determinant, which is 1."""
    a = (np.eye(n) + 2 ** (in_precision(dtype, 30, 60) / n) * np.eye(n, k=1)).astype(dtype)
    yield lambda: linalg.svdvals(a), lambda s: abs(np.log(s.astype("d")).sum())


# With whether the GPU must be what answers.
CASES = {
    bound_states_beside_a_steep_wall: True,
    singular_values_of_scaled_columns: True,
    pseudoinverse_of_columns_in_other_units: True,
    pivoted_qr_with_heavy_rows: True,
    least_squares_with_heavy_rows: False,
    zeros_from_lines_of_zeros: True,
    least_singular_value_of_a_bidiagonal: False,
}


def failures_of(case, dtype):
    for compute, error in case(dtype):
        hosts = error(run(CPU, compute).result)
        # Whatever the host makes of it, most digits must be right.
        allowed = min(MOST_RATIO * max(hosts, np.finfo(dtype).eps), np.finfo(dtype).eps ** 0.5 * max(1, n / 100))
        report = f"{case.__name__:40} {dtype} host {hosts:.1e}"
        for mode, label in NAMES.items():
            ours = run(mode, compute)
            report += f", {label} {error(ours.result):.1e} on the {'GPU' if ours.on_gpu else 'host'}"
            if not error(ours.result) <= (allowed if ours.on_gpu else hosts * MOST_RATIO):
                yield report
            if label == "forced" and CASES[case] and not ours.on_gpu:
                yield report
        print(report, flush=True)


with np.errstate(all="ignore"):
    sys.exit("\n".join([each for dtype in "fdFD" for case in CASES for each in failures_of(case, dtype)]) or None)
