"""The same independent jobs in this process, in several or on a Dask cluster."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from threading import RLock

from polars import thread_pool_size
from tqdm import tqdm

from drivestyle_ros.core.sharing import shared_map
from drivestyle_ros.errors import InputError

MAX_UNASKED = 4  # processes; each holds a whole input in memory

tqdm.set_lock(RLock())  # its own is a semaphore, which needs a process to watch over it


def progress[Item](items: Iterable[Item] | None, label: str, count: int) -> "tqdm[Item]":
    """A bar, on a terminal only and after a second."""
    return tqdm(items, label, count, leave=False, disable=None, delay=1)


@dataclass(frozen=True)
class Workers:
    jobs: int = 1  # 0: one for each core
    scheduler: str = ""

    def map[Job, Result](
        self,
        work: Callable[[Job], Result],
        items: Sequence[Job],
        label: str,
        prepare: Callable[[], object] | None = None,
    ) -> list[Result]:
        """Results in the order of `items`, with a progress bar on a terminal.

        A further local process calls `prepare` before it is given a job.
        """
        with progress(None, label, len(items)) as bar:
            if not self.scheduler:
                cores = thread_pool_size()  # it knows of a container's limits
                processes = min(self.jobs or min(cores, MAX_UNASKED), len(items))
                return shared_map(work, items, processes, prepare, bar.update)
            try:
                from distributed import Client
            except ImportError as error:
                raise InputError("--scheduler needs: pip install 'drivestyle_ros[dask]'") from error
            with Client(self.scheduler) as client:
                results = []
                for result in client.get_executor(pure=False).map(work, items):
                    results.append(result)
                    bar.update()
                return results
