"""The summary as a profiler, under `gpublas run`. usage: summary.py COMMAND"""

import json
import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import scipy.linalg

SCRIPT = os.path.abspath(__file__)


def multiply(order):
    a = np.ones((order, order))
    assert (a @ a.copy())[0, 0] == order


def pools():
    """The parent makes no product, and its workers are killed or end in os._exit."""
    for method in ("fork", "spawn", "forkserver"):
        with multiprocessing.get_context(method).Pool(2) as pool:
            pool.map(multiply, [300] * 4 + [100] * 300 + [10] * 1000)


def other_lapack():
    a, b = np.random.default_rng(1).random((2, 120, 120))
    aa, bb, q, z = scipy.linalg.qz(a, b)
    assert np.allclose(q @ aa @ z.T, a) and np.allclose(q @ bb @ z.T, b)
    values, vectors = scipy.linalg.eig(a + 1j * b, b)
    assert np.allclose((a + 1j * b) @ vectors, b @ vectors * values)


def timed_products():
    """Prints the seconds that it has spent in them."""
    a = np.ones((700, 700))
    b, c = a.copy(), a.copy()
    began = time.perf_counter()
    for _ in range(10):
        np.matmul(a, b, out=c)
    print(time.perf_counter() - began)
    time.sleep(0.3)
    os.chdir("/")


def products_in_turn():
    """Two threads, of which one computes while the other multiplies. Prints the most time that either did not compute."""
    a, x, turn, ready = np.ones((600, 600)), np.ones(100_000), [0], threading.Barrier(2)

    def work(own):
        ready.wait()
        began, computing = time.perf_counter(), 0.0
        for step in range(own, 20, 2):
            while turn[0] < step:
                before = time.thread_time()
                np.sin(x)
                computing += time.thread_time() - before
            a @ a.T.copy()
            turn[0] += 1
        return time.perf_counter() - began - computing

    with ThreadPoolExecutor(2) as pool:
        print(max(pool.map(work, range(2))))


def products_by_one_thread_after_another():
    with ThreadPoolExecutor(1) as pool:
        for _ in range(3):
            pool.submit(multiply, 600).result()
            multiply(600)
            if os.fork() == 0:
                multiply(600)
                os._exit(0)
            os.wait()


def one_product():
    multiply(300)


def product_and_sleep():
    multiply(300)
    print(os.getpid(), flush=True)
    time.sleep(100)


def killed_in_a_product():
    a = np.zeros((8000, 8000))
    b, c = np.zeros(a.shape), np.empty(a.shape)
    signal.setitimer(signal.ITIMER_REAL, 0.7)
    np.matmul(a, b, out=c)


def rank():
    """Like MPI's ranks, none ends before all have begun."""
    multiply(300)
    Path(f"rank {os.getpid()}").touch()
    while len(list(Path().glob("rank *"))) < 3:
        time.sleep(0.01)


def tiny_calls_and_long_vectors():
    short, long = np.ones(4), np.ones(2_000_000)
    for _ in range(20_000):
        short @ short
    for _ in range(20):
        long @ long


def products_of_two_sizes():
    for _ in range(3):
        np.ones((900, 700)) @ np.ones((700, 800))
    multiply(150)
    scipy.linalg.lu_factor(np.eye(500, 400))
    scipy.linalg.lapack.dtrsyl(np.eye(30), -np.eye(20), np.ones((30, 20)), isgn=-1)


ENVIRONMENT = os.environ | {"CUDA_VISIBLE_DEVICES": "", "OPENBLAS_NUM_THREADS": "1"}


def python(scene):
    return [sys.executable, SCRIPT, "--scene", scene.__name__]


def under_run(command, *options):
    return [sys.argv[1], "run", *(options or ["--log", "summary"]), "--", *command]


def start(command, **settings):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, env=ENVIRONMENT | settings, text=True, **pipes)


def run(scene, *options, **settings):
    command = under_run(python(scene), *options)
    return subprocess.run(command, env=ENVIRONMENT | settings, check=True, capture_output=True, text=True, timeout=200)


def expect_one_table(text, products):
    assert text.count("of the run's") == 1 and "no BLAS call" not in text, text
    assert sum(int(line.split()[3]) for line in text.splitlines() if line.split()[1] == "dgemm") == products, text


def profile(scene, **settings):
    path = Path('a "file".json')
    path.write_text("from an earlier run")
    finished = run(scene, "--json", str(path), **settings)
    assert finished.stderr == "", finished.stderr
    return json.loads(path.read_text()), finished.stdout


def rows(summary, routine):
    return [row for row in summary["routines"] if row["routine"] == routine]


def workers_are_included_and_counted_exactly():
    summary, _ = profile(pools, GPUBLAS_DEVICES="none")
    calls = {row["reason"]: row["calls"] for row in rows(summary, "dgemm")}
    assert calls == {"no_gpu": 3 * 4, "small": 3 * 1300}, calls
    assert 3 <= summary["processes"] <= 8 and summary["gpu"], summary


def routines_that_went_past_are_named():
    text = run(other_lapack, "--log", "summary").stderr
    lacking = {line.split()[1] for line in text.splitlines() if line.endswith("gpublas lacks this routine")}
    assert lacking == {"dgges", "zggev"} and text.count("of the run's") == 1, text


def the_share_is_that_of_the_calls():
    summary, seconds = profile(timed_products)
    assert abs(summary["seconds_inside"] - sum(row["seconds"] for row in summary["routines"])) < 0.02, summary
    assert 0.5 * float(seconds) < summary["seconds_inside"] < summary["run_seconds"] - 0.3, summary
    assert abs(summary["most_gain"] * (1 - summary["share_inside"]) - 1) < 0.02, summary


def the_bound_leaves_out_what_no_gpu_could_take():
    summary, _ = profile(tiny_calls_and_long_vectors)
    assert summary["seconds_inside"] > 0 and summary["seconds_within_reach"] == 0 and summary["most_gain"] == 1, summary


def the_bound_is_that_of_the_critical_path():
    summary, not_computing = profile(products_in_turn)
    assert 0 < summary["seconds_within_reach"] < 1.1 * float(not_computing), (summary, not_computing)
    summary, _ = profile(products_by_one_thread_after_another)
    assert summary["seconds_within_reach"] > 0.9 * sum(row["seconds"] for row in rows(summary, "dgemm")), summary


def sizes_are_those_that_take_the_time():
    summary, _ = profile(products_of_two_sizes, GPUBLAS_MODE="cpu")
    typical = rows(summary, "dgemm")[0]["typical_size"]
    assert all(0.6 * size < typical[name] <= size for name, size in {"m": 800, "n": 900, "k": 700}.items()), summary
    assert rows(summary, "dgetrf")[0]["typical_size"] == {"m": 500, "n": 400}, summary
    assert rows(summary, "dtrsyl")[0]["typical_size"] == {"m": 30, "n": 20}, summary


def a_script_gets_one_table():
    for shell in ("sh", "bash"):
        script = start(under_run([shell, "-c", '"$@"; "$@" & "$@"; wait; exit 3', shell, *python(one_product)]))
        expect_one_table(script.communicate(timeout=200)[1], 3)
        assert script.returncode == 3


def a_signal_leaves_the_table():
    for number, is_for_command in (signal.SIGTERM, True), (signal.SIGUSR1, True), (signal.SIGKILL, False):
        command = start(under_run(python(product_and_sleep)))
        program = int(command.stdout.readline())
        os.kill(command.pid if is_for_command else program, number)
        expect_one_table(command.communicate(timeout=50)[1], 1)
        assert command.returncode == -number


def a_call_that_is_cut_short_counts_until_then():
    script = start(under_run(["sh", "-c", '"$@"; sleep 1', "sh", *python(killed_in_a_product)], "--json", "cut.json"))
    script.communicate(timeout=200)
    summary = json.loads(Path("cut.json").read_text())
    assert 0 < summary["seconds_within_reach"] <= summary["seconds_inside"] < summary["run_seconds"] - 1, summary
    assert any("had not returned" in remark for remark in summary["remarks"]), summary


def the_program_does_not_outlive_the_command():
    command = start(under_run(python(product_and_sleep)))
    command.stdout.readline()
    command.kill()
    assert command.communicate(timeout=50) == ("", "")


def ranks_get_one_table():
    library = {"LD_PRELOAD": str(Path(sys.argv[1]).parents[1] / "libgpublas.so"), "GPUBLAS_LOG": "summary"}
    for command, settings in (under_run(python(rank)), {}), (python(rank), library):
        ranks = [
            start(command, OMPI_COMM_WORLD_LOCAL_RANK=str(own), OMPI_COMM_WORLD_LOCAL_SIZE="3", **settings)
            for own in range(3)
        ]
        text = "".join(each.communicate(timeout=200)[1] for each in ranks)
        expect_one_table(text, 3)
        assert "the calls of 3 processes" in text, text
        for mark in Path().glob("rank *"):
            mark.unlink()


def ranks_that_a_launcher_kills_get_one_table():
    """As mpirun does, it kills the other ranks once one has failed or has obeyed SIGTERM."""
    command = under_run(python(product_and_sleep))
    ranks = [start(command, OMPI_COMM_WORLD_LOCAL_RANK=str(own), OMPI_COMM_WORLD_LOCAL_SIZE="2") for own in range(2)]
    for each in ranks:
        each.stdout.readline()
    ranks[0].terminate()
    ranks[0].wait(timeout=50)
    ranks[1].kill()
    expect_one_table("".join(each.communicate(timeout=50)[1] for each in ranks), 2)


def a_file_that_cannot_be_written_is_reported():
    assert "cannot write the summary to /dev/full" in run(other_lapack, GPUBLAS_JSON="/dev/full").stderr


if __name__ == "__main__":
    if sys.argv[1] == "--scene":
        globals()[sys.argv[2]]()
    else:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            workers_are_included_and_counted_exactly()
            routines_that_went_past_are_named()
            the_share_is_that_of_the_calls()
            the_bound_leaves_out_what_no_gpu_could_take()
            the_bound_is_that_of_the_critical_path()
            sizes_are_those_that_take_the_time()
            a_script_gets_one_table()
            a_signal_leaves_the_table()
            a_call_that_is_cut_short_counts_until_then()
            the_program_does_not_outlive_the_command()
            ranks_get_one_table()
            ranks_that_a_launcher_kills_get_one_table()
            a_file_that_cannot_be_written_is_reported()
