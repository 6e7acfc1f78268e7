"""Every LAPACK routine, forced onto the GPU, on the structured matrices that random ones say nothing about.

Errors are LAPACK's test ratios. Each must be within its threshold, or 10 times the host's.
usage: structured_matrices.py ORDER DTYPES [ROUTINE]..., as in 600 fdFD svd
"""

import collections
import ctypes
import sys

import numpy as np
from scipy.linalg import block_diag, eig, get_lapack_funcs, ldl, lstsq, schur

THRESHOLD = 30
CPU, GPU = 1, 2
GPU_CALLS, REJECTED_RESULTS = 0, 8
gpublas = ctypes.CDLL(None)
gpublas.gpublas_counter.restype = ctypes.c_uint64
random = np.random.default_rng(17)


def noise(m, n, dtype):
    values = random.standard_normal((m, n))
    return values + 1j * random.standard_normal((m, n)) if np.dtype(dtype).kind == "c" else values


def structures(m, n, dtype):
    """Names and matrices in double precision, of about size 1."""
    limits = np.finfo(dtype)
    tiny, k = float(limits.tiny), min(m, n)
    grades = np.logspace(0, np.log10(tiny) / 3, max(m, n))

    def diagonal(values):
        return np.eye(m, n) * np.resize(values, n)

    def low_rank(rank):
        return noise(m, rank, dtype) @ noise(rank, n, dtype) / rank

    sparse_factor = noise(max(m, n), 7, dtype) * (random.random((max(m, n), 1)) < 0.25)
    yield "random", noise(m, n, dtype)
    yield "zero", np.zeros((m, n))
    yield "ones", np.ones((m, n))
    yield "tenths", np.full((m, n), 0.1)
    yield "low rank", low_rank(5)
    yield "low rank with zero rows", sparse_factor[:m] @ sparse_factor[:n].conj().T
    yield "repeated rows", noise(m // 3 + 1, n, dtype)[np.arange(m) // 3]
    yield "equal columns", noise(m, 2, dtype)[:, np.arange(n) * 2 // n]
    yield "blocks of ones", np.equal.outer(np.arange(m) * 6 // m, np.arange(n) * 6 // n) * 1.0
    yield "random blocks", block_diag(noise(m // 2, n // 2, dtype), 1e-5 * noise(m - m // 2, n - n // 2, dtype))
    yield "graded rows", grades[:m, None] * noise(m, n, dtype)
    yield "graded columns", noise(m, n, dtype) * grades[:n]
    yield "graded rank one", np.outer(grades[:m], grades[:n])
    yield "clustered", diagonal(1.0) + limits.eps * low_rank(k)
    yield "Hilbert", 1 / np.add.outer(np.arange(m), np.arange(n) + 1.0)
    yield "second differences", 2 * np.eye(m, n) - np.eye(m, n, 1) - np.eye(m, n, -1)
    for size in (np.sqrt(tiny) / 1e3, np.sqrt(tiny), limits.eps**1.4):
        yield f"diagonal plus {size:.0e}", diagonal(np.linspace(1, 2, n)) + size * noise(m, n, dtype)
        yield f"four values plus {size:.0e}", diagonal([1.0, 2, 3, 4]) + size * noise(m, n, dtype)


def scaled_structures(m, n, dtype):
    """With a power of two to multiply each by."""
    limits = np.finfo(dtype)
    extremes = [2.0 ** (limits.maxexp - 24), 2.0 ** (limits.minexp + 30)]
    edges = [2.0 ** (sign * (limits.maxexp // 2 - limits.nmant - 14)) for sign in (1, -1)]
    for name, matrix in structures(m, n, dtype):
        yield name, matrix, 1.0
        for scale in extremes + edges if name in ("random", "blocks of ones", "low rank with zero rows") else []:
            yield f"{name} times {scale:.0e}", matrix, scale


def wide(x, scale=1.0):
    return x.astype(np.result_type(x, np.float64)) / scale


def norm(x):
    return np.abs(x).sum(axis=0).max()


def ratio(error, size, n, dtype):
    return 0.0 if norm(error) == 0 else norm(error) / (size * n * np.finfo(dtype).epsneg)


def solution_ratio(a, x, b, dtype):
    return ratio(a @ wide(x) - b, norm(a) * norm(wide(x)), 1, dtype)


# Each takes a matrix that has been scaled, and returns a function that finds the ratio.


def lu(a, scale):
    factors, pivots, _ = get_lapack_funcs("getrf", [a])(a)

    def measure():
        k = min(a.shape)
        product = (np.tril(wide(factors)[:, :k], -1) + np.eye(len(a), k)) @ np.triu(wide(factors, scale)[:k])
        order = np.arange(len(a))
        for row, other in enumerate(pivots):
            order[[row, other]] = order[[other, row]]
        return ratio(product - wide(a, scale)[order], norm(wide(a, scale)), k, a.dtype)

    return measure


def sides_for(a):
    return np.einsum("ij,jk", wide(a), np.linspace([0, 1], [1, 1], len(a)) / len(a)).astype(a.dtype)


def lu_solve(a, scale):
    b = sides_for(a)
    _, _, x, info = get_lapack_funcs("gesv", [a])(a, b)
    return lambda: 0.0 if info > 0 else solution_ratio(wide(a, scale), x, wide(b, scale), a.dtype)


def cholesky(a, scale):
    b = sides_for(a)
    upper, x, info = get_lapack_funcs("posv", [a])(a, b)

    def measure():
        u, original = np.triu(wide(upper, np.sqrt(scale))), wide(a, scale)
        of_factor = ratio(u.conj().T @ u - original, norm(original), len(a), a.dtype)
        return max(of_factor, solution_ratio(original, x, wide(b, scale), a.dtype))

    return (lambda: 0.0) if info > 0 else measure


def qr(a, scale):
    geqrf, orgqr = get_lapack_funcs(["geqrf", "orgqr"], [a])
    k = min(a.shape)
    factors, tau, _, _ = geqrf(a, lwork=64 * a.shape[1])
    q = wide(orgqr(factors[:, :k], tau, lwork=64 * k)[0])

    def measure():
        original = wide(a, scale)
        residual = ratio(q @ np.triu(wide(factors[:k], scale)) - original, norm(original), len(a), a.dtype)
        return max(residual, ratio(q.conj().T @ q - np.eye(k), 1, len(a), a.dtype))

    return measure


def pivoted_qr(a, scale):
    geqp3, orgqr = get_lapack_funcs(["geqp3", "orgqr"], [a])
    k = min(a.shape)
    factors, order, tau, _, _ = geqp3(a)

    def measure():
        original, r = wide(a, scale), np.triu(wide(factors[:k], scale))
        q = wide(orgqr(factors[:, :k], tau, lwork=64 * k)[0])
        residual = ratio(q @ r - original[:, order - 1], norm(original), len(a), a.dtype)
        # No column may be longer than the one that was taken, but for the digits that LAPACK loses too.
        longest = np.sqrt(np.cumsum(np.abs(r[::-1]) ** 2, axis=0)[::-1]).max(axis=1)
        excess = np.maximum(longest - np.abs(r.diagonal()) * (1 + np.sqrt(np.finfo(a.dtype).eps) * 30), 0)
        return max(residual, ratio(excess[None], norm(original), len(a), a.dtype))

    return measure


def indefinite(a, scale):
    """Also of a complex symmetric matrix."""
    is_hermitian = np.array_equal(a, a.conj().T)
    lower, blocks, _ = ldl(a, lower=is_hermitian, hermitian=is_hermitian, check_finite=False)
    b = sides_for(a)
    _, _, x, info = get_lapack_funcs("hesv" if is_hermitian and a.dtype.kind == "c" else "sysv", [a])(a, b)

    def measure():
        original, factor = wide(a, scale), wide(lower)
        product = factor @ wide(blocks, scale) @ (factor.conj() if is_hermitian else factor).T
        of_solution = 0.0 if info > 0 else solution_ratio(original, x, wide(b, scale), a.dtype)
        return max(ratio(product - original, norm(original), len(a), a.dtype), of_solution)

    return measure


def eigensolver(a):
    return get_lapack_funcs("heevd" if a.dtype.kind == "c" else "syevd", [a])


def eigenvectors(a, scale):
    w, z, info = eigensolver(a)(a)

    def measure():
        original, vectors, n = wide(a, scale), wide(z), len(a)
        residual = ratio(original @ vectors - vectors * wide(w, scale), norm(original), n, a.dtype)
        return max(residual, ratio(vectors.conj().T @ vectors - np.eye(n), 1, n, a.dtype))

    return measure if info == 0 and (np.diff(w) >= 0).all() else lambda: np.inf


def eigenvalues(a, scale):
    w, _, info = eigensolver(a)(a, compute_v=0, lower=1)

    def measure():
        exact = np.linalg.eigvalsh(wide(a, scale))
        return ratio((wide(w, scale) - exact)[None], np.abs(exact).max(), 2, a.dtype)  # in ulps

    return measure if info == 0 and (np.diff(w) >= 0).all() else lambda: np.inf


def pencil(a, scale):
    n = len(a)
    b = (np.eye(n) + 0.9 ** np.abs(np.subtract.outer(np.arange(n), np.arange(n)))).astype(a.dtype)
    w, z, info = get_lapack_funcs("hegvd" if a.dtype.kind == "c" else "sygvd", [a])(a, b)

    def measure():
        original, vectors = wide(a, scale), wide(z)
        error = original @ vectors - wide(b) @ vectors * wide(w, scale)
        return ratio(error, norm(original) * norm(vectors), n, a.dtype)

    return measure if info == 0 and (np.diff(w) >= 0).all() else lambda: np.inf


def svd(a, scale):
    u, s, vt, info = get_lapack_funcs("gesdd", [a])(a, full_matrices=0)

    def measure():
        original, left, right, n = wide(a, scale), wide(u), wide(vt).conj().T, max(a.shape)
        residual = ratio(left * wide(s, scale) @ right.conj().T - original, norm(original), n, a.dtype)
        return max(residual, *(ratio(q.conj().T @ q - np.eye(len(s)), 1, n, a.dtype) for q in (left, right)))

    return measure if info == 0 and (np.diff(s) <= 0).all() and s[-1] >= 0 else lambda: np.inf


def least_squares(a, scale):
    b = (np.cos(np.arange(len(a)))[:, None] * scale).astype(a.dtype)
    x = wide(lstsq(a, b, cond=max(a.shape) * np.finfo(a.dtype).eps, check_finite=False)[0])

    def measure():
        original, side = wide(a, scale), wide(b, scale)
        size = norm(original.T) * (norm(original) * norm(x) + norm(side))
        return ratio(original.conj().T @ (original @ x - side), size, max(a.shape), a.dtype)

    return measure


def inverse(a, scale):
    getrf, getri = get_lapack_funcs(["getrf", "getri"], [a])
    x, info = getri(*getrf(a)[:2])

    def measure():
        original, result = wide(a, scale), wide(x) * scale
        return ratio(result @ original - np.eye(len(a)), norm(original) * norm(result), len(a), a.dtype)

    return (lambda: 0.0) if info > 0 else measure


def general_eigenvectors(a, scale):
    w, z = eig(a, check_finite=False)

    def measure():
        original, vectors = wide(a, scale), wide(z)
        residual = ratio(original @ vectors - vectors * wide(w, scale), norm(original) * norm(vectors), 10, a.dtype)
        return max(residual, ratio(np.linalg.norm(vectors, axis=0)[None] - 1, 1, 1, a.dtype))

    return measure


def schur_form(a, scale):
    t, z = schur(a, check_finite=False)

    def measure():
        original, q, n = wide(a, scale), wide(z), len(a)
        residual = ratio(q @ wide(t, scale) @ q.conj().T - original, norm(original), n, a.dtype)
        return max(residual, ratio(q.conj().T @ q - np.eye(n), 1, n, a.dtype))

    return measure


def norms(a, scale):
    found = [get_lapack_funcs("lange", [a])(letter, a) for letter in "M1IF"]

    def measure():
        moduli = np.abs(wide(a, scale))
        exact = [moduli.max(), norm(moduli), norm(moduli.T), np.linalg.norm(moduli)]
        return max(ratio(np.array([[x / scale - y]]), y, 1, a.dtype) for x, y in zip(found, exact))

    return measure


def symmetric(a):
    return (a + a.T) / 2


def hermitian(a):
    return (a + a.conj().T) / 2


def definite(a):
    return hermitian(a @ a.conj().T / len(a) + 1e-3 * np.diag(np.abs(a).max(axis=1) ** 2))


def ratio_in(mode, routine, a, scale):
    gpublas.gpublas_set_mode(mode)
    measure = routine(a, scale)
    gpublas.gpublas_set_mode(CPU)
    return measure()


def run(routine, prepare, m, n, dtype):
    """Returns the failures."""
    seen = collections.Counter()
    worst, failures = 0.0, []
    for name, matrix, scale in scaled_structures(m, n, dtype):
        # LAPACK's balancing is unstable on this one, so that even the host's own error is a matter of chance.
        if routine is general_eigenvectors and name == "graded rows":
            continue
        a = np.asfortranarray((prepare(matrix) * scale).astype(dtype))
        before = [gpublas.gpublas_counter(each) for each in (GPU_CALLS, REJECTED_RESULTS)]
        ours = ratio_in(GPU, routine, a, scale)
        on_gpu, rejected = (
            gpublas.gpublas_counter(each) > old for each, old in zip((GPU_CALLS, REJECTED_RESULTS), before)
        )
        seen.update(cases=1, on_gpu=on_gpu, rejected=rejected)
        worst = max(worst, ours)
        if not ours <= THRESHOLD:
            hosts = ratio_in(CPU, routine, a, scale)
            if not (ours <= 10 * hosts or np.isnan(hosts)):
                failures.append(f"{name}: {ours:.3g}, and the host {hosts:.3g}")
        if name == "random" and (rejected or not on_gpu):
            failures.append("a random matrix did not pass on the GPU")
    title = f"{routine.__name__} {np.dtype(dtype).name} {m} x {n}"
    print(f"{title:38} worst {worst:8.3g}", *(f"{what} {count}" for what, count in seen.items()), flush=True)
    return [f"{title}, {failure}" for failure in failures]


def cases(n):
    """Routines, what they make of a structure first, and their shapes."""
    square, oblong = [(n, n)], [(4 * n, n // 4), (n // 4, 2 * n)]
    return [
        (lu, np.asarray, square + oblong),
        (lu_solve, np.asarray, square),
        (inverse, np.asarray, square),
        (cholesky, definite, square),
        (qr, np.asarray, [(n, n), (30 * n, n // 16 + 2), (n // 4, 2 * n)]),
        (pivoted_qr, np.asarray, square + oblong),
        (indefinite, hermitian, square),
        (indefinite, symmetric, [(n // 2, n // 2)]),
        (norms, np.asarray, oblong[:1]),
        (eigenvectors, hermitian, square),
        (eigenvalues, hermitian, square),
        (pencil, hermitian, square),
        (svd, np.asarray, square + oblong),
        (least_squares, np.asarray, oblong),
        (general_eigenvectors, np.asarray, [(n // 2, n // 2)]),
        (schur_form, np.asarray, [(n // 2, n // 2)]),
    ]


def main(order, dtypes, *names):
    gpublas.gpublas_set_mode(CPU)
    failures = []
    for dtype in dtypes:
        for routine, prepare, shapes in cases(int(order)):
            for shape in shapes if routine.__name__ in names or not names else []:
                failures += run(routine, prepare, *shape, dtype)
    sys.exit("\n".join(failures) or None)


with np.errstate(all="ignore"):
    main(*sys.argv[1:])
