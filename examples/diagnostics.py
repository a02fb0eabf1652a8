"""Read a fit's posterior in ArviZ, and compare two models by leave-one-out."""

import arviz as az
import matplotlib.pyplot as plt

import pmbelm

bags, y = pmbelm.datasets.load_tumour_bags(random_state=0)
paper = pmbelm.BELMMIL(link="probit", random_state=0).fit(bags, y)
default = pmbelm.BayesianMILClassifier(random_state=0).fit(bags, y)

# NUTS explores the two hyperparameters, and the weights follow exactly from each draw.
idata = paper.sample(quiet=True)
hyperparameters = ["weight_precision", "noise_variance"]
print(az.summary(idata, var_names=hyperparameters))
az.plot_trace(idata, var_names=hyperparameters)
plt.savefig("trace.png")

# The closed-form fit is the peak of the evidence, and the draws show how flat that peak is.
pmbelm.plots.plot_evidence(paper, idata).figure.savefig("evidence.png")

# loo() scores the labels themselves, so unlike models can be compared.
print(az.compare({"paper": paper.loo(), "default": default.loo()}))
print("Wrote trace.png and evidence.png.")
