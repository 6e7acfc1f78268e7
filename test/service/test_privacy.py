"""Whom the service lets in."""

import os
import socket
import stat
import sys

import pytest
from conftest import COMMAND, SCENES, wait_until

FORCED = {"GPUBLAS_MODE": "gpu"}
NOBODY = 65534
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")


def refusal(machine):
    (line,) = machine.run([SCENES, "product_on_cpu"], FORCED)[1].splitlines()
    assert not machine.services()
    return line


def test_its_files_are_private(machine):
    machine.run([SCENES, "product_on_gpu"], FORCED, umask=0)
    assert all(stat.S_IMODE(path.stat().st_mode) & 0o77 == 0 for path in [machine.folder, *machine.folder.iterdir()])


def test_an_open_folder_is_refused(machine):
    machine.folder.mkdir()
    machine.folder.chmod(0o770)
    assert "its mode is not 0700" in refusal(machine)


def test_a_link_for_a_folder_is_refused(machine):
    (machine.root / "elsewhere").mkdir(0o700)
    machine.folder.symlink_to("elsewhere")
    assert str(machine.folder) in refusal(machine)


@needs_root
def test_another_users_folder_is_refused(machine):
    machine.folder.mkdir(0o700)
    os.chown(machine.folder, NOBODY, NOBODY)
    assert "belongs to another user" in refusal(machine)


def socket_path(machine):
    return next(machine.folder.glob("*.socket"))


@needs_root
def test_it_answers_no_other_user(machine):
    machine.run([SCENES, "product_on_gpu"], FORCED)
    path = socket_path(machine)
    # Even if the folder has been opened since.
    for each in (machine.folder, path):
        each.chmod(0o777)
    code = f"""if True:
        import os, socket
        os.chdir({str(machine.folder)!r})
        os.setuid({NOBODY})
        own = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        own.connect({path.name!r})
        try:
            own.send(b"\\0")
            assert own.recv(100) == b""
        except ConnectionError:
            pass
    """
    machine.run([sys.executable, "-c", code])
    assert machine.services()


@needs_root
def test_a_client_trusts_no_other_users_socket(machine):
    machine.run([SCENES, "product_on_gpu"], FORCED)
    name = socket_path(machine).name
    machine.run([COMMAND, "stop"])
    code = f"""if True:
        import os, socket
        os.chdir({str(machine.folder)!r})
        own = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        own.bind({name!r})
        os.setuid({NOBODY})
        own.listen()
        print(flush=True)
        input()
    """
    machine.start([sys.executable, "-c", code]).stdout.readline()
    assert "another user's process" in refusal(machine)


@pytest.mark.parametrize(
    "other", [{"CUDA_VISIBLE_DEVICES": "0"}, {"LSB_JOBID": "7"}, {"CUDA_HOME": "toolkit"}], ids=str
)
def test_a_client_that_differs_gets_another_service(machine, other):
    (machine.root / "toolkit/lib").mkdir(parents=True)
    (machine.root / "toolkit/lib/libcusparse.so.12").touch()
    for settings in ({}, other, {"GPUBLAS_PRECISION": "tf32", "GPUBLAS_THREADS": "1"}):
        machine.run([SCENES, "product_on_gpu"], FORCED | settings | {"GPUBLAS_SERVICE_IDLE": "60"}, cwd=machine.root)
    assert len(machine.services()) == 2
    assert "A service for other programs" in machine.info()


def test_each_client_has_its_own_arithmetic(machine):
    code = """
        force_gpu()
        a = np.full((256, 256), 1 + 2**-20, "f4")
        exact = (a @ np.eye(256, dtype="f4") == a).all()
        print("paused", flush=True)
        sys.stdin.readline()
        print(exact, gpublas.gpublas_counter(9) > 0)
    """
    others = [machine.start_paused(code, {"GPUBLAS_PRECISION": word}) for word in ("tf32", "emulated")]
    assert machine.finish(machine.start_paused(code))[0] == "True False\n"
    assert machine.finish(others[1])[0] == "True True\n"
    assert len(machine.services()) == 1


def test_nonsense_at_the_socket_harms_nobody(machine, monkeypatch):
    machine.run([SCENES, "product_on_gpu"], FORCED)
    service = machine.service()
    monkeypatch.chdir(machine.folder)
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as silent:
        silent.connect(socket_path(machine).name)
        for message in (b"\xff" * 5000, b"\3\xff", b"\3\0\xff\xff\xff\xff", b"\3", b""):
            with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as own:
                own.connect(socket_path(machine).name)
                own.send(message)
        machine.run([SCENES, "product_on_gpu"], FORCED)
    wait_until(lambda: "clients                1\n" in machine.info())
    assert machine.services() == [service]
