import ctypes
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import gpublas
import numpy as np
import pytest
import scipy.linalg
from gpublas import _places
from gpublas._library import library, locate

PACKAGES = str(Path(gpublas.__file__).parents[1])
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


@pytest.fixture(autouse=True)
def uninstalled_afterwards():
    yield
    gpublas.uninstall()


def calls_so_far():
    counter = library().gpublas_counter
    counter.restype = ctypes.c_uint64
    return sum(map(counter, range(3)))


def variables():
    return {name: value for name, value in os.environ.items() if value}


def results():
    a = np.random.default_rng(1).random((60, 60))
    z = a + 1j * a.T
    return [a @ a, z[0] @ z[1], np.linalg.solve(a, a[0]), scipy.linalg.blas.zdotc(z[0], z[1]), *scipy.linalg.qz(a, a.T)]


@linux_only
def test_importing_changes_nothing(python):
    python("""
        import os, sys
        before = dict(os.environ), list(sys.meta_path)
        import gpublas
        assert before == (dict(os.environ), sys.meta_path) and not gpublas.is_installed()
        assert "libgpublas" not in open("/proc/self/maps").read() and "numpy" not in sys.modules
    """)


@pytest.mark.parametrize("earlier", ["os", "numpy", "scipy.linalg"])
def test_the_order_of_imports_does_not_matter(python, earlier):
    finished = python(f"""
        import {earlier}, gpublas
        gpublas.install()
        import numpy as np, scipy.linalg, threadpoolctl
        a = np.ones((300, 300))
        with gpublas.profile(quiet=True) as p:
            assert (a @ a.copy())[0, 0] == scipy.linalg.blas.sgemm(1, a, a)[0, 0] == 300
            assert scipy.linalg.det(a) == 0
        assert p.calls("dgemm") == p.calls("sgemm") == p.calls("dgetrf") == 1, p
        assert [each["internal_api"] for each in threadpoolctl.threadpool_info()].count("gpublas") == 1
    """)
    assert finished.stdout + finished.stderr == ""


def test_calls_come_only_while_it_is_installed():
    expected, environment = results(), variables()
    for _ in range(2):
        gpublas.install()
        gpublas.install()
        before = calls_so_far()
        for got, wanted in zip(results(), expected):
            np.testing.assert_allclose(got, wanted, rtol=0 if sys.platform == "linux" else 1e-9)
        assert gpublas.is_installed() and calls_so_far() >= before + 4
        gpublas.uninstall()
        before = calls_so_far()
        results()
        assert not gpublas.is_installed() and calls_so_far() == before
        assert variables() == environment


@linux_only
def test_uninstalling_leaves_no_address_of_ours_in_any_module(python):
    python("""
        import ctypes, numpy as np, gpublas

        def mappings(wanted):
            lines = [line.split() for line in open("/proc/self/maps")]
            return [[int(end, 16) for end in line[0].split("-")] for line in lines if wanted(line[1], line[-1])]

        def addresses_of_ours():
            [(first, last)] = mappings(lambda mode, path: "x" in mode and "libgpublas" in path)
            count = 0
            for begin, end in mappings(lambda mode, path: mode in ("r--p", "rw-p") and "-packages/" in path
                                       and "gpublas" not in path.rpartition("/")[2]):
                words = np.frombuffer(ctypes.string_at(begin, end - begin), np.uint64)
                count += np.count_nonzero((first <= words) & (words < last))
            return count

        gpublas.install()
        import scipy.linalg
        assert addresses_of_ours() > 300
        gpublas.uninstall()
        import scipy.sparse.linalg
        assert addresses_of_ours() == 0
    """)


def test_it_can_be_switched_while_other_threads_compute():
    expected, stop, failures = results(), threading.Event(), []

    def compute():
        while not stop.is_set():
            failures.extend(pair for pair in zip(results(), expected) if not np.allclose(*pair))

    threads = [threading.Thread(target=compute) for _ in range(3)]
    for thread in threads:
        thread.start()
    first = calls_so_far()
    for _ in range(20):
        gpublas.install()
        stop.wait(0.005)
        gpublas.uninstall()
    stop.set()
    for thread in threads:
        thread.join()
    last = calls_so_far()
    results()
    assert not failures and first < last == calls_so_far()


@pytest.mark.parametrize("ignores_pythonpath", [False, True])
def test_workers_inherit_it(python, ignores_pythonpath):
    python(
        """
        import multiprocessing, sys
        import numpy as np

        def multiply(order):
            a = np.ones((order, order))
            assert (a @ a.copy())[0, 0] == order
            from gpublas._library import library
            return sum(map(library().gpublas_counter, range(3)))

        if __name__ == "__main__":
            sys.path.append(sys.argv[1])
            import gpublas
            gpublas.install()
            for method in multiprocessing.get_all_start_methods():
                with multiprocessing.get_context(method).Pool(1) as pool:
                    assert pool.apply(multiply, [10]) > 0
                    with gpublas.profile(quiet=True) as p:
                        pool.map(multiply, [300] * 3 + [10] * 500)
                assert p.calls("dgemm") == (503 if sys.platform == "linux" else 0), (method, p)
    """,
        PACKAGES,
        before=["-E"] * ignores_pythonpath,
    )


def test_joblibs_workers_and_other_pythons_inherit_it(python):
    pytest.importorskip("joblib")
    python("""
        import os, subprocess, sys
        # Then children find the package only through us.
        sys.path.append(os.environ.pop("PYTHONPATH", ""))
        import gpublas, joblib
        code = "import numpy; numpy.eye(9) @ numpy.eye(9); import gpublas; assert gpublas.is_installed()"
        gpublas.install()
        with gpublas.profile(quiet=True) as p:
            subprocess.run([sys.executable, "-c", code], check=True)
            joblib.Parallel(2)(joblib.delayed(exec)(code, {}) for _ in range(4))
        assert p.calls("dgemm") == (5 if sys.platform == "linux" else 0), p
        gpublas.uninstall()
        subprocess.run([sys.executable, "-c", "import sys; assert 'gpublas' not in sys.modules"], check=True)
    """)


@linux_only
def test_other_programs_do_not_load_it():
    """So neither AddressSanitizer nor another C library can object."""
    gpublas.install()
    child = subprocess.run(["cat", "/proc/self/maps"], capture_output=True, text=True, check=True)
    assert "libc" in child.stdout and "gpublas" not in child.stdout and child.stderr == ""


@linux_only
def test_a_python_whose_glibc_is_too_old_does_without(python, tmp_path):
    gpublas.install()
    # A copy of the package, whose library asks for a version that no C library has.
    package = shutil.copytree(Path(gpublas.__file__).parent, tmp_path / "packages" / "gpublas")
    code = locate(_places.LIBRARY).read_bytes()
    (tmp_path / "too_new.so").write_bytes(code.replace(b"GLIBC_2.", b"GLIBC_9."))
    (package / "_places.py").write_text(f"LIBRARY = COMMAND = {str(tmp_path / 'too_new.so')!r}")
    finished = python(
        "import sys, numpy as np; print((np.eye(3) @ np.eye(3)).sum(), sys.modules['gpublas'].is_installed())",
        PYTHONPATH=os.pathsep.join([str(package.parent), os.environ["PYTHONPATH"]]),
    )
    assert finished.stdout + finished.stderr == "3.0 False\n"


def test_a_child_that_is_asked_for_a_summary_prints_it():
    gpublas.install()
    child = [sys.executable, "-m", "gpublas", "--log", "summary", "-c", "import numpy; numpy.eye(9) @ numpy.eye(9)"]
    finished = subprocess.run(child, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True)
    assert finished.stderr.count("gpublas: dgemm ") == 1


@linux_only
def test_a_preloaded_library_is_the_one_that_is_switched(python):
    finished = python(
        """
        import numpy as np, gpublas
        a = np.ones((9, 9))
        assert gpublas.is_installed()
        with gpublas.profile(quiet=True) as p:
            a @ a.copy()
        gpublas.uninstall()
        import scipy.linalg
        scipy.linalg.blas.dgemm(1, a @ a.copy(), a)
        gpublas.install()
        scipy.linalg.blas.dgemm(1, a @ a.copy(), a)
        assert p.calls("dgemm") == 1
        """,
        before=["-m", "gpublas", "--log=summary"],
    )
    assert "gpublas: dgemm     host              3 " in finished.stderr


def test_modes_nest_and_end():
    a = np.ones((300, 300))
    with gpublas.profile(quiet=True) as p, gpublas.mode(" CPU "):
        with pytest.raises(KeyError), gpublas.mode("auto"):
            a @ a.copy()
            raise KeyError
        a @ a.copy() @ a
    assert {row.reason == "mode_cpu": row.calls for row in p.rows} == {True: 2, False: 1}
    first, second = gpublas.mode("cpu"), gpublas.mode("gpu")
    first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
    assert library().gpublas_get_mode() == 2
    second.__exit__(None, None, None)
    assert library().gpublas_get_mode() == 0
    with pytest.raises(ValueError, match="not 'cuda'"), gpublas.mode("cuda"):
        pass


def test_products_and_solves_reach_the_gpu(gpu):
    a = np.random.default_rng(2).random((200, 200))
    expected = a @ a.T.copy()
    with gpublas.profile(quiet=True) as p:
        np.testing.assert_allclose(a @ a.T.copy(), expected)
        np.testing.assert_allclose(np.linalg.solve(a, expected), a.T, atol=1e-8)
    assert gpublas.warm_up() and p.calls("dgemm", "gpu") >= 1
    assert p.calls("dgesv", "gpu") == 1 or sys.platform != "linux"


@pytest.mark.skipif("HANDLER" not in os.environ, reason="needs the build tree's error handler")
def test_a_bad_argument_reaches_a_handler_that_came_first(python):
    finished = python("""
        import ctypes, os
        ctypes.CDLL(os.environ["HANDLER"])
        import gpublas
        gpublas.install()
        negative = ctypes.byref(ctypes.c_int(-1))
        gpublas._library.library().dpotrf_(b"L", negative, None, negative, ctypes.byref(ctypes.c_int()))
    """)
    assert finished.stdout.split() == ["handled", "DPOTRF", "2"]


def test_pytorchs_own_cuda_works_before_and_after(python, gpu):
    finished = python("""
        import importlib.util
        if importlib.util.find_spec("torch") is None or not importlib.import_module("torch").cuda.is_available():
            print("absent")
            raise SystemExit
        import gpublas, torch
        on_gpu, on_cpu = torch.ones(900, 900, device="cuda"), torch.ones(900, 900)
        assert (on_gpu @ on_gpu == 900).all()
        with gpublas.mode("gpu"), gpublas.profile() as p:
            assert (on_cpu @ on_cpu == 900).all() and (on_gpu @ on_gpu == 900).all()
        assert p.calls("sgemm", "gpu") == 1 and (on_gpu @ on_gpu == 900).all()
    """)
    if "absent" in finished.stdout:
        pytest.skip("no PyTorch that can use a GPU")
