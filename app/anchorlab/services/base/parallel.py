"""Run independent tasks on this machine's cores, or on the Dask cluster that the settings name."""

import gc
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Future, wait
from contextlib import AbstractContextManager, contextmanager, nullcontext
from importlib import import_module
from typing import Any, TypeAlias

import loky

from anchorlab.core.errors import UserError
from anchorlab.services.base.settings import Settings

Task: TypeAlias = Callable[[], None]  # can be pickled, and is safe to run twice

_MOST_CORES = 6  # by default; with more processes, an import could need over 3 GB of memory
_OBJECTS_PER_COLLECTION = 200_000  # at the default of 700, looking for garbage is a tenth of a task's time
_POLL_SECONDS = 0.5
_IDLE_SECONDS = 30  # after which a process ends, also on Windows, which does not tell it that its parent has gone
_CONNECT_SECONDS = 10
_WITHOUT_WORKERS_SECONDS = 60


def running(settings: Settings, tasks: Sequence[Task]) -> AbstractContextManager[Iterator[int]]:
    """Start the tasks. The block may do other work, and then iterates to wait: each item is the number done so far.

    Leaving the block stops whatever is still running. A single task runs in this process, unless Dask is named.
    """
    if tasks and settings.dask_scheduler:
        return _on_dask(settings.dask_scheduler, tasks)
    if len(tasks) > 1 and (cores := cores_of(settings)) > 1:
        return _on_cores(min(cores, len(tasks)), tasks)
    return nullcontext(_one_by_one(tasks))


def cores_of(settings: Settings) -> int:
    """How many of this machine's cores one piece of work may use."""
    return settings.cores or min(int(loky.cpu_count()), _MOST_CORES)


def _one_by_one(tasks: Sequence[Task]) -> Iterator[int]:
    for done, task in enumerate(tasks):
        yield done
        task()


def _awaited(futures: Sequence[Future[None]], check: Callable[[], None] = lambda: None) -> Iterator[int]:
    waiting = set(futures)
    while waiting:
        yield len(futures) - len(waiting)
        check()
        done, waiting = wait(waiting, _POLL_SECONDS, FIRST_COMPLETED)
        for future in done:
            future.result()


@contextmanager
def _on_cores(cores: int, tasks: Sequence[Task]) -> Iterator[Iterator[int]]:
    """loky's processes talk through pipes, and unlike the standard library's do not run the calling script again."""
    pool = loky.ProcessPoolExecutor(cores, timeout=_IDLE_SECONDS, initializer=_prepare, initargs=(os.getpid(),))
    try:
        yield _awaited([pool.submit(task) for task in tasks])
    except BrokenExecutor as error:
        raise UserError(
            "A process that was reading the notes was stopped, perhaps for want of memory, so nothing was saved. "
            "Try again, or set ANCHORLAB_CORES to a smaller number."
        ) from error
    finally:
        pool.shutdown(kill_workers=True)


def _prepare(parent: int) -> None:
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    _end_with_parent(parent)


def _end_with_parent(parent: int) -> None:
    """A parent that is killed cannot stop its pool, so each process watches for that."""

    def watch() -> None:
        while os.name == "nt" or os.getppid() == parent:
            time.sleep(_POLL_SECONDS)
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _on_dask(address: str, tasks: Sequence[Task]) -> Iterator[Iterator[int]]:
    def failure(problem: str) -> UserError:
        return UserError(
            f"The Dask scheduler at {address} {problem}, so nothing was saved. "
            "Check the cluster, or unset ANCHORLAB_DASK_SCHEDULER to work on this machine."
        )

    try:
        distributed: Any = import_module("distributed")
    except ModuleNotFoundError as error:
        raise UserError(
            "ANCHORLAB_DASK_SCHEDULER is set, but Dask is not installed. Run: pip install 'anchorlab[dask]'"
        ) from error

    class Client(distributed.Client):  # type: ignore[misc]
        def start(self, **options: Any) -> None:
            """A client that failed to connect would otherwise try to close as Python exits, and hang there."""
            try:
                super().start(**options)
            except Exception:
                self.close()
                raise

    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:  # the last is what missing TLS settings give
        with_tls = " with the TLS certificates that are set" if address.startswith("tls:") else ""
        raise failure(f"cannot be reached{with_tls}") from error
    had_workers_at = time.monotonic()

    def check() -> None:
        nonlocal had_workers_at
        try:
            has_workers = client.nthreads()
        except (OSError, RuntimeError) as error:
            raise failure("was lost") from error
        if has_workers:
            had_workers_at = time.monotonic()
        elif time.monotonic() - had_workers_at > _WITHOUT_WORKERS_SECONDS:
            raise failure("has no workers")

    with client:
        executor = client.get_executor(pure=False)
        try:
            yield _awaited([executor.submit(task) for task in tasks], check)
        except distributed.KilledWorker as error:
            raise failure("lost several workers to one task, perhaps for want of memory") from error
        except CancelledError as error:
            raise failure("was lost") from error
