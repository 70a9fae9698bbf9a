import _thread
import signal
import threading

import numpy as np
import pytest
from scipy.spatial.distance import squareform

import cmpi_widget as cw
from cmpi_widget import robust
from cmpi_widget.homology import links
from cmpi_widget.homology.edges import all_vertices, sorted_edges
from cmpi_widget.kernels.stopping import interruptible_if

# Left alone, each of these takes about a minute.
LONG_CALLS = {
    "barcode": lambda X: cw.barcode(X, metric="precomputed"),
    "image_barcode": lambda X: cw.image_barcode(X, range(1, len(X)), metric="precomputed"),
    "match": lambda X: cw.match(X, range(len(X)), range(9), metric="precomputed"),
    "prevalence": lambda X: cw.prevalence(X, metric="precomputed", n_jobs=1),
    "weighted": lambda X: robust.weighted_barcode(X, np.zeros(len(X)), metric="precomputed"),
}


def noise(n):
    return squareform(np.random.default_rng(0).random(n * (n - 1) // 2))


def kernel_threads():
    return [thread for thread in threading.enumerate() if thread.name == "cmpi-kernel"]


@pytest.fixture(autouse=True)
def ctrl_c_is_heard():
    """A process that a shell starts in the background ignores it."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.slow
@pytest.mark.parametrize("name", LONG_CALLS)
def test_an_interrupt_ends_the_call_and_its_work(name):
    small = noise(40)
    before, over = cw.barcode(small, metric="precomputed"), threading.Event()

    def interrupt_the_sweep():
        while not over.wait(0.02):
            if kernel_threads() and not over.wait(0.5):
                return _thread.interrupt_main()

    threading.Thread(target=interrupt_the_sweep).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            LONG_CALLS[name](noise(2800))
    finally:
        over.set()
    for thread in kernel_threads():
        thread.join(10)
    assert not kernel_threads()
    np.testing.assert_array_equal(cw.barcode(small, metric="precomputed"), before)


def test_a_long_call_gives_its_answer_or_its_error_and_a_short_one_stays_here():
    @interruptible_if(lambda size: size != 1)
    def where(size):
        return threading.current_thread(), 1 / size

    assert where(1) == (threading.current_thread(), 1)
    assert where(2)[0].name == "cmpi-kernel" and where(2)[1] == 0.5
    with pytest.raises(ZeroDivisionError):
        where(0)


def test_a_sweep_in_several_stretches_is_the_sweep_in_one():
    vertices = all_vertices(noise(400))
    edges = sorted_edges(vertices, np.inf)
    apex, forks = links.add_edges(*links.empty_graph(400), edges)
    graph, split = links.empty_graph(400), 50_000
    assert len(edges) > links._STRETCH > split
    first, second = (links.add_edges(*graph, part) for part in np.split(edges, [split]))
    np.testing.assert_array_equal(apex, np.concatenate([first[0], second[0]]))
    np.testing.assert_array_equal(forks, np.vstack([first[1], np.add(second[1], (split, 0))]))
