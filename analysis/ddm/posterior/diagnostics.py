"""Rank-normalised R-hat and bulk effective sample size (Vehtari et al. 2021).

ArviZ gives the same numbers, but takes seconds to load and goes through parameters one by one.
"""

import numpy as np
from scipy import fft, special

_AT_ONCE = 32


def diagnose(draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """R-hat and the ESS of each parameter, from draws by chain, draw and (optionally) parameter."""
    by_parameter = np.moveaxis(np.atleast_3d(draws), -1, 0)
    half = by_parameter.shape[-1] // 2
    n_ranks = 2 * half * len(draws)
    scores = special.ndtri((np.arange(1, n_ranks + 1) - 3 / 8) / (n_ranks + 1 / 4))
    r_hats, sizes = [], []
    for first in range(0, len(by_parameter), _AT_ONCE):
        some = by_parameter[first : first + _AT_ONCE]
        halves = np.concatenate([some[..., :half], some[..., -half:]], axis=1)
        bulk, median = _normalised(halves, scores)
        tails, _ = _normalised(np.abs(halves - median), scores)
        never_moved = (halves.min(axis=-1) == halves.max(axis=-1)).any(axis=-1)
        r_hats.append(np.where(never_moved, np.inf, np.maximum(_r_hat(bulk), _r_hat(tails))))
        sizes.append(_effective_size(bulk))
    return np.concatenate(r_hats), np.concatenate(sizes)


def _normalised(chains: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each draw replaced by the normal score of its rank, and each parameter's median."""
    pooled = chains.reshape(len(chains), -1)
    order, normalised = pooled.argsort(axis=-1), np.empty(pooled.shape)
    np.put_along_axis(normalised, order, scores, axis=-1)
    middle = len(scores) // 2
    median = np.take_along_axis(pooled, order[:, middle - 1 : middle + 1], axis=-1).mean(axis=-1)
    return normalised.reshape(chains.shape), median[:, None, None]


def _variances(chains: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Within chains, and the estimate of the whole variance that adds that between them."""
    length, within = chains.shape[-1], chains.var(axis=-1, ddof=1).mean(axis=-1)
    return within, within * (length - 1) / length + chains.mean(axis=-1).var(axis=-1, ddof=1)


def _r_hat(chains: np.ndarray) -> np.ndarray:
    within, whole = _variances(chains)
    return np.sqrt(whole / within)


def _effective_size(chains: np.ndarray) -> np.ndarray:
    """n / (1 + 2·Σ autocorrelation), with the sum cut off by Geyer's initial monotone sequence."""
    _, n_chains, length = chains.shape
    padded = fft.next_fast_len(2 * length, real=True)
    spectra = fft.rfft(chains - chains.mean(axis=-1, keepdims=True), padded)
    power = (spectra.real**2 + spectra.imag**2).mean(axis=1)
    covariances = fft.irfft(power, padded)[:, : length // 2 * 2] / length
    within, whole = _variances(chains)
    correlations = 1 - (within[:, None] - covariances) / whole[:, None]
    correlations[:, 0] = 1
    pairs = np.minimum.accumulate(correlations[:, ::2] + correlations[:, 1::2], axis=-1)
    n_draws, time = n_chains * length, 2 * np.maximum(pairs, 0).sum(axis=-1) - 1
    return n_draws / np.maximum(time, 1 / np.log10(n_draws))
