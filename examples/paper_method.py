"""The paper's method one stage at a time, then its cross-check against PyMC."""

import numpy as np
from sklearn.model_selection import train_test_split

import pmbelm

# Bags of four breast-mass samples. One malignant sample makes a bag positive.
bags, y = pmbelm.datasets.load_tumour_bags()
train, test, y_train, y_test = train_test_split(bags, y, stratify=y, random_state=0)

# 1. A weight for each feature. No label is involved.
learner = pmbelm.WeightSelfLearner().fit(train)
heaviest = bags.feature_names[np.argsort(-learner.feature_weights_)[:3]]
print(f"The weights settled in {learner.n_iter_} steps. Heaviest: {', '.join(heaviest)}")

# 2. The instance with the largest weighted sum stands for its bag.
selector = pmbelm.InstanceSelector().fit(learner.transform(train))
rows_train, rows_test = (selector.transform(learner.transform(part)) for part in (train, test))

# 3 and 4. Random sigmoid nodes, and an output layer that finds its own regularisation.
machine = pmbelm.BELMClassifier(random_state=0).fit(rows_train, y_train)
layer = machine.output_layer_
print(
    f"After {machine.n_iter_} evidence updates: weight precision {layer.weight_precision:.3g}, "
    f"noise variance {layer.noise_variance:.3g}"
)
print(f"Held-out accuracy of the stages: {machine.score(rows_test, y_test):.0%}")

# BELMMIL is those stages in one estimator.
model = pmbelm.BELMMIL(random_state=0).fit(train, y_train)
print(f"Held-out accuracy of BELMMIL:    {model.score(test, y_test):.0%}\n")
print(model.cross_check(nuts=True, quiet=True))
