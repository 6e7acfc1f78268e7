"""Eigenvalues and singular values of small matrices, by Jacobi's method with 100 digits."""

import decimal
import itertools

import numpy as np

decimal.getcontext().prec = 100


def exactly(a):
    """A complex matrix becomes a real one that has each of its values twice."""
    if np.iscomplexobj(a):
        a = np.block([[a.real, -a.imag], [a.imag, a.real]])
    return np.vectorize(decimal.Decimal, otypes=[object])(a)


def jacobi(a):
    is_settled = False
    while not is_settled:
        is_settled = True
        for p, q in itertools.combinations(range(len(a)), 2):
            if a[p, q] ** 2 <= abs(a[p, p] * a[q, q]).scaleb(-48):
                continue
            is_settled = False
            ratio = (a[q, q] - a[p, p]) / (2 * a[p, q])
            tangent = 1 / (ratio + (1 + ratio**2).sqrt().copy_sign(ratio))
            cosine = 1 / (1 + tangent**2).sqrt()
            for lines in (a, a.T):
                lines[p], lines[q] = cosine * (lines[p] - tangent * lines[q]), cosine * (lines[q] + tangent * lines[p])
    return sorted(a.diagonal())


def rounded(values, a):
    return np.array([np.longdouble(str(each)) for each in values[:: 2 if np.iscomplexobj(a) else 1]])


def eliminate(definite, *others):
    """Turns it into the identity by the steps of Cholesky's factorisation, which act on the other rows too."""
    for k in range(len(definite)):
        root = definite[k, k].sqrt()
        column = definite[k + 1 :, k] / root
        for lines in (definite, definite.T, *others):
            lines[k] /= root
            lines[k + 1 :] -= np.outer(column, lines[k])


def eigenvalues(a, b=None):
    """Of a Hermitian matrix, or of A x = w B x."""
    reduced = exactly(a)
    if b is not None:
        eliminate(exactly(b), reduced, reduced.T)
    return rounded(jacobi(reduced), a)


def eigenvalues_of_product(a, b):
    """With B = L L^H, the steps turn a copy of B into L^H."""
    upper = exactly(b)
    eliminate(exactly(b), upper)
    return rounded(jacobi(upper.dot(exactly(a)).dot(upper.T)), a)


def singular_values(a):
    tall = exactly(a if len(a) >= a.shape[1] else a.T)
    return rounded([each.sqrt() for each in jacobi(tall.T.dot(tall))], a)
