"""Fit the peer libraries for benchmarks.peers. It runs in their environment, without pmbelm.

It reads a job from each line of its input, and answers with the fit's seconds and predictions.
"""

import contextlib
import json
import sys
import time

import numpy as np
import torch
from milearn.network.classifier import AdditiveAttentionNetworkClassifier
from milearn.preprocessing import BagMinMaxScaler
from sklearn.preprocessing import StandardScaler
from torchmil.models import ABMIL


def padded(bags: list[np.ndarray], scaler: StandardScaler) -> tuple[torch.Tensor, torch.Tensor]:
    """Return standardised bags padded to the longest, and the mask of real instances."""
    rows = [torch.tensor(scaler.transform(bag), dtype=torch.float32) for bag in bags]
    X = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)
    return X, torch.arange(X.shape[1]) < torch.tensor([len(bag) for bag in bags])[:, None]


def fit_torchmil(bags: list[np.ndarray], y: np.ndarray):
    """Train attention MIL at its tutorial's settings, and return its predicting function."""
    scaler, nn = StandardScaler().fit(np.vstack(bags)), torch.nn
    X, mask = padded(bags, scaler)
    features = nn.Sequential(nn.Linear(X.shape[2], 512), nn.ReLU(), nn.Linear(512, 256))
    model = ABMIL((X.shape[2],), att_dim=128, feat_ext=features)
    optimiser, labels = torch.optim.Adam(model.parameters(), lr=0.005), torch.tensor(y).float()
    for _ in range(20):
        for batch in torch.randperm(len(bags)).split(32):
            longest = int(mask[batch].sum(dim=1).max())  # As torchmil's own collate function pads.
            _, losses = model.compute_loss(labels[batch], X[batch, :longest], mask[batch, :longest])
            optimiser.zero_grad()
            sum(losses.values()).backward()
            optimiser.step()
    return lambda new: model.eval()(*padded(new, scaler)).detach().numpy() > 0


def fit_mikit_learn(bags: list[np.ndarray], y: np.ndarray):
    """Train its additive attention network at the defaults, and return its predicting function."""
    scaler, model = BagMinMaxScaler(), AdditiveAttentionNetworkClassifier()
    scaler.fit(bags)
    model.fit(scaler.transform(bags), y.tolist())
    return lambda new: np.asarray(model.predict(scaler.transform(new))) > 0.5


if __name__ == "__main__":
    torch.set_num_threads(1)
    for job in map(json.loads, sys.stdin):
        with np.load(job["path"]) as data:
            bags, y = np.split(data["X"], np.bincount(data["bag"]).cumsum()[:-1]), data["y"]
        fit = {"torchmil": fit_torchmil, "mikit-learn": fit_mikit_learn}[job["method"]]
        torch.manual_seed(0)
        with contextlib.redirect_stdout(sys.stderr):
            start = time.perf_counter()
            predict = fit([bags[at] for at in job["train"]], y[job["train"]])
            seconds = time.perf_counter() - start
            predicted = np.ravel(predict([bags[at] for at in job["test"]])).astype(int).tolist()
        print(json.dumps([seconds, predicted]), flush=True)
