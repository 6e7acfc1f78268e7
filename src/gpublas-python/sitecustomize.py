"""Makes threadpoolctl list gpublas and limit its threads, and on Windows stands in for a preload.

Python runs this at start-up if its folder is on PYTHONPATH.
"""

import importlib
import importlib.machinery
import os
import sys

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from typing import Any


def register_with(threadpoolctl: "Any") -> None:
    if not hasattr(threadpoolctl, "register"):  # before version 3.2
        return
    import ctypes

    class GpublasController(threadpoolctl.LibController):  # type: ignore[misc]
        user_api = "blas"
        internal_api = "gpublas"
        filename_prefixes = ("libgpublas",)
        check_symbols = ("gpublas_set_own_threads",)

        def get_num_threads(self) -> int:
            return int(self.dynlib.gpublas_get_num_threads())

        def set_num_threads(self, num_threads: int) -> None:
            self.dynlib.gpublas_set_own_threads(num_threads)

        def get_version(self) -> str:
            self.dynlib.gpublas_version.restype = ctypes.c_char_p
            return str(self.dynlib.gpublas_version().decode())

    threadpoolctl.register(GpublasController)


class RegisteringLoader(importlib.machinery.SourceFileLoader):
    def exec_module(self, module: "Any") -> None:
        super().exec_module(module)
        register_with(module)


class ThreadpoolctlFinder:
    """Waits for the program to import threadpoolctl, which most never do."""

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        spec = importlib.machinery.PathFinder.find_spec(name, path, target) if name == "threadpoolctl" else None
        if spec is None or not isinstance(spec.loader, importlib.machinery.SourceFileLoader):
            return None
        spec.loader = RegisteringLoader(name, spec.loader.path)
        return spec


def run_hidden_sitecustomize() -> None:
    own_folder = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != own_folder]
    if importlib.machinery.PathFinder.find_spec(__name__) is not None:
        del sys.modules[__name__]
        importlib.import_module(__name__)


def install_package() -> None:
    # The folder reaches every Python that the program starts, also one of another environment.
    if importlib.machinery.PathFinder.find_spec("gpublas") is not None:
        importlib.import_module("gpublas").install()


sys.meta_path.insert(0, ThreadpoolctlFinder())
# gpublas.install() loads this file under another name.
if __name__ == "sitecustomize":
    run_hidden_sitecustomize()
    if os.name == "nt":
        install_package()
