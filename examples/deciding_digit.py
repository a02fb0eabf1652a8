"""Find the instance that decides a bag: the 9 among digits, from the bags' labels alone."""

import matplotlib.pyplot as plt
import numpy as np

import pmbelm

bags, y, is_nine = pmbelm.datasets.load_digit_bags(return_instance_labels=True, random_state=0)
model = pmbelm.BayesianMILClassifier(random_state=0).fit(bags[:120], y[:120])

new, truth = bags[120:], y[120:]
explained = model.explain(new[truth == 1])
found = is_nine[explained.index[explained["selected"]]]
print(f"The highest score goes to a 9 in {found.sum()} of {len(found)} new positive bags.")

# The first two new bags with a 9, and the first without.
shown = new[np.r_[np.flatnonzero(truth == 1)[:2], np.flatnonzero(truth == 0)[:1]]]
scores = model.explain(shown)["score"].to_numpy().reshape(len(shown), -1)
rows = zip(
    shown, scores, model.predict_proba(shown)[:, 1], model.predict_interval(shown), strict=True
)
figure, grid = plt.subplots(*scores.shape, figsize=(9, 3.1), layout="constrained")
for axes, (images, own, chance, (lower, upper)) in zip(grid, rows, strict=True):
    for ax, image, score in zip(axes, images, own, strict=True):
        decides = chance > 0.5 and score == own.max()
        ax.imshow(image.reshape(8, 8), cmap="Oranges" if decides else "Greys")
        ax.set(xticks=[], yticks=[], xlabel=f"{score:+.1f}")
    text = f"P(has a 9) = {chance:.2f}\n90%: {lower:.2f} to {upper:.2f}"
    axes[0].set_ylabel(text, rotation=0, ha="right", va="center", labelpad=10)
figure.suptitle("Trained on the labels of bags alone, the model scores each digit of a new bag")
figure.savefig("digits.png", dpi=100)
print("Wrote digits.png.")
