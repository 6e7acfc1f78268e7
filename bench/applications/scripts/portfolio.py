"""Prints the risk less the return of Markowitz's best portfolio without short sales. usage: portfolio.py ASSETS"""

import sys

from cvxopt import matrix, normal, setseed, solvers, spdiag, uniform

assets = int(sys.argv[1])
setseed(1)
exposures = normal(assets, 30, std=0.05)
covariance = exposures * exposures.T + spdiag(uniform(assets, 1, 0.01, 0.1))
returns, ones = normal(assets, 1, 0.05, 0.03), matrix(1.0, (assets, 1))
best = solvers.qp(
    20 * covariance, -returns, spdiag(-ones), 0 * ones, ones.T, matrix(1.0), options={"show_progress": False}
)
print(best["primal objective"])
