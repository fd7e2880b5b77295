"""t-tests, and 95% intervals for means of pooled trials.

They are built on scipy.special, which loads far sooner than scipy.stats.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import betaln, stdtr, stdtrit, xlog1py, xlogy

ALPHA = 0.05


class Estimate(NamedTuple):
    """A value, its 95% interval, and the t statistic that tests it against 0."""

    value: float = np.nan
    low: float = np.nan
    high: float = np.nan
    t: float = np.nan
    df: float = np.nan

    @classmethod
    def with_error(cls, value: float, se: float, df: float) -> "Estimate":
        margin = _critical_t(df) * se
        t = value / se if se > 0 else np.nan
        return cls(value, value - margin, value + margin, t, df)

    @property
    def p(self) -> float:
        """Two-sided."""
        return float(2 * stdtr(self.df, -abs(self.t)))

    def columns(self, name: str, prefix: str = "") -> dict[str, float]:
        cells = {name: self.value, "ci_low": self.low, "ci_high": self.high, "p": self.p}
        return {prefix + column: value for column, value in cells.items()}


def _critical_t(df: ArrayLike) -> np.ndarray:
    return stdtrit(df, 1 - ALPHA / 2)


def p_value(p: float) -> str:
    if np.isnan(p):
        return "no p value"
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def mean_of(values: np.ndarray) -> Estimate:
    """A one-sample t-test, leaving out NaN."""
    values = values[~np.isnan(values)]
    if (count := len(values)) < 2:
        return Estimate(float(values[0]) if count else np.nan)
    return Estimate.with_error(float(values.mean()), values.std(ddof=1) / count**0.5, count - 1)


def difference_of(first: np.ndarray, second: np.ndarray) -> Estimate:
    """Student's two-sample t-test of first minus second."""
    df = len(first) + len(second) - 2
    if not (len(first) and len(second) and df):
        return Estimate()
    pooled = (first.var() * len(first) + second.var() * len(second)) / df
    se = (pooled * (1 / len(first) + 1 / len(second))) ** 0.5
    return Estimate.with_error(float(first.mean() - second.mean()), se, df)


def ratio_of(top: np.ndarray, bottom: np.ndarray) -> Estimate:
    """A ratio of means, with Fieller's interval: every r at which top - r·bottom passes a t-test.

    Empty if the bottom cannot be told from 0, since the interval then has no ends.
    """
    test = mean_of(top)
    means = np.array([top.mean(), bottom.mean()])
    covariance = np.cov(top, bottom) / len(top)
    # The ends are the roots of a·r² - 2b·r + c.
    (c, b), (_, a) = np.outer(means, means) - _critical_t(test.df) ** 2 * covariance
    if not a > 0:
        return Estimate()
    root = np.sqrt(max(b**2 - a * c, 0))
    return Estimate(means[0] / means[1], (b - root) / a, (b + root) / a, test.t, test.df)


def mean_intervals(values: pd.Series, keys: list, person: np.ndarray) -> pd.DataFrame:
    """For each group of the `keys`, the `low` and `high` end of its mean's interval.

    One person's trials resemble each other, so with several people the participant is the unit:
    the standard error is cluster-robust, and t has one degree of freedom fewer than there are
    people. Where all have as many trials, that is the usual t interval of their means. With one
    person, the trial is the unit.
    """
    groups = _cluster_robust(values, keys, person)
    margin = groups["t"] * groups["variance"] ** 0.5
    return pd.DataFrame({"low": groups["mean"] - margin, "high": groups["mean"] + margin})


def share_intervals(values: pd.Series, keys: list, person: np.ndarray) -> pd.DataFrame:
    """The same for values of 0 and 1, by Wilson's interval, which stays between them.

    Its n is the number of independent trials that would give the same standard error.
    """
    groups = _cluster_robust(values, keys, person)
    share = groups["mean"]
    n_effective = np.fmin(share * (1 - share) / groups["variance"], groups["n"])
    weight = groups["t"] ** 2 / n_effective
    middle = (share + weight / 2) / (1 + weight)
    margin = (weight * share * (1 - share) + weight**2 / 4) ** 0.5 / (1 + weight)
    return pd.DataFrame({"low": middle - margin, "high": middle + margin}).clip(0, 1)


def _cluster_robust(values: pd.Series, keys: list, person: np.ndarray) -> pd.DataFrame:
    """Each group's `n` and `mean`, the `variance` of that mean, and the critical `t`."""
    groups = values.groupby(keys, observed=True)
    table = groups.agg(n="count", mean="mean")
    unit = person if len(np.unique(person)) > 1 else np.arange(len(values))
    residuals = (values - groups.transform("mean")).to_numpy()
    trials = pd.DataFrame({"group": groups.ngroup().to_numpy(), "unit": unit, "sum": residuals})
    by_unit = trials.dropna().groupby(["group", "unit"])["sum"].sum()
    squares = (by_unit**2).groupby("group").agg(["sum", "size"]).reindex(range(len(table)))
    n_units = squares["size"].where(squares["size"] > 1).to_numpy()
    variance = n_units / (n_units - 1) * squares["sum"].to_numpy() / table["n"] ** 2
    return table.assign(variance=variance, t=_critical_t(n_units - 1))


def binomial_p(successes: int, trials: int, chance: float) -> float:
    """Of the exact two-sided test: the chance of all the counts that are no likelier than this."""
    counts = np.arange(trials + 1)
    log_ways = -betaln(counts + 1, trials - counts + 1) - np.log(trials + 1)
    chances = np.exp(log_ways + xlogy(counts, chance) + xlog1py(trials - counts, -chance))
    is_no_likelier = chances <= chances[successes] * (1 + 1e-7)  # ties differ by rounding
    return min(chances[is_no_likelier].sum(), 1.0)
