"""How hot loops are compiled, and where the compiled code is kept."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs

Function = TypeVar("Function", bound=Callable[..., Any])

# Enough freedom to vectorise sums, while NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract", "reassoc", "arcp", "nsz"},
}


def _cache_folder() -> str:
    """Numba does not notice a change in a function that another file calls, so name the folder
    after all the compiled sources. It lies outside the package, which may be read-only."""
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.parent.rglob("*.py")))
    digest = hashlib.sha256(
        b"".join(text for text in sources if b"analysis.common.compiled" in text)
    )
    base = getattr(numba.config, "CACHE_DIR", "") or platformdirs.user_cache_dir("rdm-task", False)
    return str(Path(base) / digest.hexdigest()[:16])


_CACHE_FOLDER = _cache_folder()


def compiled(function: Function) -> Function:
    """Compile on first use, and keep the result for later runs."""
    settings = vars(numba.config)
    usual, settings["CACHE_DIR"] = settings["CACHE_DIR"], _CACHE_FOLDER
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # nowhere to write
        return cast(Function, numba.njit(**_OPTIONS)(function))
    finally:
        settings["CACHE_DIR"] = usual


def inlined(function: Function) -> Function:
    """Compile into the caller, so that the caller's loop can be vectorised."""
    return cast(
        Function, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)
    )
