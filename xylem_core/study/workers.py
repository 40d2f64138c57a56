"""Where samples are processed: in this process, in one process for each GPU, or on a dask cluster."""

import logging
import multiprocessing
import os
import threading
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from importlib.util import find_spec

from xylem_core.errors import InputError
from xylem_core.progress import Progress, prefixed
from xylem_core.study.pipeline import Outcome, Plan, process
from xylem_core.study.samples import Sample

_log = logging.getLogger(__name__)
CONNECT_SECONDS = 15
_DIED = "The worker died on this image, perhaps for lack of memory. Run it alone with `xylem segment`."


def process_all(
    samples: list[Sample], plan: Plan, devices: list[str], scheduler: str | None, progress: Progress
) -> Generator[tuple[int, Outcome], None, None]:
    """Each sample's place in the list and its outcome, in the order in which they finish."""
    if not scheduler and len(devices) == 1:
        for place, sample in enumerate(samples):
            yield place, process(sample, plan, prefixed(progress, sample.name))
        return
    with _cluster(scheduler) if scheduler else _devices(devices) as (executor, work, died):
        places = {executor.submit(work, sample, plan): place for place, sample in enumerate(samples)}
        for future in as_completed(places):
            failed = isinstance(future.exception(), died)
            yield places[future], Outcome("failed", _DIED) if failed else future.result()


# An executor, the function to give it, and the error by which it says that a worker died.
Workers = Iterator[tuple[Executor, Callable[[Sample, Plan], Outcome], type[Exception]]]


@contextmanager
def _devices(devices: list[str]) -> Workers:
    """Each thread has one device, and a process for it that is started again if it dies."""
    own, idle, pools = threading.local(), list(devices), ExitStack()

    def work(sample: Sample, plan: Plan) -> Outcome:
        if not hasattr(own, "pool"):
            pool = ProcessPoolExecutor(
                1, multiprocessing.get_context("spawn"), _end_with_parent
            )  # CUDA cannot fork
            own.pool, own.device = pools.enter_context(pool), getattr(own, "device", None) or idle.pop()
        try:
            plan = replace(plan, segmenting=replace(plan.segmenting, device=own.device))
            return own.pool.submit(process, sample, plan).result()
        except BrokenProcessPool:
            del own.pool
            raise

    threads = ThreadPoolExecutor(len(devices))
    with pools:
        try:
            yield threads, work, BrokenProcessPool
        finally:
            threads.shutdown(cancel_futures=True)


def _end_with_parent() -> None:
    """The workers of a killed batch would otherwise hold their GPUs for ever."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Workers:
    """The scheduler gives a lost worker's image to another, which takes up the section where it stands."""
    if not find_spec("distributed"):
        raise InputError('--scheduler needs dask. Install it with: pip install ".[cluster]"')
    import distributed

    try:
        with distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False) as client:
            if not (threads := client.nthreads()):
                _log.info("Waiting for a worker to join %s.", address)
            elif max(threads.values()) > 1:
                _log.warning("Start workers with --nthreads 1, or images will wait on busy ones.")
            yield client.get_executor(pure=False), process, distributed.KilledWorker
    except Exception as error:  # `process` raises nothing, so this is the cluster's doing
        raise InputError(
            f"The dask cluster at {address} failed or does not answer ({error!r}). Check that it "
            "runs and that its workers have this version of Xylem, then run the same command again."
        ) from error
