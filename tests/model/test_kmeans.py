import numpy as np

from w2vcli.model.kmeans import find_centres, nearest_centres


def test_planted_clusters_are_found():
    random = np.random.default_rng(1)
    planted = random.integers(12, size=5000)
    points = np.float32(np.eye(12)[planted] + random.normal(0, 0.05, (5000, 12)))
    labels = nearest_centres(points, find_centres(points, 12))
    assert len({*zip(planted, labels, strict=True)}) == len({*labels}) == 12


def test_more_centres_than_distinct_points():
    assert np.array_equal(find_centres(np.zeros((5, 3), np.float32), 4), np.zeros((4, 3)))
