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


def eigenvalues(a, b=None):
    """Of a Hermitian matrix, or of A x = w B x."""
    reduced = exactly(a)
    if b is not None:
        # The steps of Cholesky's factorisation turn B into the identity.
        definite = exactly(b)
        for k in range(len(reduced)):
            root = definite[k, k].sqrt()
            column = definite[k + 1 :, k] / root
            for lines in (reduced, reduced.T, definite, definite.T):
                lines[k] /= root
                lines[k + 1 :] -= np.outer(column, lines[k])
    return rounded(jacobi(reduced), a)


def singular_values(a):
    tall = exactly(a if len(a) >= a.shape[1] else a.T)
    return rounded([each.sqrt() for each in jacobi(tall.T.dot(tall))], a)
