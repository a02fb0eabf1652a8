import numpy as np

from benchmarks import calibration
from pmbelm.bayes.linear import LinearLayer


def test_the_sampler_is_calibrated():
    assert calibration.p_values(calibration.ranks(80, "direct")).min() > 0.01


def test_a_sampler_that_is_too_sure_of_its_weights_fails(monkeypatch):
    sample = LinearLayer.sample

    def too_sure(self, options):
        idata = sample(self, options)
        beta = idata["posterior"]["beta"].to_numpy()
        beta[:] = np.mean([beta, np.broadcast_to(beta.mean(axis=1), beta.shape)], axis=0)
        return idata

    monkeypatch.setattr(LinearLayer, "sample", too_sure)
    assert calibration.p_values(calibration.ranks(25, "direct")).min() < 1e-4
