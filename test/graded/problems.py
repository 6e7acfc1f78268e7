"""Seeded graded matrices of any size, with values that are known to more digits than a double has.

Each is a Kronecker product of three small ones, with its lines rearranged, so its values are the products of theirs.
Their elements have seven bits and their scales are powers of two. So even a float holds the product exactly.
"""

import dataclasses
import functools
import itertools

import numpy as np
import reference

SIDES = ("rows", "columns", "both")
ORDERS = ("ascending", "descending", "shuffled", "a few long", "a few short")
SPANS = (1e3, 1e6, 1e12, 1e20, 1e30)


@dataclasses.dataclass(frozen=True)
class Grading:
    side: str
    order: str
    span: float


GRADINGS = [Grading(*each) for each in itertools.product(SIDES, ORDERS, SPANS)]


@dataclasses.dataclass
class Problem:
    a: np.ndarray
    values: np.ndarray
    b: np.ndarray = None
    column_scales: np.ndarray = None


def kronecker(factors):
    return functools.reduce(np.kron, factors)


@functools.cache
def values_of(find, *matrices):
    return find(*map(np.array, matrices))


def product_of_values(find, *lists_of_factors):
    hashable = [[tuple(map(tuple, factor)) for factor in factors] for factors in lists_of_factors]
    return kronecker([values_of(find, *each) for each in zip(*hashable)])


class Generator:
    def __init__(self, sizes, is_complex, grading):
        self.sizes, self.is_complex, self.grading = sizes, is_complex, grading
        self.random = np.random.default_rng(29)

    def factor(self, rows, cols, is_hermitian=False, signs=(1,)):
        """Dense, and like all its principal parts well-conditioned."""
        noise = self.random.standard_normal((rows, cols))
        if self.is_complex:
            noise = noise + 1j * self.random.standard_normal((rows, cols))
        if is_hermitian:
            noise = noise + noise.conj().T
        return (
            np.round(64 * (0.7 * noise / np.linalg.norm(noise, 2) + np.eye(rows, cols) * np.resize(signs, cols))) / 64
        )

    def scales(self, sizes, span):
        """For each factor, descending and around 1."""
        if self.grading.order.startswith("a few"):
            step = np.arange(sizes[0]) < (1 if self.grading.order == "a few long" else sizes[0] - 1)
            shares = [step - 0.5] + [np.zeros(size) for size in sizes[1:]]
        else:
            shares = [np.linspace(0.5, -0.5, size) / len(sizes) for size in sizes]
        return [2 ** np.round(np.log2(span) * each) for each in shares]

    def arrangement(self, scales):
        descending = np.argsort(-kronecker(scales), kind="stable")
        if self.grading.order == "shuffled":
            return self.random.permutation(descending)
        return descending[::-1] if self.grading.order == "ascending" else descending

    def spans(self):
        """Of the rows and of the columns."""
        span = self.grading.span
        return {"rows": (span, 1), "columns": (1, span), "both": (span**0.5, span**0.5)}[self.grading.side]

    def rectangular(self, taller=1, wider=1):
        *same, last = self.sizes
        heights, widths = [*same, last * taller], [*same, last * wider]
        rows, cols = (self.scales(*each) for each in zip((heights, widths), self.spans()))
        factors = [r[:, None] * self.factor(len(r), len(c)) * c for r, c in zip(rows, cols)]
        row_order, col_order = self.arrangement(rows), self.arrangement(cols)
        values = np.sort(product_of_values(reference.singular_values, factors))[::-1]
        return Problem(kronecker(factors)[np.ix_(row_order, col_order)], values, None, kronecker(cols)[col_order])

    def hermitian_factors(self, scales, signs=(1,)):
        return [d[:, None] * self.factor(len(d), len(d), True, signs) * d for d in scales]

    def hermitian(self):
        """There is only one way to grade it, so the side picks the signs of its values."""
        scales = self.scales(self.sizes, self.grading.span**0.5)
        factors = self.hermitian_factors(scales, {"rows": (1,), "columns": (-1,), "both": (1, -1)}[self.grading.side])
        order = self.arrangement(scales)
        return Problem(
            kronecker(factors)[np.ix_(order, order)], np.sort(product_of_values(reference.eigenvalues, factors))
        )

    def pencil(self, is_product):
        """A x = w B x, or A B x = w x. The side says whether A is graded, or B, or both."""
        of_a, of_b = (self.scales(self.sizes, span**0.5) for span in self.spans())
        a, b = (
            self.hermitian_factors(of_a, (1, -1)),
            self.hermitian_factors([each if is_product else 1 / each for each in of_b]),
        )
        order = np.ix_(*2 * [self.arrangement([x * y for x, y in zip(of_a, of_b)])])
        return Problem(
            kronecker(a)[order],
            np.sort(product_of_values(reference.eigenvalues_of_product if is_product else reference.eigenvalues, a, b)),
            kronecker(b)[order],
        )

    def general(self):
        """R B C has the values of B x = w inverse(R C) x. A rotation for the last factor makes them complex."""
        *sizes, last = self.sizes
        rows, cols = (self.scales(sizes, span) for span in self.spans())
        cores = self.hermitian_factors([np.ones(size) for size in sizes])
        inverses = [np.diag(1 / (r * c)).astype(cores[0].dtype) for r, c in zip(rows, cols)]
        rotation = np.eye(last) + np.roll(np.eye(last), 1, axis=0) / 4
        roots = np.exp(8j * np.arctan(np.longdouble(1)) * np.arange(last) / last)
        a = kronecker([r[:, None] * core * c for r, core, c in zip(rows, cores, cols)] + [rotation])
        order = self.arrangement([r * c for r, c in zip(rows, cols)] + [np.ones(last)])
        values = np.kron(product_of_values(reference.eigenvalues, cores, inverses), 1 + roots / 4)
        return Problem(a[np.ix_(order, order)], values[np.argsort(abs(values))])
