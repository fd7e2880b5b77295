"""The table through which the likelihood and a density talk: a column for each trial.

A density is a function of such a table. It reads the response and the parameters, and writes the
density and the slopes of its logarithm. It is called by its address, so that each density is
compiled alone and only when a model needs it. The table's shape is fixed, so that the compiler
sees that its rows do not overlap, which it needs in order to vectorise.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic

from analysis.common.compiled import c_function, inlined
from analysis.ddm.kernels.parameters import DEFAULTS, PARAMETERS

IMPOSSIBLE = -1e200
"""Stands for the log of zero, and stays finite when many are added."""

N_PARAMETERS = len(PARAMETERS)
DRIFT = PARAMETERS.index("drift")
BOUND = PARAMETERS.index("bound")
NON_DECISION = PARAMETERS.index("non_decision_s")
START = PARAMETERS.index("start")
DRIFT_SD = PARAMETERS.index("drift_sd")
START_RANGE = PARAMETERS.index("start_range")
NON_DECISION_RANGE = PARAMETERS.index("non_decision_range_s")
COLLAPSE = PARAMETERS.index("collapse_per_s")

BY = N_PARAMETERS
"""Row BY + DRIFT holds the slope of the log density by the drift, and so on."""
STRETCH = 2 * N_PARAMETERS
"""Row STRETCH + DRIFT holds the slope of the drift by its linear predictor, and so on."""
RT, SIDE, EXPONENT, FACTOR, LOG_LIKELIHOOD, DECIDED, _HEIGHT = range(
    3 * N_PARAMETERS, 3 * N_PARAMETERS + 7
)
"""SIDE is 1 for the upper bound and -1 for the lower. The density is FACTOR·exp(EXPONENT), so that
its logarithm stays finite far into both tails. DECIDED is the chance that a trial was no lapse."""

LANES = 8
"""The most numbers in a processor's vector. A loop over a multiple of this has no slow tail."""
WIDTH = 31 * LANES
SHAPE = (_HEIGHT, WIDTH)

_SIGNATURE = numba.void(numba.types.CPointer(numba.float64), numba.int64)
_DEFAULTS = tuple(DEFAULTS.values())

Kernel = Callable[[Any, int], None]
"""Fills the first so many columns of the table at a pointer; see `table_at`."""


@inlined
def new_table() -> np.ndarray:
    """Its rows begin where the processor's vectors do, and hold the parameters' defaults."""
    memory = np.zeros(_HEIGHT * WIDTH + LANES)
    skipped = -(np.int64(memory.ctypes.data) // memory.itemsize) % LANES
    table = memory[skipped : skipped + _HEIGHT * WIDTH].reshape(SHAPE)
    for parameter in range(N_PARAMETERS):
        for i in range(WIDTH):
            table[parameter, i], table[STRETCH + parameter, i] = _DEFAULTS[parameter], 1.0
    return table


@inlined
def table_at(pointer: Any) -> np.ndarray:
    return numba.carray(pointer, SHAPE)


@inlined
def whole_vectors(count: int) -> int:
    return (count + LANES - 1) // LANES * LANES


@cache
def _compiled_kernel(kernel: Kernel) -> Any:
    return c_function(kernel, _SIGNATURE)


def address_of(kernel: Kernel) -> int:
    return int(_compiled_kernel(kernel).address)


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
