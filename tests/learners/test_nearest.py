import numpy as np
import pytest

from sasi.learners.nearest import nearest


@pytest.mark.parametrize(("points", "queries"), [(3, 300), (400, 700), (400, 1), (400, 0)])
def test_the_nearest_points_are_found_and_ties_go_to_the_earlier(points, queries):
    rng = np.random.default_rng(0)
    points, queries = (rng.integers(0, [3, 3, 40], (count, 3)) for count in (points, queries))
    squares = ((queries[:, None] - points) ** 2).sum(axis=2)
    expected = squares.argsort(axis=1, kind="stable")[:, :5]

    found, distances = nearest(lambda some: squares[some] * 1.0, len(queries), len(points), 5)
    np.testing.assert_array_equal(found, expected)
    np.testing.assert_array_equal(distances, np.take_along_axis(squares, expected, axis=1))
