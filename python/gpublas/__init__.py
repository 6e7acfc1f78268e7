"""Runs the large BLAS and LAPACK calls of NumPy, SciPy, scikit-learn and PyTorch on an NVIDIA GPU.

Importing it changes nothing. Call install(), before or after importing those.
"""

from gpublas._binding import install, is_installed, mode, uninstall, warm_up
from gpublas._command import Info, info
from gpublas._ipython import load_ipython_extension, unload_ipython_extension
from gpublas._keep import keep
from gpublas._profile import Profile, Row, profile

__all__ = [
    "Info",
    "Profile",
    "Row",
    "info",
    "install",
    "is_installed",
    "keep",
    "load_ipython_extension",
    "mode",
    "profile",
    "uninstall",
    "unload_ipython_extension",
    "warm_up",
]
