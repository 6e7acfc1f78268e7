"""Programs that would be harmed by having CUDA in their process, or on their GPU."""

import importlib.util

import pytest
from conftest import ON_STAND_IN, SCENES, stand_in_only, wait_until

CUDA = """
    def start_cuda():
        cuda, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
        assert cuda.cuInit(0) == 0 and cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
        cuda.cuCtxSetCurrent(context)
        return cuda

    def in_child(body):
        if os.fork() == 0:
            body()
            os._exit(0)
        assert os.wait()[1] == 0

    force_gpu()
"""


def test_a_forked_child_can_start_cuda_and_its_calls_reach_the_gpu(machine):
    code = """
    assert product()
    in_child(lambda: (start_cuda(), product() or sys.exit(1)))
    assert product()
    """
    # Python 3.12 warns of any fork in a process with threads.
    assert machine.run_python(CUDA + code, {"PYTHONWARNINGS": "ignore::DeprecationWarning"}) == ""


@pytest.mark.parametrize("use", ["torch.ones(9, device='cuda').sum().item()", "int(cupy.ones(9).sum())"])
def test_a_forked_child_can_use_its_framework(machine, use):
    module = "torch" if "torch" in use else "cupy"
    if ON_STAND_IN or importlib.util.find_spec(module) is None:
        pytest.skip(f"it needs {module} and a real GPU")
    machine.run_python(
        CUDA
        + f"    import {module}\n    assert product()\n    in_child(lambda: {use} == 9 and product() or sys.exit(1))"
    )


def test_visible_devices_may_be_set_after_products(machine):
    code = """
    assert product()
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    assert ctypes.CDLL("libcuda.so.1").cuInit(0) == 100
    assert product()
    """
    assert machine.run_python(CUDA + code) == ""


def test_the_address_space_is_the_programs(machine):
    code = "import mmap; force_gpu(); assert product(); mmap.mmap(-1, 40 << 30, mmap.MAP_PRIVATE, 0)"
    assert machine.run(["prlimit", f"--as={48 << 30}", *machine.python(code)]) == ("", "")


def test_the_program_closes_every_descriptor(machine):
    code = f"""
        force_gpu()
        assert product()
        os.closerange(3, 1000)
        files = [open("{machine.root}/%d" % number, "w+b") for number in range(20)]
        assert product() and np.allclose(np.linalg.inv(np.eye(300) * 2).sum(), 150)
        gpublas.gpublas_release_gpu_memory()
        assert all(os.fstat(file.fileno()).st_size == 0 for file in files)
    """
    assert machine.run_python(code) == ""


@pytest.mark.parametrize(
    "order_of_events",
    ["cuda = start_cuda(); assert product(order)", "assert product(order); cuda = start_cuda(); time.sleep(pause)"],
)
def test_the_programs_cuda_finds_the_memory_free(machine, order_of_events):
    # The stand-in starts at once, where a real driver takes longer than this pause.
    code = f"""
    order, spared, pause = {(1500, 32 << 20, 0.5) if ON_STAND_IN else (20000, 2 << 30, 0)}
    {order_of_events}
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    cuda.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total))
    assert cuda.cuMemAlloc_v2(ctypes.byref(ctypes.c_void_p()), ctypes.c_size_t(total.value - spared)) == 0, total.value - free.value
    """
    assert machine.run_python(CUDA + code) == ""


def test_the_hosts_threads_are_left_alone_during_the_start(machine):
    code = """
        import threading, threadpoolctl
        threads = lambda: [each["num_threads"] for each in threadpoolctl.threadpool_info() if each["internal_api"] == "openblas"]
        threadpoolctl.threadpool_limits(4, "blas")
        caller = threading.Thread(target=lambda: [product(700) for _ in range(5)])
        caller.start()
        while caller.is_alive():
            assert threads() == [4]
    """
    assert machine.run_python(code, {"STANDIN_START_MS": "2000", "GPUBLAS_START": "now"}) == ""


@stand_in_only
def test_a_gpu_in_exclusive_mode_is_left_to_the_program(machine):
    exclusive = {"STANDIN_EXCLUSIVE": "1"}
    code = """
    gpublas.gpublas_set_mode(0)
    assert gpublas.gpublas_warm_up() == 0 and not product(700)
    start_cuda()
    """
    (line,) = machine.run_python(CUDA + code, exclusive).splitlines()
    assert "exclusive mode" in line
    assert machine.run([SCENES, "product_on_gpu"], exclusive | {"GPUBLAS_MODE": "gpu"}) == ("", "")
    wait_until(lambda: not machine.services(), 5)


@stand_in_only
@pytest.mark.parametrize("service", ["on", "off"])
def test_launches_are_cut_to_fit_a_watchdog(machine, service):
    slow = {"STANDIN_WATCHDOG": "1", "STANDIN_DOUBLE_PENALTY": "30000000", "STANDIN_DOUBLE_MS": "0 9"}
    settings = slow | {"GPUBLAS_MODE": "gpu", "GPUBLAS_SERVICE": service}
    assert machine.run([SCENES, "every_routine", "product_on_gpu"], settings) == ("", "")
