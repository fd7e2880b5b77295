"""Where simulated studies run: on every core, or on a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

from joblib import Parallel, parallel_config

from rdm_task.common.errors import UserError


@contextmanager
def workers(scheduler: str | None) -> Iterator[Parallel]:
    if scheduler is None:
        yield Parallel(n_jobs=-1, return_as="generator")
        return
    try:
        from distributed import Client

        client = Client(scheduler, timeout=10)
    except ImportError as error:
        raise UserError("A cluster needs Dask. Install this project's 'cluster' extra.") from error
    except (OSError, ValueError) as error:
        raise UserError(f"No Dask scheduler answers at {scheduler}. Check the address.") from error
    with client, parallel_config(backend="dask"):
        yield Parallel(n_jobs=-1, return_as="generator")
