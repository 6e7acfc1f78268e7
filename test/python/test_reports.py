"""Profiles, info() and the ways in from a command line."""

import os
import subprocess
import sys
import threading
import time

import gpublas
import numpy as np
import pytest
import scipy.linalg

PRODUCT = "import numpy as np; a = np.ones((300, 300)); (a @ a.copy()).sum()"


def test_profiles_nest_and_count_exactly(capsys):
    a = np.ones((400, 400))
    with gpublas.profile() as outer:
        for _ in range(3001):
            a[0] @ a[1]
        with gpublas.profile(quiet=True) as inner:
            for _ in range(777):
                a[0] @ a[1]
            a @ a.copy()
        time.sleep(0.05)
    assert (inner.calls("ddot"), inner.calls("dgemm"), outer.calls("ddot"), outer.calls()) == (777, 1, 3778, 3779)
    assert 0 < inner.seconds_inside <= outer.seconds_inside < outer.run_seconds - 0.04
    assert capsys.readouterr().out == f"{outer}\n" and "small call" in str(outer)
    assert outer._repr_html_().count("<tr>") == 3 and ">3778</td>" in outer._repr_html_()


def test_more_threads_than_there_are_samplers_are_counted_exactly():
    x = np.ones(4)
    with gpublas.profile(quiet=True) as p:
        for _ in range(1100):
            thread = threading.Thread(target=lambda: [x @ x for _ in range(70)])
            thread.start()
            thread.join()
    assert p.calls("ddot") == 1100 * 70


def test_an_empty_profile_says_so():
    with gpublas.profile(quiet=True) as p:
        pass
    assert p.share_inside == 0 and "No BLAS" in str(p)


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
def test_lapack_that_went_past_is_named():
    with gpublas.profile(quiet=True) as p:
        scipy.linalg.qz(np.eye(5), np.eye(5))
    assert {row.routine for row in p.rows if row.reason == "not_in_gpublas"} == {"dgges"}


def test_info_shows_the_gpu(gpu):
    found = gpublas.info()
    assert found.has_gpu and "cuBLAS" in str(found) and found.is_installed


def test_without_a_gpu_all_works_and_info_says_why(python):
    finished = python(
        f"""
        import gpublas
        with gpublas.profile():
            {PRODUCT}
            with gpublas.keep(a) as is_held:
                assert not is_held and not gpublas.warm_up()
        assert not gpublas.info().has_gpu
        print(gpublas.info())
        """,
        GPUBLAS_DEVICES="none",
    )
    assert finished.stdout.count("GPUBLAS_DEVICES says none") == 2 and finished.stderr == ""


def test_ipython(tmp_path):
    cells = ["%load_ext gpublas", f"%%gpublas.profile\n{PRODUCT}", "%gpublas.profile 1 / 0", "%unload_ext gpublas"]
    code = f"""
import IPython, gpublas
shell = IPython.InteractiveShell.instance()
print([(shell.run_cell(cell).success, gpublas.is_installed()) for cell in {cells}])
"""
    settings = os.environ | {"IPYTHONDIR": str(tmp_path), "PYTHONIOENCODING": "utf-8"}
    output = subprocess.check_output([sys.executable, "-c", code], env=settings, stdin=subprocess.DEVNULL).decode()
    assert "27000000.0" in output and "\ndgemm " in output and output.count("Traceback") == 1
    assert "[(True, True), (True, True), (False, True), (True, False)]" in output


def test_python_m_runs_a_script_as_python_would(python):
    code = f"{PRODUCT}; import sys; print(__name__, __debug__, sys.argv[1:]); sys.exit(7)"
    finished = python(code, "--log", "a b", before=["-O", "-m", "gpublas", "--mode=CPU", "--log", "summary"], status=7)
    assert finished.stdout == f"__main__ {sys.version_info < (3, 10)} ['--log', 'a b']\n"
    assert "GPUBLAS_MODE=cpu" in finished.stderr


@pytest.mark.parametrize(
    "program",
    [["a.py", "--reuse", "--log", "x", "--", "-h"], ["-mtool", "--json", "x"], ["-u", "a.py", "--help"], ["-", "x"]],
)
@pytest.mark.parametrize("option, value", [("--reuse", "on"), ("--reuse=off", "off"), ("--reuse Off", "Off")])
def test_python_m_takes_only_its_own_options(program, option, value):
    from gpublas.__main__ import parse

    assert parse(["--log", "calls", *option.split(), *program]) == ({"log": "calls", "reuse": value}, program)


@pytest.mark.parametrize(
    "words, status", [([], 2), (["--fast", "a.py"], 2), (["--log"], 2), (["--log", "summary"], 2), (["--help"], 0)]
)
def test_python_m_explains_itself(words, status):
    command = [sys.executable, "-m", "gpublas", *words]
    finished = subprocess.run(command, check=False, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert finished.returncode == status and (finished.stdout + finished.stderr).startswith("usage: python -m gpublas")
