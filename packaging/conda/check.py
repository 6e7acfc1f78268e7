"""The installed package finds its library."""

import gpublas
import numpy as np

with gpublas.profile() as profile:
    np.eye(9) @ np.ones((9, 9))
assert profile.calls("dgemm") == 1
assert "GPUBLAS_MODE" in gpublas.info().details
