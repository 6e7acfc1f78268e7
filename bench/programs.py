"""Whole programs that know nothing of gpublas. usage: programs.py NAME SCALE WORKERS

Each prints numbers that depend on all of its work, and not on the signs of vectors or the order of sums. SCALE
multiplies the dimensions, and WORKERS is the size of a pool. A program imports what it needs itself, since that is part
of its time.
"""

import sys
from collections.abc import Callable, Iterable
from typing import Any, SupportsFloat

# NumPy's types would take its import out of the programs.
Array = Any
Results = Iterable[SupportsFloat]
Program = Callable[[], Results]

PROGRAMS: dict[str, tuple[Program, str]] = {}
scale, workers = 1.0, 16


def program(needs: str = "numpy") -> Callable[[Program], Program]:
    def register(function: Program) -> Program:
        PROGRAMS[function.__name__] = function, needs
        return function

    return register


def size(full: int) -> int:
    return max(int(full * scale), 24)


def noise(*shape: int, seed: int = 0) -> Array:
    import numpy as np

    return np.random.default_rng([seed, *shape]).random(shape) - 0.5


def clustered(count: int, dimensions: int, clusters: int) -> tuple[Array, Array]:
    """Points, and the number of each one's cluster."""
    import numpy as np

    labels = np.arange(count) % clusters
    return noise(count, dimensions) + 2 * noise(clusters, dimensions, seed=1)[labels], labels


def squared_distances(points: Array) -> Array:
    lengths = (points * points).sum(axis=1)
    return (lengths[:, None] + lengths - 2 * points @ points.T).clip(0)


@program("scipy")
def gaussian_process() -> Results:
    import numpy as np
    from scipy.linalg import cho_factor, cho_solve

    points = noise(size(7000), 12)
    distances, values = squared_distances(points), np.sin(6 * points).sum(axis=1)
    for width in (0.5, 1, 2):
        kernel = np.exp(distances / -width)
        kernel.flat[:: len(kernel) + 1] += 0.1
        factor = cho_factor(kernel, overwrite_a=True)
        yield values @ cho_solve(factor, values) + 2 * np.log(factor[0].diagonal()).sum()


@program()
def matrix_completion() -> Results:
    import numpy as np

    whole = noise(size(3000), 20) @ noise(20, size(2000))
    is_known = noise(*whole.shape, seed=1) < 0
    guess = whole * is_known
    for _ in range(4):
        left, values, right = np.linalg.svd(guess, full_matrices=False)
        guess = np.where(is_known, whole, left * (values - values[0] / 4).clip(0) @ right)
    yield np.linalg.norm(guess - whole)


@program("scipy")
def self_consistent_field() -> Results:
    import numpy as np
    from scipy.linalg import eigh

    order = size(2500)
    core, basis = noise(order, order), noise(order, order, seed=1)
    core += core.T
    overlap, density = np.eye(order) + basis @ basis.T / order, np.zeros(order)
    for _ in range(4):
        energies, orbitals = eigh(core + np.diag(density), overlap)
        density = (orbitals[:, : order // 4] ** 2).sum(axis=1)
    yield energies[: order // 4].sum()


@program()
def polynomial_fit() -> Results:
    import numpy as np

    points = 2 * noise(size(16000))
    design = np.cos(np.arccos(points)[:, None] * np.arange(size(1500) // 4 * 4)) + noise(len(points), 1, seed=1)
    design += 0.1 * noise(*design.shape)
    yield np.linalg.norm(np.linalg.lstsq(design, np.abs(points), rcond=None)[0])


@program("scipy")
def diffusion_on_a_graph() -> Results:
    import numpy as np
    from scipy.linalg import expm

    weights = 1.0 * (squared_distances(noise(size(4000), 3)) < 0.02)
    yield np.trace(expm((weights - np.diag(weights.sum(axis=1))) / 20))


@program()
def stability_of_a_network() -> Results:
    import numpy as np

    yield np.abs(np.linalg.eigvals(noise(size(2500), size(2500)))).sum()


@program()
def neural_network() -> Results:
    import numpy as np

    inputs, targets = noise(size(4096), size(1024)), noise(size(4096), 10)
    first, second = noise(size(1024), size(2048)) / 10, noise(size(2048), 10) / 10
    for _ in range(40):
        hidden = (inputs @ first).clip(0)
        error = (hidden @ second - targets) / len(inputs)
        first -= 0.01 * inputs.T @ (error @ second.T * (hidden > 0))
        second -= 0.01 * hidden.T @ error
    yield np.linalg.norm(error)


@program()
def kalman_filter() -> Results:
    """Large calls among small ones."""
    import numpy as np

    order = size(1200)
    step, sensors, spread = noise(order, order) / order**0.5, noise(20, order), np.eye(order)
    for _ in range(100):
        spread = step @ spread @ step.T + np.eye(order)
        seen = sensors @ spread
        spread -= seen.T @ np.linalg.solve(seen @ sensors.T + np.eye(20), seen)
    yield np.trace(spread)


@program("scipy")
def lowest_modes() -> Results:
    """Hundreds of products with one matrix."""
    from scipy.sparse.linalg import eigsh

    couplings = noise(size(8000), size(8000))
    couplings += couplings.T
    yield eigsh(couplings, 6, which="SA", v0=noise(len(couplings)))[0].sum()


@program()
def small_calls_only() -> Results:
    import numpy as np

    turn, state = np.linalg.qr(noise(6, 6))[0], noise(6)
    for _ in range(size(500_000)):
        state = turn @ state
    yield state @ state


@program()
def short_script() -> Results:
    import numpy as np

    a = noise(size(1500), size(1500))
    yield np.linalg.slogdet(a @ a.T + np.eye(len(a)))[1]


@program("sklearn")
def principal_components() -> Results:
    from sklearn.decomposition import PCA

    yield from PCA(svd_solver="full").fit(clustered(size(10000), size(2500), 8)[0]).explained_variance_[:8]


@program("sklearn")
def k_means() -> Results:
    from sklearn.cluster import KMeans

    points, _ = clustered(size(150_000), size(300), size(200))
    yield KMeans(size(200), init=points[: size(200)], n_init=1).fit(points).inertia_


@program("sklearn")
def nearest_neighbours() -> Results:
    from sklearn.neighbors import NearestNeighbors

    points, _ = clustered(size(30000), size(300), 10)
    yield NearestNeighbors(n_neighbors=5, algorithm="brute").fit(points).kneighbors()[0].mean()


def simulate(job: tuple[int, int]) -> float:
    order, seed = job
    step = noise(order, order, seed=seed) * (12 / order) ** 0.5
    state = step.T.copy()
    for _ in range(8):
        state = step @ state
    return float((state * state).sum())


def simulations() -> list[tuple[int, int]]:
    return [(size(2048), seed) for seed in range(2 * workers)]


@program()
def thread_pool() -> Results:
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(workers) as pool:
        yield sum(pool.map(simulate, simulations()))


@program("joblib")
def process_pool() -> Results:
    from joblib import Parallel, delayed

    yield sum(Parallel(n_jobs=workers)(delayed(simulate)(job) for job in simulations()))


if __name__ == "__main__":
    scale, workers = float(sys.argv[2]), int(sys.argv[3])
    print(*(float(number) for number in PROGRAMS[sys.argv[1]][0]()))
