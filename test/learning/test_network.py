import json
import math
import subprocess
import sys

import numpy as np
import pytest

from drivestyle_ros.core.network import Network, Shape, forward

SHAPE = Shape(3, 4, 2)


@pytest.fixture
def network():
    return Network(SHAPE, np.random.default_rng(0).normal(size=SHAPE.size))


def test_one_unit_is_the_textbook_formula():
    unit = Network(Shape(2, 1, 1), np.array([0.5, -1.0, 0.25, 2.0, 3.0]))
    expected = 2 * math.tanh(0.5 * 1.5 - 0.2 + 0.25) + 3
    assert unit.predict(np.array([[1.5, 0.2]]))[0, 0] == pytest.approx(expected)


def test_a_stack_of_weights_equals_each_alone():
    rng = np.random.default_rng(1)
    stack, x = rng.normal(size=(5, SHAPE.size)), rng.normal(size=(7, 3))
    alone = [Network(SHAPE, weights).predict(x) for weights in stack]
    np.testing.assert_allclose(forward(SHAPE, stack, x)[1], alone)


def test_no_rows_give_no_rows(network):
    assert network.predict(np.zeros((0, 3))).shape == (0, 2)


def test_json_round_trip_is_exact(network):
    restored = Network.from_plain(json.loads(json.dumps(network.to_plain())), inputs=3, outputs=2)
    assert restored.shape == SHAPE
    np.testing.assert_array_equal(restored.weights, network.weights)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"hidden": 5}, "has 32 weights"),
        ({"hidden": 4.0}, "whole numbers"),
        ({"inputs": 4}, "4 inputs, 3 are needed"),
        ({"weights": [None] * SHAPE.size}, "finite"),
        ({"weights": [[0.0] * SHAPE.size]}, "shape"),
    ],
)
def test_a_network_that_does_not_fit_is_refused(network, change, cause):
    with pytest.raises(ValueError, match=cause):
        Network.from_plain(network.to_plain() | change, inputs=3)


def test_inference_imports_no_training_library():
    code = "import sys, drivestyle_ros.core.network; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"scipy", "sklearn", "polars"} & set(loaded)
