"""The service and its clients are killed and stopped in the midst of whole programs."""

import os
import random
import re
import signal
import time

import pytest
from conftest import COMMAND, SCENES, wait_until

# Works until it is told to end, and says whenever the GPU has completed a round.
WORKER = """
    import select
    force_gpu()
    a = np.eye(300) + 1
    while not select.select([sys.stdin], [], [], 0)[0]:
        on_gpu = product(400)
        assert np.allclose(np.linalg.solve(a, np.full(300, 301.0)), 1)
        if on_gpu:
            print(flush=True)
"""


def await_new_round(worker):
    os.set_blocking(worker.stdout.fileno(), False)
    worker.stdout.buffer.read()
    for _ in range(2):
        wait_until(worker.stdout.buffer.read)
    os.set_blocking(worker.stdout.fileno(), True)


def test_calls_outlive_the_service_again_and_again(machine):
    moments = random.Random(1)
    worker = machine.start(machine.python(WORKER))
    for fate in [signal.SIGKILL] * 5 + [signal.SIGSTOP, signal.SIGTERM]:
        await_new_round(worker)
        service = machine.service()
        time.sleep(moments.random() / 20)
        os.kill(service, fate)
        wait_until(lambda gone=service: gone not in machine.services())
    await_new_round(worker)
    assert machine.finish(worker)[1].count("\n") <= 1


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP])
def test_it_meets_that_fate_as_it_starts(machine, fate):
    machine.run([COMMAND, "run", "--", "true"], {"STANDIN_START_MS": "3000"})
    os.kill(machine.service(), fate)
    assert machine.run([SCENES, "product_on_gpu"], {"GPUBLAS_MODE": "gpu"}) == ("", "")


def test_a_stop_between_calls_is_silent_and_promises_last(machine):
    code = """
        force_gpu()
        a = np.ones((1000, 1000))
        assert gpublas.gpublas_promise_unchanged(ctypes.c_void_p(a.ctypes.data), ctypes.c_size_t(a.nbytes))
        pause()
        assert product() and (a @ np.ones(1000) == 1000).all()
        sent = gpublas.gpublas_counter(4)
        assert (a @ np.ones(1000) == 1000).all() and 0 < gpublas.gpublas_counter(4) - sent < a.nbytes / 10
    """
    client = machine.start_paused(code)
    machine.run([COMMAND, "stop"])
    assert not machine.services()
    assert machine.finish(client) == ("", "")


def test_a_client_that_is_stopped_or_killed_holds_up_nobody(machine):
    moments = random.Random(2)
    worker = machine.start(machine.python(WORKER))
    for _ in range(4):
        await_new_round(worker)
        time.sleep(moments.random() / 20)
        worker.send_signal(signal.SIGSTOP)
        machine.run_python("force_gpu(); assert product()")
        worker.send_signal(signal.SIGCONT)
    await_new_round(worker)
    service = machine.service()
    worker.kill()
    assert machine.finish(worker, -signal.SIGKILL)[1] == ""
    wait_until(lambda: set(re.findall(r"memory +(\d+) MiB of GPU memory", machine.info())) == {"0"})
    assert service in machine.services()
