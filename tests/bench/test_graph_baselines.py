"""The graph benchmark must not pass a wrong answer."""

import numpy as np
import pytest
from graphs import baselines

# The path 0 - 1 - 2 with weights 5 and 7, and vertex 3 alone.
ROWS = {
    "offsets": np.int32([0, 1, 3, 4, 4]),
    "targets": np.int32([1, 0, 2, 1]),
    "weights": np.float64([5, 5, 7, 7]),
}
ANSWERS = {
    "bfs": np.int32([0, 1, 2, -1]),
    "sssp": np.float64([0, 5, 12, np.inf]),
    "components": np.int32([0, 0, 0, 1]),
    "mst": np.float64([7, 5]),
}


@pytest.mark.parametrize("algorithm", ANSWERS)
def test_only_the_strategy_with_a_wrong_answer_is_named(tmp_path, algorithm):
    for part, array in ROWS.items():
        array.tofile(tmp_path / f"path.undirected.{part}")
    for strategy in baselines.STRATEGIES:
        answer = ANSWERS[algorithm].copy()
        answer[1] += strategy == "data"
        answer.tofile(tmp_path / f"path.{algorithm}.{strategy}")
    row = {"graph": "path", "algorithm": algorithm, "source": "0"}
    assert baselines.measure(tmp_path, row)[1] == ["data"]
