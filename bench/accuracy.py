"""The errors of products in each arithmetic, against a wider type, and their drift under repetition."""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Iterator

import numpy as np
from programs import Array, noise

SAMPLE = 32  # rows and columns of C that are compared
ROTATIONS = 60
# Each with its mode and precision.
SIDES = {"emulated": ("gpu", "emulated"), "native": ("gpu", "exact"), "OpenBLAS": ("cpu", "exact")}


def factors(order: int, terms: int) -> Iterator[tuple[str, Array, Array]]:
    a, b = noise(order, terms), noise(terms, order, seed=1)
    yield "random", a, b
    yield "positive", a + 0.5, b + 0.5
    yield "constant", np.full_like(a, 0.1), np.full_like(b, 0.3)
    half = terms // 2
    yield "cancelling", np.hstack([a[:, :half], 1e-4 * a[:, half:] - a[:, :half]]), np.vstack([b[:half]] * 2)
    # Together they span 60 orders of magnitude.
    lines, inner = 10 ** (30 * noise(order)), 10 ** (60 * noise(terms))
    yield "scaled rows and columns", a * lines[:, None], b * lines
    yield "scaled terms", a * inner, b / inner[:, None]


def errors(kind: str, scale: float) -> Iterator[tuple[str, float]]:
    """In roundings of |A| |B|, as the root of the mean square."""
    wide = np.float64 if kind == "float32" else np.longdouble
    for order, terms in (1024, 128), (1024, 4096), (8, 1_000_000):
        for name, a, b in factors(max(int(order * scale), 2), 2 * max(int(terms * scale / 2), 1)):
            a, b = a.astype(kind), b.astype(kind)
            count = SAMPLE if len(a) > SAMPLE else 3
            left, right = a[:count].astype(wide), b[:, :count].astype(wide)
            # NumPy's own pairwise sums, which no BLAS has a part in.
            products = [row * np.ascontiguousarray(right.T) for row in left]
            exact, sizes = (np.array([f(each).sum(axis=1) for each in products]) for f in (np.positive, np.abs))
            relative = ((a @ b)[:count, :count] - exact) / sizes / (np.finfo(kind).eps / 2)
            yield f"{name}, k = {len(b)}", float(np.sqrt(np.mean(relative**2)))


def drift(kind: str, scale: float) -> tuple[str, float]:
    """How much each product by an orthogonal matrix changes a norm, in roundings. Without bias that is nearly 0."""
    order = max(int(1532 * scale), 2)
    # Hartley's matrix, with random signs. One from LAPACK would be less nearly orthogonal than the products are exact.
    angles = np.arange(order, dtype=np.longdouble) * 2 * np.arccos(np.longdouble(-1)) / order
    values = (np.cos(angles) + np.sin(angles)) / np.sqrt(np.longdouble(order))
    lines = np.arange(order)
    q = (values[np.outer(lines, lines) % order] * np.sign(noise(order))).astype(kind)
    x = first = noise(order, order, seed=1).astype(kind)
    for _ in range(ROTATIONS):
        x = q @ x
    after, before = (np.sqrt(np.square(each.astype(np.longdouble)).sum()) for each in (x, first))
    return f"drift, k = {order}", float((after / before - 1) / ROTATIONS / (np.finfo(kind).eps / 2))


def compare(kind: str, options: argparse.Namespace) -> None:
    def start(mode: str, precision: str) -> "subprocess.Popen[bytes]":
        child = [sys.executable, __file__, "--child", "--scale", str(options.scale), kind]
        command = [options.command, "run", "--mode", mode, "--", *child]
        return subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | {"GPUBLAS_PRECISION": precision})

    outputs = [child.communicate()[0] for child in [start(*side) for side in SIDES.values()]]
    if not all(outputs):
        sys.exit("accuracy.py: a run has failed")
    columns = [json.loads(output) for output in outputs]
    print(f"{kind + ', in roundings':40}", *(f"{side:>9}" for side in SIDES))
    for name in columns[0]:
        print(f"{name:40}", *(f"{column[name]:9.3g}" for column in columns))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["float32", "float64"], type=str.lower)
    parser.add_argument("--command", default="gpublas", help="the gpublas command")
    parser.add_argument("--scale", default=1.0, type=float, help="multiplies the dimensions (default 1)")
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        print(json.dumps(dict([*errors(options.kind, options.scale), drift(options.kind, options.scale)])))
    else:
        compare(options.kind, options)


if __name__ == "__main__":
    try:
        main()
    except OSError as error:
        sys.exit(f"accuracy.py: {error}")
