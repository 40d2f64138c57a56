"""Where samples are processed: in this process, in one process for each GPU, or on a dask cluster."""

import logging
import multiprocessing
import os
import threading
from collections.abc import Callable, Generator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from dataclasses import replace
from importlib.util import find_spec
from queue import SimpleQueue

from xylem_core.errors import InputError
from xylem_core.progress import Progress
from xylem_core.study.pipeline import Outcome, Plan, process
from xylem_core.study.samples import Sample

_log = logging.getLogger(__name__)
CONNECT_SECONDS = 15
_DIED = "The worker died on this image, perhaps for lack of memory. Run it alone with `xylem segment`."

# Each sample's place in the list and its outcome, in the order in which they finish.
Finished = Generator[tuple[int, Outcome], None, None]


def in_turn(samples: list[Sample], plan: Plan, progress_of: Callable[[int], Progress]) -> Finished:
    for place, sample in enumerate(samples):
        yield place, process(sample, plan, progress_of(place))


def on_devices(samples: list[Sample], plan: Plan, devices: list[str]) -> Finished:
    def new_pool() -> ProcessPoolExecutor:
        # CUDA does not survive a fork.
        return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _end_with_parent)

    def run(place: int) -> tuple[int, Outcome]:
        device = idle.get()
        own = replace(plan, segmenting=replace(plan.segmenting, device=devices[device]))
        try:
            return place, pools[device].submit(process, samples[place], own).result()
        except BrokenProcessPool:
            pools[device] = new_pool()
            return place, Outcome("failed", _DIED)
        finally:
            idle.put(device)

    pools, threads = [new_pool() for _ in devices], ThreadPoolExecutor(len(devices))
    idle: SimpleQueue[int] = SimpleQueue()
    for device in range(len(devices)):
        idle.put(device)
    try:
        for future in as_completed([threads.submit(run, place) for place in range(len(samples))]):
            yield future.result()
    finally:
        for executor in (threads, *pools):
            executor.shutdown(cancel_futures=True)


def _end_with_parent() -> None:
    """The workers of a killed batch would otherwise hold their GPUs for ever."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def on_cluster(samples: list[Sample], plan: Plan, address: str) -> Finished:
    """The scheduler gives a lost worker's image to another, which takes up the section where it stands."""
    if not find_spec("distributed"):
        raise InputError('--scheduler needs dask. Install it with: pip install ".[cluster]"')
    import distributed

    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No dask scheduler answers at {address}. Start one with `dask scheduler`, or do without."
        ) from error
    with client:
        if not (threads := client.nthreads()):
            _log.info("Waiting for a worker to join %s.", address)
        elif max(threads.values()) > 1:
            _log.warning("Start workers with --nthreads 1, or images will wait on busy ones.")
        places = {client.submit(process, sample, plan, pure=False): n for n, sample in enumerate(samples)}
        for future in distributed.as_completed(places, loop=client.loop):
            try:
                outcome = future.result()
            except distributed.KilledWorker:
                outcome = Outcome("failed", _DIED)
            except Exception as error:  # `process` raises nothing, so this is the cluster's doing
                raise InputError(
                    f"The cluster at {address} failed ({error!r}). Check that it runs and that its "
                    "workers have this version of Xylem, then run the same command again."
                ) from error
            yield places[future], outcome
