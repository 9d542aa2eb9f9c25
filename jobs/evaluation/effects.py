"""How far each feature sets a class apart, and what a classifier's errors mean for a rare class."""

from typing import Any

import numpy as np

from ...kernels.wordlists import Z_95

_DRAWS = 4000


def effect_sizes(features: np.ndarray, labels: np.ndarray, n_classes: int) -> dict[str, np.ndarray]:
    """Classes by features: the means, and Cohen's d against all other classes with its 95% interval.

    NaNs are passed over. Where a feature has no spread within the two sides, d is NaN.
    """
    is_known, members = ~np.isnan(features), np.eye(n_classes)[labels].T
    centre = np.nansum(features, 0) / np.maximum(is_known.sum(0), 1)
    values = np.nan_to_num(features - centre)
    own = [members @ part for part in (is_known, values, values**2)]
    (n, total, squares), (n_rest, total_rest, squares_rest) = own, [part.sum(0) - part for part in own]
    with np.errstate(divide="ignore", invalid="ignore"):
        within = squares - total**2 / n + squares_rest - total_rest**2 / n_rest
        within = np.where(within > 1e-12 * (squares + squares_rest + n * centre**2), within, np.nan)
        d = (total / n - total_rest / n_rest) / np.sqrt(within / (n + n_rest - 2))
        margin = Z_95 * np.sqrt(1 / n + 1 / n_rest + d**2 / (2 * (n + n_rest)))
        means = {"mean": centre + total / n, "rest_mean": centre + total_rest / n_rest}
    return {name: np.where(abs(m) < 1e-12 * abs(centre), 0, m) for name, m in means.items()} | {
        "d": d,
        "low": d - margin,
        "high": d + margin,
    }


def at_prevalence(confusion: np.ndarray, label: int, prevalence: float, seed: int) -> dict[str, Any]:
    """The precision to expect if this class were so rare, with the others mixed as they are here.

    The interval draws both rates from Jeffreys's posterior, so having seen no false alarm does not promise none.
    """
    found, alarms = confusion[label, label], confusion[:, label].sum() - confusion[label, label]
    n_members, n_others = confusion[label].sum(), confusion.sum() - confusion[label].sum()

    def precision(sensitivity: Any, false_alarms: Any) -> Any:
        return sensitivity * prevalence / (sensitivity * prevalence + false_alarms * (1 - prevalence))

    rng = np.random.default_rng(seed)
    drawn = precision(*(rng.beta(k + 0.5, n - k + 0.5, _DRAWS) for k, n in ((found, n_members), (alarms, n_others))))
    rates = float(found / max(1, n_members)), float(alarms / max(1, n_others))
    value, (low, high) = precision(*rates) if any(rates) else None, np.quantile(drawn, [0.025, 0.975]).tolist()
    if value is not None:
        low, high = min(low, value), max(high, value)
    return {"sensitivity": rates[0], "specificity": 1 - rates[1], "precision": value, "low": low, "high": high}
