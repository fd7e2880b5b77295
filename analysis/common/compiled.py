"""How hot loops are compiled, and where the compiled code is kept."""

import hashlib
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs

Function = TypeVar("Function", bound=Callable[..., Any])

# Enough freedom to vectorise sums, while NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"contract", "reassoc", "arcp", "nsz"},
}
_NOT_FOR_PYTHON: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_ROOT = Path(__file__).parents[2]


def compiled(function: Function) -> Function:
    """Compile on first use, and keep the result for later runs. A call releases the GIL."""
    return cast(Function, _kept(numba.njit, function, nogil=True))


def helper(function: Function) -> Function:
    """Compile for other compiled code alone, which takes less time."""
    return cast(Function, numba.njit(**_NOT_FOR_PYTHON, **_OPTIONS)(function))


def pasted(function: Function) -> Function:
    """Compile as a part of its one caller. Each level of `helper`s compiles all below it again."""
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """Compile into the caller, so that the caller's loop can be vectorised."""
    return cast(Function, numba.njit(forceinline=True, **_NOT_FOR_PYTHON, **_OPTIONS)(function))


def c_function(function: Callable[..., Any], signature: Any) -> Any:
    """Compile now, as a function that other compiled code can call by its `address`."""
    return _kept(numba.cfunc, function, signature)


def as_argument(function: Any, signature: Any) -> Any:
    """A `compiled` function as a value, which other compiled code can be given and can call."""
    function.compile(signature.args)
    return numba.types.CompileResultWAP(function.overloads[signature.args])


def _kept(compiler: Any, function: Callable[..., Any], *signature: Any, **options: bool) -> Any:
    settings = vars(numba.config)
    usual = settings["CACHE_DIR"]
    # Outside the package, which may be read-only.
    base = Path(usual or platformdirs.user_cache_dir("rdm-task", False))
    settings["CACHE_DIR"] = str(base / _digest(function.__module__))
    try:
        return compiler(*signature, cache=True, **options, **_OPTIONS)(function)
    except RuntimeError:  # nowhere to write
        return compiler(*signature, **options, **_OPTIONS)(function)
    finally:
        settings["CACHE_DIR"] = usual


@cache
def _digest(module: str) -> str:
    """Of a module's source and of all that it imports from this package. Numba itself does not
    notice a change in a function or constant that comes from another file."""
    path = _ROOT.joinpath(*module.split(".")).with_suffix(".py")
    if not path.is_file():
        return ""
    source = path.read_bytes()
    imported = re.findall(rb"^from (analysis\.[\w.]+) import", source, re.MULTILINE)
    digests = "".join(_digest(name.decode()) for name in imported)
    return hashlib.sha256(source + digests.encode()).hexdigest()[:16]
