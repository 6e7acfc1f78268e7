"""When the service starts and leaves, and what it inherits."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from conftest import COMMAND, LIBRARY, SCENES, stand_in_only, wait_until

FORCED = {"GPUBLAS_MODE": "gpu"}


def test_small_calls_start_nothing(machine):
    assert machine.run_python("assert not product(100)") == ""
    assert not machine.folder.exists()


def test_a_call_that_could_gain_starts_it_and_the_cpu_serves_meanwhile(machine):
    code = """
        assert not product(700)
        while not product(700):
            pass
        assert "libcuda" not in open("/proc/self/maps").read()
    """
    assert machine.run_python(code, {"STANDIN_START_MS": "500"}) == ""
    assert sorted(path.suffix for path in machine.folder.iterdir()) == [".lock", ".socket"]


@stand_in_only
def test_a_call_does_not_wait_for_an_answer_from_a_service_that_is_starting(machine):
    client = machine.start_paused("pause(); assert not product(700)", {"GPUBLAS_LOG": "calls"})
    machine.run([COMMAND, "run", "--", "true"], {"STANDIN_START_MS": "60000"})
    wait_until(lambda: list(machine.folder.glob("*.socket")))
    os.kill(silent := machine.service(), signal.SIGSTOP)
    assert "starting" in machine.finish(client)[1]
    # A client that had asked would have ended it.
    assert machine.services() == [silent]


def test_a_rank_takes_the_gpu_once_that_repays_the_channels_of_all_ranks(machine):
    def as_one_of(ranks):
        return {"LOCAL_RANK": "0", "LOCAL_WORLD_SIZE": str(ranks), "GPUBLAS_GPU_MEMORY": "1G", "GPUBLAS_LOG": "calls"}

    machine.run_python("while not product(700): pass", as_one_of(2))
    log = machine.run_python("assert not any(product(700) for _ in range(20))", as_one_of(60_000))
    assert "not yet worth starting a GPU" in log


def test_a_call_that_would_not_repay_its_kernels_opens_no_channel(machine):
    machine.start_paused("force_gpu(); assert product(); pause()")
    code = "assert np.linalg.slogdet(np.eye(800, dtype=complex))[1] == 0; pause()"
    client = machine.start_paused(code, {"GPUBLAS_LOG": "calls"})
    assert f"process {client.pid} " not in machine.info()
    assert "not yet worth loading" in machine.finish(client)[1]


def test_a_first_call_is_not_charged_for_kernels_that_the_service_has_loaded(machine):
    machine.start_paused("assert gpublas.gpublas_warm_up(); pause()")
    log = machine.run_python("assert np.linalg.slogdet(np.eye(1300))[1] == 0", {"GPUBLAS_LOG": "calls"})
    assert "dgetrf" in log and "not yet worth" not in log


def test_run_starts_it_and_returns_as_the_program_does(machine):
    assert machine.run(["sh", "-c", f"'{COMMAND}' run -- echo x 3>&1 7>&1 | cat"]) == ("x\n", "")
    service = machine.service()
    assert f"process {service}," in machine.info()


def test_the_service_that_run_starts_is_the_programs(machine):
    machine.run([COMMAND, "run", "--", *machine.python("force_gpu(); assert product()")[2:]])
    assert len(machine.services()) == 1


def test_a_program_in_a_script_starts_its_own_at_its_first_call(machine):
    program = machine.python("product(8)")[2:]
    machine.run([COMMAND, "run", "--", "env", "LSB_JOBID=7", "GPUBLAS_SERVICE_IDLE=60", *program])
    assert len(machine.services()) == 2


def test_install_starts_it(machine):
    machine.run([sys.executable, "-c", f"import ctypes; assert ctypes.CDLL({LIBRARY!r}).gpublas_install()"])
    assert machine.service()


@pytest.mark.parametrize(
    "settings",
    [
        {"GPUBLAS_MODE": "cpu"},
        {"GPUBLAS_DEVICES": "none"},
        {"CUDA_VISIBLE_DEVICES": ""},
        {"GPUBLAS_SERVICE": " Off "},
        pytest.param(
            {"LD_LIBRARY_PATH": ""}, marks=pytest.mark.skipif(Path("/dev/nvidiactl").exists(), reason="a GPU")
        ),
    ],
    ids=str,
)
def test_nothing_is_started_or_said(machine, settings):
    assert machine.run([COMMAND, "run", "--", *machine.python("product(700)")[2:]], settings) == ("", "")
    assert not machine.folder.exists()


def test_a_driver_that_finds_no_gpu_is_no_trouble(machine):
    code = "for _ in range(10): assert not product(700); time.sleep(0.1)"
    assert machine.run_python(code, {"CUDA_VISIBLE_DEVICES": "9"}) == ""
    wait_until(lambda: not machine.services())


def test_without_the_service_cuda_starts_in_the_process(machine):
    code = "force_gpu(); assert product() and 'libcuda' in open('/proc/self/maps').read()"
    assert machine.run_python(code, {"GPUBLAS_SERVICE": "off"}) == ""
    assert not machine.folder.exists()


def test_the_library_alone_will_do(machine):
    shutil.copy(LIBRARY, machine.root / "copy.so")
    command = machine.python("os.chdir('/'); force_gpu(); assert product()")
    assert machine.run(["env", "LD_PRELOAD=./copy.so", *command[2:]], cwd=machine.root) == ("", "")


def test_a_long_folder_name_will_do(machine):
    deep = machine.root / ("x" * 150)
    deep.mkdir()
    machine.folder = deep / machine.folder.name
    machine.run([SCENES, "product_on_gpu"], FORCED | {"TMPDIR": str(deep)})
    assert machine.service()


def test_64_processes_that_start_at_once_get_one_service(machine):
    command = [SCENES, "await_input", "product_on_gpu"]
    clients = [machine.start(command, FORCED | {"GPUBLAS_THREADS": "1"}) for _ in range(64)]
    for client in clients:
        client.stdin.write("\n")
        client.stdin.flush()
    seen = set()
    while any(client.poll() is None for client in clients):
        seen.update(machine.services())
        time.sleep(0.02)
    assert [machine.finish(client) for client in clients] == [("", "")] * 64
    assert len(seen) == 1


@pytest.mark.parametrize(
    "settings", [{"GPUBLAS_SERVICE_IDLE": "1 S"}, {"SLURM_JOB_ID": "7"}, {"PBS_JOBID": "7.a"}], ids=str
)
def test_it_leaves_by_itself_but_not_before_its_client(machine, settings):
    client = machine.start_paused("force_gpu(); assert product(); pause(); assert product()", settings)
    service = machine.service()
    time.sleep(1.3)
    assert machine.services() == [service]
    assert machine.finish(client) == ("", "")
    wait_until(lambda: not machine.services(), 10)
    assert not list(machine.folder.iterdir())


def test_info_shows_clients_and_memory_until_that_goes_back(machine):
    client = machine.start_paused("force_gpu(); assert product(1000); pause()")
    own_line = re.compile(rf"process {client.pid} +(\d+) MiB of GPU memory for operands, [1-9]\d* MiB pinned")
    assert int(own_line.search(machine.info())[1]) > 20
    wait_until(lambda: own_line.search(machine.info())[1] == "0", 10)
    other = machine.start_paused("force_gpu(); assert product(); pause()")
    assert f"process {other.pid} " in machine.info()
    # The command is a client too, unless it finds other CUDA libraries than Python does.
    assert re.search(r"clients +[23]\n", machine.info())


def test_a_client_that_execs_has_gone(machine):
    code = "force_gpu(); assert product(); os.execv('/bin/sh', ['sh', '-c', 'echo paused; read x'])"
    client = machine.start_paused(code)
    wait_until(lambda: f"process {client.pid} " not in machine.info())


def test_serve_stays_until_it_is_stopped(machine):
    assert machine.run([COMMAND, "stop"])[0] == "no service is running\n"
    server = machine.start([COMMAND, "serve"], {"GPUBLAS_SERVICE_IDLE": "0"})
    assert machine.service() == server.pid
    assert "running already" in machine.run([COMMAND, "serve"], status=1)[1]
    assert f"process {server.pid}, stays" in machine.info()
    time.sleep(0.3)
    assert machine.run([COMMAND, "stop"])[0] == f"stopped the service in process {server.pid}\n"
    assert machine.finish(server) == ("", "")
    assert not list(machine.folder.iterdir())


def test_it_inherits_nothing(machine):
    code = """
        os.set_inheritable(os.open("/etc/passwd", os.O_RDONLY), True)
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        force_gpu()
        assert product()
    """
    machine.run_python(code, {"GPUBLAS_PRECISION": "tf32", "CUDA_LAUNCH_BLOCKING": "1"})
    service = machine.service()
    own = Path(f"/proc/{service}")
    assert "/etc/passwd" not in [os.path.realpath(path) for path in (own / "fd").iterdir()]
    assert [os.readlink(own / name) for name in ("cwd", "fd/0", "fd/1")] == ["/", "/dev/null", "/dev/null"]
    assert not re.search("LD_PRELOAD|GPUBLAS_PRECISION|CUDA_LAUNCH_BLOCKING", (own / "environ").read_text())
    assert os.sched_getaffinity(service) >= os.sched_getaffinity(0) and os.getsid(service) == service
    status = (own / "status").read_text()
    ignored = int(re.search(r"SigIgn:\t(\w+)", status)[1], 16)
    assert re.search(r"SigBlk:\t0+\n", status) and not ignored & (1 << signal.SIGHUP - 1)


@pytest.mark.parametrize("role", ["ordinary", "subreaper", "first process"])
def test_the_programs_wait_never_meets_it(machine, role):
    code = f"""
        if {role == "subreaper"}:
            assert gpublas.prctl(36, 1, 0, 0, 0) == 0
        signal.signal(signal.SIGCHLD, lambda *_: sys.exit("SIGCHLD"))
        force_gpu()
        assert product()
        try:
            sys.exit(f"a child: {{os.waitpid(-1, os.WNOHANG)}}")
        except ChildProcessError:
            pass
    """
    container = ["unshare", "--pid", "--fork", "--mount-proc"] if role == "first process" else []
    if subprocess.run([*container, "true"], capture_output=True, check=False).returncode != 0:
        pytest.skip("this user may not make a namespace")
    assert machine.run([*container, *machine.python(code)]) == ("", "")


@stand_in_only
def test_a_start_that_fails_costs_one_line(machine):
    code = "for _ in range(20): assert not product(700); time.sleep(0.05)"
    (line,) = machine.run_python(code, {"STANDIN_FAULT": "0"}).splitlines()
    assert "calls run on the CPU" in line and "cuInit" in line


def test_a_limit_on_files_costs_one_line(machine):
    _, errors = machine.run(["prlimit", "--fsize=1000000", SCENES, "product_on_cpu"], FORCED)
    assert errors.count("\n") == 1 and "File too large" in errors
