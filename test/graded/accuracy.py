"""On graded problems, each value, rank and solution is within 30 times the host's error.

usage: accuracy.py SIZES COUNT DTYPES [ROUTINE]..., as in 12,7,6 20 fdFD gesdd
The order is the product of the three sizes. Each routine gets COUNT of the 75 gradings.
"""

import collections
import sys
import zlib

import numpy as np
from modes import CPU, GPU, MOST_RATIO, NAMES, run
from problems import GRADINGS, Generator
from scipy import linalg

# One error can be small by chance, so the host's is the largest among this many values on either side.
NEIGHBOURS = 8


def relative_errors(found, right):
    return abs(found / right - 1).astype(float)


def errors_in_any_order(found, right):
    return (abs(found[:, None] - right).min(axis=0) / abs(right)).astype(float)


# Each of these returns the call under test, and a function from its result to arrays of errors.


def hermitian(driver, has_vectors=True, lower=True, kind=1):
    def prepare(generator, dtype):
        problem = generator.pencil(kind > 1) if driver.startswith("gv") else generator.hermitian()
        matrices = [each.astype(dtype) for each in (problem.a, problem.b) if each is not None]
        return (
            lambda: linalg.eigh(*matrices, driver=driver, eigvals_only=not has_vectors, lower=lower, type=kind),
            lambda result: [relative_errors(result[0] if has_vectors else result, problem.values)],
        )

    return prepare


def geev(generator, dtype):
    problem = generator.general()
    return lambda: linalg.eigvals(problem.a.astype(dtype)), lambda w: [errors_in_any_order(w, problem.values)]


def gees(generator, dtype):
    problem = generator.general()
    a = problem.a.astype(dtype)

    def measure(result):
        values = result[2] if np.iscomplexobj(a) else result[2] + 1j * result[3]
        return [errors_in_any_order(values, problem.values)]

    return lambda: linalg.get_lapack_funcs("gees", [a])(lambda *_: 0, a), measure


def system(generator, dtype, shape):
    """With a solution to which every column contributes alike. A wide one's is measured by its residual in each row."""
    problem = generator.rectangular(*shape)
    a = problem.a.astype(np.result_type(dtype, np.longdouble))
    x = (2 + np.cos(np.arange(a.shape[1]))) / problem.column_scales
    b = a.dot(x).astype(dtype)

    def errors(found):
        is_wide = a.shape[0] < a.shape[1]
        each = abs(a.dot(found) - b) / abs(a).dot(x) if is_wide else abs(found / x - 1)
        return np.array([each.max()], float)

    return a.astype(dtype), b, problem.values, errors


def svd(driver, shape, has_vectors=True, of_adjoint=False):
    def prepare(generator, dtype):
        a, b, values, errors = system(generator, dtype, shape)

        def measure(result):
            if not has_vectors:
                return [relative_errors(result, values)]
            u, s, vt = [each.conj().T for each in result[::-1]] if of_adjoint else result
            return [relative_errors(s, values), errors(vt.conj().T @ (u.conj().T @ b / s))]

        matrix = a.conj().T if of_adjoint else a
        return lambda: linalg.svd(matrix, full_matrices=False, compute_uv=has_vectors, lapack_driver=driver), measure

    return prepare


def least_squares(driver, shape):
    def prepare(generator, dtype):
        a, b, values, errors = system(generator, dtype, shape)
        cut = max(a.shape) * np.finfo(dtype).eps

        def measure(result):
            x, _, rank, s = result
            of_rank = np.array([abs(rank - (values > cut * values[0]).sum())], float)
            return [errors(x), of_rank] + ([] if s is None else [relative_errors(s, values)])

        return lambda: linalg.lstsq(a, b, cond=cut, lapack_driver=driver), measure

    return prepare


def gels(shape):
    def prepare(generator, dtype):
        a, b, _, errors = system(generator, dtype, shape)
        room = np.resize(b, max(a.shape))
        solve = linalg.get_lapack_funcs("gels", [a])
        return lambda: solve(a, room, lwork=64 * max(a.shape)), lambda result: [errors(result[1][: a.shape[1]])]

    return prepare


def geqp3(shape):
    def prepare(generator, dtype):
        a, b, _, errors = system(generator, dtype, shape)
        factorise, form_q = linalg.get_lapack_funcs(["geqp3", "orgqr"], [a])

        def measure(result):
            factors, pivots, tau, *_ = result
            if not factors.diagonal().all():
                return [np.array([np.inf])]
            x = linalg.solve_triangular(factors[: len(tau)], form_q(factors, tau)[0].conj().T @ b, check_finite=False)
            return [errors(x[np.argsort(pivots)])]

        return lambda: factorise(a, lwork=64 * len(a)), measure

    return prepare


SQUARE, TALL, WIDE = (1, 1), (2, 1), (1, 2)
# With the widest span up to which each must stay on the GPU.
ROUTINES = {
    "syevd": (hermitian("evd"), 1e30),
    "syevd_values": (hermitian("evd", has_vectors=False, lower=False), 1e30),
    "syev": (hermitian("ev"), 1e30),
    "syevr": (hermitian("evr", lower=False), 1e30),
    "syevx": (hermitian("evx", has_vectors=False), 1e30),
    "sygvd": (hermitian("gvd"), 1e6),
    "sygv": (hermitian("gv", has_vectors=False, lower=False), 1e6),
    "sygvx": (hermitian("gvx", has_vectors=False), 1e6),
    "sygvd_type_2": (hermitian("gvd", lower=False, kind=2), 1e6),
    "sygv_type_3": (hermitian("gv", kind=3), 1e6),
    "geev": (geev, 0),
    "gees": (gees, 0),
    "gesdd": (svd("gesdd", SQUARE), 1e12),
    "gesdd_values": (svd("gesdd", SQUARE, has_vectors=False), 1e12),
    "gesdd_tall": (svd("gesdd", TALL), 1e12),
    "gesvd_wide": (svd("gesvd", TALL, of_adjoint=True), 1e12),
    "gelsd": (least_squares("gelsd", TALL), 1e3),
    "gelss_wide": (least_squares("gelss", WIDE), 1e3),
    "gelsy": (least_squares("gelsy", TALL), 1e3),
    "gels": (gels(TALL), 0),
    "gels_wide": (gels(WIDE), 0),
    "geqp3": (geqp3(TALL), 0),
}


def ratio(ours, hosts, dtype):
    """A result that the host gets wholly wrong sets no limit."""
    padded = np.pad(np.where(hosts < 1, hosts, np.inf), NEIGHBOURS, mode="edge")
    nearby = np.lib.stride_tricks.sliding_window_view(padded, 2 * NEIGHBOURS + 1).max(axis=1)
    return np.where(
        np.isinf(nearby), 0, np.nan_to_num(ours, nan=np.inf) / np.maximum(nearby, np.finfo(dtype).eps)
    ).max()


def failures_of(name, sizes, count, dtype):
    prepare, widest_span = ROUTINES[name]
    seen, worst = collections.Counter(), 0.0
    for choice in np.random.default_rng(zlib.crc32((name + dtype).encode())).permutation(len(GRADINGS))[:count]:
        grading = GRADINGS[choice]
        compute, measure = prepare(Generator(sizes, dtype in "FD", grading), dtype)
        on_host = run(CPU, compute).result
        if on_host is None:
            continue
        hosts = measure(on_host)
        for mode, label in NAMES.items():
            ours = run(mode, compute)
            own = (
                np.inf if ours.result is None else max(ratio(*each, dtype) for each in zip(measure(ours.result), hosts))
            )
            seen.update({label: ours.on_gpu, "rejected": ours.rejected})
            worst = max(worst, own)
            if own > MOST_RATIO:
                yield f"{name} {dtype}, {label}, {grading}: {own:.3g} times the host's error"
            if mode == GPU and not ours.on_gpu and grading.span <= widest_span:
                yield f"{name} {dtype}, {grading}: left the GPU"
    print(
        f"{name:13} {dtype} worst {worst:8.3g}, on the GPU:", *(f"{what} {n}" for what, n in seen.items()), flush=True
    )


def main(sizes, count, dtypes, *names):
    sizes = tuple(map(int, sizes.split(",")))
    found = [
        each for dtype in dtypes for name in names or ROUTINES for each in failures_of(name, sizes, int(count), dtype)
    ]
    sys.exit("\n".join(found) or None)


with np.errstate(all="ignore"):
    main(*sys.argv[1:])
