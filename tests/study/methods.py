"""Small estimators of a user's own. Worker processes import them from here."""

import os
import time
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from threadpoolctl import threadpool_info


def maxima(bags):
    return np.array([bag.max(axis=0) for bag in bags])


def on_maxima(model=None):
    return make_pipeline(FunctionTransformer(maxima), model or LogisticRegression())


class Guesser(ClassifierMixin, BaseEstimator):
    """It guesses by its seed. It can log its fits, dawdle, fail, or end its process once."""

    def __init__(self, log=None, seconds=0, fails_without=None, dies=None, random_state=None):
        self.log = log
        self.seconds = seconds
        self.fails_without = fails_without
        self.dies = dies
        self.random_state = random_state

    def fit(self, X, y):
        time.sleep(self.seconds)
        if self.fails_without is not None and self.fails_without not in X.ids:
            raise RuntimeError("I need\nthat bag")
        if self.dies and self.random_state == 1 and Path(self.dies).exists():
            Path(self.dies).unlink()
            os._exit(1)
        if self.log:
            with Path(self.log).open("a") as file:
                print(
                    os.getpid(), max(pool["num_threads"] for pool in threadpool_info()), file=file
                )
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return np.random.default_rng(self.random_state).choice(self.classes_, len(X))
