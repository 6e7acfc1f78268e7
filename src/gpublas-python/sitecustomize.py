"""Makes threadpoolctl list gpublas and limit its threads, and installs gpublas in the children of a Python that has.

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


class RegisteringLoader:
    """Stands in for any kind of loader, such as a bundle's, until the module runs."""

    def __init__(self, loader: "Any") -> None:
        self.loader = loader

    def __getattr__(self, name: str) -> "Any":
        return getattr(self.loader, name)

    def exec_module(self, module: "Any") -> None:
        module.__loader__ = module.__spec__.loader = self.loader
        self.loader.exec_module(module)
        register_with(module)


class ThreadpoolctlFinder:
    """Waits for the program to import threadpoolctl, which most never do."""

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        spec: Any = importlib.machinery.PathFinder.find_spec(name, path, target) if name == "threadpoolctl" else None
        if spec is None or not hasattr(spec.loader, "exec_module"):
            return None
        spec.loader = RegisteringLoader(spec.loader)
        return spec


def run_hidden_sitecustomize() -> None:
    own_folder = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != own_folder]
    if importlib.machinery.PathFinder.find_spec(__name__) is not None:
        del sys.modules[__name__]
        importlib.import_module(__name__)


def install_package(folders: str) -> None:
    """This reaches every Python that the program starts. One that has no gpublas of its own gets its parent's."""
    if sys.version_info < (3, 9):  # noqa: UP036
        return
    from importlib import util

    spec = util.find_spec("gpublas") or importlib.machinery.PathFinder.find_spec("gpublas", folders.split(os.pathsep))
    if spec is None or spec.loader is None:
        return
    try:
        if "gpublas" not in sys.modules:
            sys.modules["gpublas"] = util.module_from_spec(spec)
            spec.loader.exec_module(sys.modules["gpublas"])
        sys.modules["gpublas._binding"].install_in_worker()
    except (ImportError, AttributeError, KeyError):  # it has no ctypes, or another version of the package
        sys.modules.pop("gpublas", None)


sys.meta_path.insert(0, ThreadpoolctlFinder())
# gpublas.install() loads this file under another name.
if __name__ == "sitecustomize":
    run_hidden_sitecustomize()
    if os.environ.get("GPUBLAS_PYTHON_PACKAGE"):
        install_package(os.environ["GPUBLAS_PYTHON_PACKAGE"])
