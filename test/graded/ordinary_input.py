"""Matrices that programs commonly bring are computed once, and most of them on the GPU.

usage: ordinary_input.py ORDER DTYPES
"""

import sys

import numpy as np
from modes import GPU, run
from scipy import linalg

n = int(sys.argv[1])
random = np.random.default_rng(3)


def gaussian_kernel(points, widths):
    """Also the overlap of normalised Gaussians, with one width for each."""
    sums = np.add.outer(widths**2, widths**2)
    distances = ((points[:, None] - points) ** 2).sum(axis=2)
    return (2 * np.outer(widths, widths) / sums) ** 1.5 * np.exp(-distances / sums)


def fock_and_overlap():
    """Of equal atoms on a line, each with a tight function and ever wider ones. The core levels nearly repeat."""
    shells = np.arange(n) % 4
    overlap = gaussian_kernel(np.outer(np.arange(n) // 4, [1.5, 0, 0]), 0.03 * 3.0**shells)
    levels = np.array([-900, -40, -3, -0.4])[shells]
    return np.add.outer(levels, levels) / 2 * overlap * (1.75 - 0.75 * np.eye(n)), overlap


def data(rank=None):
    return (
        random.standard_normal((3 * n, n))
        if rank is None
        else random.standard_normal((3 * n, rank)) @ random.standard_normal((rank, n))
    )


def covariance(x):
    return np.cov(x, rowvar=False)


def one_hot(levels):
    """With an intercept, so that each factor's columns add up to another."""
    factors = [np.eye(levels)[random.permutation(8 * n) % levels] for _ in range(n // levels)]
    return np.hstack([np.ones((8 * n, 1)), *factors])


def stochastic(a):
    return a / a.sum(axis=1, keepdims=True)


def pagerank():
    popularity = 1 / np.arange(1, n + 1)
    links = np.array([np.bincount(random.choice(n, 6, p=popularity / popularity.sum()), minlength=n) for _ in range(n)])
    return 0.85 * stochastic(links) + 0.15 / n


def convection(order, peclet):
    return 2 * np.eye(order) - (1 + peclet) * np.eye(order, k=-1) - (1 - peclet) * np.eye(order, k=1)


def block_triangular(blocks):
    block = np.arange(n) * blocks // n
    return random.standard_normal((n, n)) * np.less_equal.outer(block, block)


def symmetric_problems():
    units = 10 ** random.uniform(-3, 3, n)
    fock, overlap = fock_and_overlap()
    yield "Fock", fock
    yield "Fock and overlap", fock, overlap
    yield "overlap", overlap
    yield "covariance", covariance(data())
    yield "covariance in other units", covariance(data() * units)
    yield "covariance with constant features", covariance(data() * (np.arange(n) % 5 > 0))
    yield "covariance of few samples in other units", covariance(data()[: n // 3] * units)
    yield "covariance of rank 1", covariance(data(1))
    yield "covariance of rank 5", covariance(data(5))
    yield "kernel", gaussian_kernel(random.standard_normal((n, 3)), np.ones(n))
    yield "kernel with outliers", gaussian_kernel(random.standard_cauchy((n, 2)), np.ones(n))
    star = np.outer(np.arange(n) == 0, random.uniform(1, 2, n))
    yield "Laplacian of a star", np.diag((star + star.T).sum(axis=0)) - star - star.T


def rectangular_problems():
    yield "decaying columns", data() / np.sqrt(1 + np.arange(n))
    yield "other units", data() * 10 ** random.uniform(-1, 1, n)
    yield "weighted rows", data() * random.lognormal(0, 1.5, (3 * n, 1))
    yield "constant features", data() * (np.arange(n) % 5 > 0)
    yield "rank 1", data(1)
    yield "rank 5", data(5)
    yield "one-hot", one_hot(4)
    yield "one-hot with many levels", one_hot(n // 2)
    yield "one-hot and centred", (design := one_hot(n // 4)) - design.mean(axis=0)


def general_problems():
    side = int(n**0.5)
    yield "Markov", stochastic(random.random((n, n)))
    yield "lazy Markov", stochastic(random.random((n, n)) + n * np.eye(n))
    yield "PageRank", pagerank()
    yield (
        "PageRank of even links",
        0.85 * stochastic((random.random((n, n)) < 8 / n) + np.roll(np.eye(n), 1, 0)) + 0.15 / n,
    )
    yield "convection", convection(n, 0.3)
    yield "slow convection", convection(n, 8 / n)
    yield (
        "convection in a plane",
        np.kron(np.eye(side), convection(side, 0.4)) + np.kron(convection(side, 0.2), np.eye(side)),
    )
    yield "two blocks", block_triangular(2)
    yield "many blocks", block_triangular(n // 8)
    yield "lower blocks", block_triangular(n // 8).T
    yield "covariance of rank 5", covariance(data(5))
    yield "covariance of few samples", covariance(data()[: n // 3])
    yield "rank 5", data(5)[:n]


def least_squares(a, **options):
    return linalg.lstsq(a, np.cos(np.arange(len(a)), dtype=a.dtype), **options)


def as_numpy_cuts(a):
    return max(a.shape) * np.finfo(a.dtype).eps


# Each with its problems, and whether they must stay on the GPU.
CALLS = {
    "eigh": (linalg.eigh, symmetric_problems, True),
    "eigvalsh": (linalg.eigvalsh, symmetric_problems, True),
    "svd": (lambda a: linalg.svd(a, full_matrices=False), rectangular_problems, True),
    "NumPy's lstsq": (lambda a: least_squares(a, cond=as_numpy_cuts(a)), rectangular_problems, True),
    "SciPy's lstsq": (least_squares, rectangular_problems, False),
    "gelsy": (lambda a: least_squares(a, cond=as_numpy_cuts(a), lapack_driver="gelsy"), rectangular_problems, False),
    "eig": (linalg.eig, general_problems, False),
    "left eig": (lambda a: linalg.eig(a, left=True), general_problems, False),
    "schur": (linalg.schur, general_problems, False),
}


def failures_of(title, dtype):
    call, problems, must_stay = CALLS[title]
    on_host = []
    for name, *matrices in problems():
        ours = run(GPU, lambda matrices=matrices: call(*(each.astype(dtype) for each in matrices)))
        on_host += [] if ours.on_gpu else [name]
        if ours.result is None or ours.rejected or (must_stay and not ours.on_gpu):
            yield f"{title} {dtype}, {name}: {'rejected' if ours.rejected else 'left the GPU'}"
    print(f"{title:14} {dtype} on the host:", ", ".join(on_host) or "none", flush=True)


if __name__ == "__main__":
    sys.exit(
        "\n".join([each for dtype in sys.argv[2] for title in CALLS for each in failures_of(title, dtype)]) or None
    )
