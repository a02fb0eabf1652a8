import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pmbelm import InputError
from pmbelm.datasets import load_digit_bags, load_tumour_bags, make_bags

RULES = {
    "witness": lambda labels: labels.any(),
    "count": lambda labels: labels.sum() >= 3,
    "proportion": lambda labels: labels.mean() > 0.5,
    "regression": lambda labels: labels.mean(),
}


@pytest.mark.parametrize("task", RULES)
def test_labels_follow_the_rule(task):
    bags, y, labels = make_bags(
        200, task=task, noise=0, return_instance_labels=True, random_state=0
    )
    assert_allclose(y, [float(RULES[task](part)) for part in np.split(labels, bags.offsets[1:-1])])
    assert_allclose([bags.instances[labels == kind, 0].mean() for kind in (0, 1)], [0, 5], atol=0.3)


@pytest.mark.parametrize("load", [load_digit_bags, load_tumour_bags])
def test_shipped_bags_use_no_instance_twice(load):
    bags, y, labels = load(return_instance_labels=True)
    assert len(np.unique(bags.instances, axis=0)) == bags.n_instances
    assert_array_equal(labels.reshape(len(bags), -1).max(axis=1), y)
    assert y.mean() == 0.5
    with pytest.raises(InputError, match="Lower n_bags"):
        load(1000)
