"""The table through which the likelihood and a family's kernels talk.

It has a column for each process of each trial. A kernel reads the RT, the outcome and the
parameters. It writes the density or the survival function, and the gradient of its logarithm. The
density's kernel fills every column, and the survival's then replaces those that are `UNFINISHED`.

A kernel is called by its address, so that each is compiled alone and only when a model needs it.
The table's shape is fixed, so that the compiler sees that its rows do not overlap, which it needs
in order to vectorise.
"""

import ctypes
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic

from analysis.common.compiled import c_function, compiled, inlined
from analysis.models.family import MOST_PARAMETERS, STIMULUS_ROWS, Kernel
from analysis.models.fastmath import log

IMPOSSIBLE = -1e200
"""Stands for the log of zero, and stays finite when many are added."""
SHORTEST_S = 1e-9
"""No decision takes less."""
UNFINISHED = -1.0
"""The outcome of a process that had not ended by the RT. Any other is the way in which it ended."""

GUESS_ODDS = MOST_PARAMETERS
LAPSE_ODDS = MOST_PARAMETERS + 1
NOISE_SD = MOST_PARAMETERS + 2
DRIFT_POWER = MOST_PARAMETERS + 3
"""The first rows hold a family's parameters, in its own order, and these four follow."""
_PARAMETER_ROWS = DRIFT_POWER + 1
GRADIENT = _PARAMETER_ROWS
"""Row GRADIENT + p holds the derivative of the logarithm by the parameter in row p."""
LINK_DERIVATIVE = 2 * _PARAMETER_ROWS
"""Row LINK_DERIVATIVE + p holds that parameter's derivative by its linear predictor."""
RT = 3 * _PARAMETER_ROWS
OUTCOME = RT + 1
EXPONENT = RT + 2
FACTOR = RT + 3
"""A kernel's result is FACTOR·exp(EXPONENT), whose logarithm stays finite far into both tails."""
LOG_LIKELIHOOD = RT + 4
DECIDED = RT + 5
"""The probability that the trial was a decision, and no contaminant."""
DENSITY_ADDRESS = RT + 6
"""Its first cell lets a survival function integrate the density."""
LOG_LAPSE_DENSITY = RT + 7
"""What lapses add to the trial's likelihood. A kernel's error need only be small beside the sum."""
GIVEN = RT + 8
"""From here on are the rows of `Family.given`: a stimulus, and up to four settings."""
HEIGHT = GIVEN + STIMULUS_ROWS + 4

LANES = 8
"""The most numbers in a processor's vector. A loop over a multiple of this has no slow tail."""
WIDTH = 31 * LANES
"""The rows in use fit the processor's cache. An odd multiple keeps them off one another's lines."""

_SIGNATURE = numba.void(numba.types.CPointer(numba.float64), numba.int64)


@inlined
def new_table(defaults: np.ndarray, density: int) -> np.ndarray:
    """Its rows begin where the processor's vectors do."""
    memory = np.empty(HEIGHT * WIDTH + LANES)
    skipped = -(np.int64(memory.ctypes.data) // memory.itemsize) % LANES
    table = memory[skipped : skipped + HEIGHT * WIDTH].reshape((HEIGHT, WIDTH))
    for parameter in range(len(defaults)):
        for i in range(WIDTH):
            table[parameter, i] = defaults[parameter]
            table[GRADIENT + parameter, i] = 0.0
    for row in (GUESS_ODDS, LAPSE_ODDS, RT, OUTCOME, DECIDED):
        for i in range(WIDTH):
            table[row, i] = 0.0
    for i in range(WIDTH):
        table[LOG_LAPSE_DENSITY, i] = IMPOSSIBLE
    table[DENSITY_ADDRESS, 0] = density
    return table


@inlined
def table_at(pointer: Any) -> np.ndarray:
    """The first line of every kernel."""
    return numba.carray(pointer, (HEIGHT, WIDTH))


@inlined
def whole_vectors(count: int) -> int:
    return (count + LANES - 1) // LANES * LANES


@inlined
def unsigned_range(first: int, end: int) -> range:
    """An index that could be negative would count from the end, and could not be vectorised."""
    return range(np.uint64(first), np.uint64(end))


_failures: list[BaseException] = []


@dataclass(frozen=True, eq=False)
class PythonKernel:
    """A kernel that is not compiled. Its function gets the memory as a flat array, and the count.

    An exception cannot pass through the compiled caller, so it is kept for `raise_failure`.
    """

    function: Callable[[np.ndarray, int], None]
    size: Callable[[int], int]
    """Of the memory, for a count."""

    def __call__(self, pointer: Any, count: int) -> None:
        try:
            if not _failures:
                memory = (ctypes.c_double * self.size(count)).from_address(pointer)
                self.function(np.ctypeslib.as_array(memory), count)
        except BaseException as failure:
            _failures.append(failure)


def raise_failure() -> None:
    """To be called after compiled code that may have called a `PythonKernel`."""
    if _failures:
        raise _failures.pop()


@cache
def _c_function(kernel: Kernel) -> Any:
    if isinstance(kernel, PythonKernel):
        return ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64)(kernel)
    return c_function(kernel, _SIGNATURE)


def address_of(kernel: Kernel | None) -> int:
    if isinstance(kernel, PythonKernel):
        return ctypes.cast(_c_function(kernel), ctypes.c_void_p).value or 0
    return 0 if kernel is None else int(_c_function(kernel).address)


@intrinsic
def fill(_: Any, address: Any, table: Any, count: Any) -> Any:
    """fill(address, table, count) calls the kernel at an address, from compiled code."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address, table, count = arguments
        data = context.make_array(signature.args[1])(context, builder, table).data
        kind = numba.types.ExternalFunctionPointer(_SIGNATURE, get_pointer=None)
        builder.call(
            builder.inttoptr(address, context.get_function_pointer_type(kind)), [data, count]
        )

    return numba.void(numba.int64, table, numba.int64), generate


def log_terms(
    kernels: Sequence[Kernel],
    rt_s: np.ndarray,
    outcome: np.ndarray,
    values: Sequence[np.ndarray],
) -> np.ndarray:
    """The logarithm of what the kernels give in turn, for arrays that broadcast together."""
    shape = np.broadcast(rt_s, outcome, *values).shape

    def one_or_all(array: np.ndarray) -> np.ndarray:
        whole = array if array.size == 1 or array.shape == shape else np.full(shape, array)
        return np.require(whole.ravel(), float, "W")

    found = np.empty(shape)
    addresses = np.array([address_of(kernel) for kernel in kernels])
    rows = np.array([RT, OUTCOME, *range(len(values))])
    inputs = tuple(map(one_or_all, (rt_s, outcome, *values)))
    _fill_log_terms(addresses, rows, inputs, found.reshape(-1))
    return found


@compiled
def _fill_log_terms(
    addresses: np.ndarray, rows: np.ndarray, inputs: tuple[np.ndarray, ...], found: np.ndarray
) -> None:
    table = new_table(np.zeros(len(rows)), addresses[0])
    for first in range(0, len(found), WIDTH):
        count = min(WIDTH, len(found) - first)
        for index in range(len(rows)):
            source, target = inputs[index], table[rows[index]]
            if len(source) > 1:
                piece = source[first:]
                for i in range(count):
                    target[i] = piece[i]
            elif first == 0:
                for i in range(count):
                    target[i] = source[0]
        for address in addresses:
            fill(address, table, count)
        results = found[first:]
        for i in range(count):
            value = table[EXPONENT, i] + log(table[FACTOR, i])
            is_possible = (value > IMPOSSIBLE) & (table[RT, i] < math.inf)
            value = value if is_possible else -math.inf
            # The RT, drift, bound or non-decision time.
            is_unknown = math.isnan(table[RT, i] + table[0, i] + table[1, i] + table[2, i])
            results[i] = math.nan if is_unknown else value
