"""Put bags into your own PyMC model, beside a covariate and group effects."""

import arviz as az
import numpy as np
import pymc as pm

import pmbelm
from pmbelm.bayes import linear_term

# Patients at six sites. An outcome depends on the tissue samples, on age and on the site.
rng = np.random.default_rng(0)
bags, malignant = pmbelm.datasets.load_tumour_bags(random_state=0)
age, site = rng.normal(size=len(bags)), rng.integers(6, size=len(bags))
outcome = rng.normal(2 * malignant + 0.7 * age + rng.normal(0, 0.6, 6)[site], 0.5)

# These two stages see no labels, so the outcome is used once, in the model below.
chosen = pmbelm.InstanceSelector().fit_transform(bags)
H = pmbelm.RandomHiddenLayer(n_hidden=10, random_state=0).fit_transform(chosen)

with pm.Model(coords={"bag": bags.ids, "site": range(6)}):
    tissue = linear_term("tissue", H - H.mean(axis=0))
    site_effect = pm.ZeroSumNormal("site_effect", pm.HalfNormal("site_sd"), dims="site")
    mean = pm.Normal("intercept", 0, 3) + pm.Normal("age") * age + site_effect[site] + tissue
    pm.Normal("outcome", mean, pm.HalfNormal("noise"), observed=outcome, dims="bag")
    idata = pm.sample(chains=2, cores=1, target_accept=0.9, random_seed=0, progressbar=False)

print(az.summary(idata, var_names=["age", "site_sd", "tissue_sd", "noise"]))
print("The true effect of age is 0.7.")
