"""Small data sets that many tests share."""

import numpy as np

from pmbelm import Bags
from pmbelm.datasets import make_bags


def named_bags(n_bags=60, seed=0, **options):
    """An easy task, with text ids and named features."""
    options = {"n_features": 4, "bag_size": (4, 7), "separation": 7, **options}
    bags, y = make_bags(n_bags, random_state=seed, **options)
    ids = [f"bag-{index}" for index in range(n_bags)]
    names = [f"x{index}" for index in range(bags.n_features)]
    # Mixing makes witnesses larger in every feature, which the paper's selection relies on.
    mixed = bags.instances + 0.5 * bags.instances.sum(axis=1, keepdims=True)
    return Bags(mixed, bags.offsets, ids, names), y


def linear_problem(n_bags, n_nodes, n_targets=None, rank=None, seed=0):
    """Hidden features and noisy linear targets."""
    rng = np.random.default_rng(seed)
    rank = rank or min(n_bags, n_nodes)
    H = (rng.normal(size=(n_bags, rank)) * np.geomspace(1, 0.02, rank)) @ rng.normal(
        size=(rank, n_nodes)
    )
    H /= np.sqrt(n_nodes)
    extra = () if n_targets is None else (n_targets,)
    return H, H @ rng.normal(size=(n_nodes, *extra)) + 0.4 * rng.normal(size=(n_bags, *extra))
