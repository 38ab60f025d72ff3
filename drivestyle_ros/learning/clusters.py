"""Principal components and K-means, kept as plain arrays so that applying them needs only NumPy."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from drivestyle_ros.core.arrays import Floats, Ints

RESTARTS = 20


@dataclass(frozen=True, eq=False)
class Projection:
    """Standardises features and projects them on their leading principal components."""

    mean: Floats
    scale: Floats
    loadings: Floats  # (components kept, features)
    shares: Floats  # of the variance, for every component, kept or not

    def __post_init__(self) -> None:
        if not self.mean.shape == self.scale.shape == self.loadings.shape[1:]:
            raise ValueError("the projection's mean, scale and loadings differ in size")
        if not (self.scale > 0).all():
            raise ValueError("the projection's scales are not all positive")

    @classmethod
    def fit(cls, x: Floats, variance: float = 0.85) -> "Projection":
        """Keeps the fewest components that carry `variance` of the total."""
        mean, scale = x.mean(axis=0), np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 1.0)
        _, singular, axes = np.linalg.svd((x - mean) / scale, full_matrices=False)
        shares = singular**2 / np.square(singular).sum()
        kept = axes[: np.searchsorted(shares.cumsum(), variance) + 1]
        # An axis has no sign of its own; fixing one gives the same scores on every LAPACK.
        largest = np.take_along_axis(kept, abs(kept).argmax(axis=1)[:, None], axis=1)
        return cls(mean, scale, kept * np.sign(largest), shares)

    def scores(self, x: Floats) -> Floats:
        return (x - self.mean) / self.scale @ self.loadings.T

    def to_plain(self) -> dict[str, Any]:
        return {name: values.tolist() for name, values in asdict(self).items()}

    @classmethod
    def from_plain(cls, plain: Mapping[str, Any]) -> "Projection":
        return cls(**{name: np.array(values, dtype=np.float64) for name, values in plain.items()})


def ranked_clusters(scores: Floats, rank: Floats, seed: int, count: int = 3) -> Floats:
    """K-means centres, in falling order of their members' mean `rank`.

    K-means numbers its clusters arbitrarily, so only such an order gives them a meaning.
    """
    from sklearn.cluster import KMeans

    fitted = KMeans(count, n_init=RESTARTS, random_state=seed % 2**32).fit(scores)
    means = [rank[fitted.labels_ == cluster].mean() for cluster in range(count)]
    return fitted.cluster_centers_[np.argsort(means)[::-1]]


def nearest(centres: Floats, scores: Floats) -> Ints:
    return np.square(scores[:, None] - centres).sum(axis=2).argmin(axis=1)
