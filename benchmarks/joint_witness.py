"""Sample the joint witness model on the needle set: python -m benchmarks.joint_witness FILE."""

import sys
import time

import numpy as np
import pymc as pm

from models import joint_witness
from pmbelm.bayes import summary
from pmbelm.io import read_dataset

if __name__ == "__main__":
    data = read_dataset(sys.argv[1])
    bags, y, witnesses = data.bags, data.y, data.instance_labels
    X = (bags.instances - bags.instances.mean(axis=0)) / bags.instances.std(axis=0)
    start = time.perf_counter()
    model = joint_witness.build(X.astype(float), bags.offsets, y.astype(int))
    idata = pm.sample(
        model=model,
        chains=4,
        cores=1,
        init="adapt_diag",
        nuts_sampler="pymc",
        random_seed=0,
        progressbar=False,
        compute_convergence_checks=False,
    )
    seconds = time.perf_counter() - start
    table = summary(idata, ["beta", "intercept"])
    chance = idata.posterior["witness"].mean(("chain", "draw")).to_numpy()
    first = bags.offsets[:-1] + [part.argmax() for part in np.split(chance, bags.offsets[1:-1])]
    print(f"{seconds:.0f} s, {int(idata.sample_stats['diverging'].sum())} divergences")
    print(f"Largest R-hat {table['r_hat'].max():.4f}, least ESS {table['ess_bulk'].min():.0f}")
    print(f"The true witness ranks first in {witnesses[first[y == 1]].mean():.1%} of positive bags")
