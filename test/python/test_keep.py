import gc
import mmap
import weakref

import gpublas
import numpy as np
import pytest
from scipy.linalg.blas import dger
from scipy.sparse.linalg import eigsh


def bytes_up_for(matrix):
    with gpublas.profile(quiet=True) as p:
        np.testing.assert_allclose(matrix @ np.ones(matrix.shape[1]), matrix.sum(axis=1))
    return sum(row.bytes_up for row in p.rows)


@pytest.mark.parametrize("order", "CF")
def test_only_the_vectors_travel(gpu, order):
    a = np.random.default_rng(3).random((300, 200)).copy(order)
    with gpublas.keep(a) as is_held:
        with gpublas.keep(a.T), gpublas.keep(a.ravel("K")[:100]):
            pass
        assert is_held and 0 < bytes_up_for(a) < a.nbytes / 10
    a += 1
    assert bytes_up_for(a) >= a.nbytes


def test_an_iterative_method_gets_its_answer(gpu):
    a = np.random.default_rng(4).random((200, 200))
    a = a + a.T
    expected = np.linalg.eigvalsh(a)[-2:]
    with gpublas.keep(a):
        np.testing.assert_allclose(eigsh(a, 2, which="LA")[0], expected)


def test_reuse_keeps_a_matrix_until_it_changes(python, gpu):
    script = """
        import mmap, os, sys, gpublas, numpy as np
        # Its small pages are enough for threads to share the check.
        memory = mmap.mmap(-1, 8 * 4000**2, **({"flags": mmap.MAP_PRIVATE} if os.name == "posix" else {}))
        a, x = np.frombuffer(memory).reshape(4000, 4000), np.ones(4000)
        a[:] = 1
        def multiply(times):
            with gpublas.profile(quiet=True) as p:
                assert all((a @ x).sum() == total for total in [a.sum()] * times)
            return sum(row.bytes_up for row in p.rows)
        if "not available" in str(gpublas.info()) and "CAP_IPC_LOCK" not in str(gpublas.info()):
            sys.exit(print("skipped"))
        for reuse, setting in [("auto", "auto"), (" OFF", "off"), ("on", "on"), (False, "off"), (True, "on")]:
            gpublas.install(reuse=reuse)
            assert os.environ["GPUBLAS_REUSE"] == setting
        with gpublas.mode("gpu"):
            multiply(4)
            assert multiply(3) < a.nbytes / 10
            a[3900, 7] = 5
            assert multiply(1) >= a.nbytes
    """
    if "skipped" in python(script).stdout:
        pytest.skip("this system cannot watch pages")


def test_arrays_and_their_bases_are_read_only_meanwhile():
    base = np.ones((8, 8))
    view, fixed = base[2:], np.ones(3)
    fixed.flags.writeable = False
    with pytest.raises(KeyError), gpublas.keep(base, view, fixed):
        with gpublas.keep(view):
            pass
        for array in (base, view, base.T):
            with pytest.raises(ValueError, match="read-only"):
                array[0] = 2
        raise KeyError
    assert base.flags.writeable and view.flags.writeable and not fixed.flags.writeable
    assert not gpublas.is_installed()


def test_blocks_may_end_in_any_order():
    base = np.ones((8, 8))
    view = base[2:]
    first, second = gpublas.keep(view), gpublas.keep(base)
    first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
    assert not base.flags.writeable
    second.__exit__(None, None, None)
    assert base.flags.writeable and view.flags.writeable


def test_an_array_that_could_not_be_unlocked_is_not_locked():
    foreign = np.lib.stride_tricks.as_strided(np.ones(8))
    with gpublas.keep(foreign, np.ones(0)):
        pass
    assert foreign.flags.writeable


def test_the_array_lives_as_long_as_the_block():
    a = np.ones(8)
    reference = weakref.ref(a)
    with gpublas.keep(a):
        del a
        gc.collect()
        assert reference() is not None
    assert reference() is None


@pytest.mark.parametrize("order", [10, 300])
@pytest.mark.parametrize("is_shared", [False, True])
@pytest.mark.parametrize("way", ["older view", "dger"])
def test_a_change_is_noticed_before_the_next_use(gpu, order, is_shared, way):
    memory = np.frombuffer(mmap.mmap(-1, 8 * order**2)) if is_shared else np.empty(order**2)
    a = memory.reshape(order, order)
    a[:] = 1
    older, x, unit = a.T, np.ones(order), np.eye(order)[order // 2]
    with gpublas.keep(a) as is_held:
        assert is_held and bytes_up_for(a) < a.nbytes
        if way == "dger":
            dger(2, unit, unit, a=older, overwrite_a=True)
        else:
            older[order // 2, order // 2] += 2
        np.testing.assert_array_equal(a @ x, order + 2 * unit)
    assert a.flags.writeable


@pytest.mark.parametrize(
    "bad, error, words",
    [
        ([1.0], TypeError, "not list"),
        (np.arange(3), TypeError, "int64"),
        (np.ones((4, 4))[:, :2], ValueError, "contig"),
    ],
)
def test_what_cannot_be_kept_is_refused(bad, error, words):
    good = np.ones(3)
    with pytest.raises(error, match=words), gpublas.keep(good, bad):
        pass
    assert good.flags.writeable
