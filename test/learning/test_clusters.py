import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from drivestyle_ros.learning.clusters import Projection, nearest, ranked_clusters


def test_the_projection_equals_scikit_learns_and_survives_as_plain_data():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 6)) @ rng.normal(size=(6, 6)) * [1, 10, 100, 1, 1, 0] + 0.1
    projection, reference = Projection.from_plain(Projection.fit(x).to_plain()), PCA(0.85)
    np.testing.assert_allclose(
        abs(projection.scores(x)), abs(reference.fit_transform(scale(x))), atol=1e-9
    )
    kept = len(projection.loadings)
    np.testing.assert_allclose(projection.shares[:kept], reference.explained_variance_ratio_)


@pytest.mark.parametrize("seed", range(4))
def test_clusters_are_numbered_by_rank_whatever_the_seed(seed):
    truth = np.arange(90) % 3
    x = np.random.default_rng(seed).normal(np.array([[9, 0], [0, 9], [-9, 0]])[truth])
    np.testing.assert_array_equal(nearest(ranked_clusters(x, x[:, 0], seed), x), truth)
