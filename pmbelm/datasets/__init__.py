"""Bags to try things on, with the true label of every instance."""

from pmbelm.datasets.shipped import load_digit_bags, load_tumour_bags
from pmbelm.datasets.synthetic import make_bags

__all__ = ["load_digit_bags", "load_tumour_bags", "make_bags"]
