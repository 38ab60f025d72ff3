"""The same independent jobs in this process, in local workers or on a Dask cluster."""

import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

from drivestyle_ros.errors import InputError


@dataclass(frozen=True)
class Workers:
    jobs: int = 1
    scheduler: str = ""

    def map[Job, Result](
        self, work: Callable[[Job], Result], items: Sequence[Job], label: str
    ) -> list[Result]:
        """Results in the order of `items`, with a progress bar on a terminal."""
        from tqdm import tqdm

        def collected(results: Iterator[Result]) -> list[Result]:
            return list(tqdm(results, label, len(items), leave=False, disable=None, delay=1))

        if not self.scheduler and min(self.jobs, len(items)) <= 1:
            return collected(map(work, items))
        with self._executor() as executor:
            return collected(executor.map(work, items))

    @contextmanager
    def _executor(self) -> Iterator[Executor]:
        if not self.scheduler:
            # Forking a process that has started Polars or Numba threads can deadlock.
            context = multiprocessing.get_context("spawn")
            with ProcessPoolExecutor(self.jobs, context) as pool:
                yield pool
            return
        try:
            from distributed import Client
        except ImportError as error:
            raise InputError("--scheduler needs: pip install 'drivestyle_ros[dask]'") from error
        with Client(self.scheduler) as client:
            yield client.get_executor(pure=False)
