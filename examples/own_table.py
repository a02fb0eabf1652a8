"""From a table with a row for each instance to predictions with intervals."""

import numpy as np
import pandas as pd

import pmbelm

# A stand-in for your table: six shapes of each molecule, one of which may bind.
rng = np.random.default_rng(0)
table = pd.DataFrame(rng.normal(size=(900, 3)), columns=["length", "charge", "twist"])
table.insert(0, "molecule", np.repeat([f"M{number:03}" for number in range(150)], 6))
binds = (table["length"] > 0.5) & (table["charge"] < -0.3)
table["active"] = binds.groupby(table["molecule"]).transform("any").map({True: "yes", False: "no"})
table[:840].to_csv("measured.csv", index=False)
table[840:].drop(columns="active").to_csv("new.csv", index=False)

bags, y = pmbelm.read_bags("measured.csv", bag="molecule", label="active")
print(pmbelm.describe(bags, y), end="\n\n")
model = pmbelm.BayesianMILClassifier(random_state=0).fit(bags, y)
print(model.summary().scores.round(2), end="\n\n")
pmbelm.save(model, "molecules.pmbelm")

# Later, perhaps in another process.
model = pmbelm.load("molecules.pmbelm")
new, _ = pmbelm.read_bags("new.csv", bag="molecule")
result = pd.DataFrame(model.predict_interval(new, 0.9), new.ids, ["lower", "upper"])
result.insert(0, "P(yes)", model.predict_proba(new)[:, 1])
print(result.round(2))
