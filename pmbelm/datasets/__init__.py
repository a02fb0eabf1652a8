"""Bags to try things on: the field's public sets, and generated ones with instance labels."""

from pmbelm.datasets.public import fetch
from pmbelm.datasets.shipped import load_digit_bags, load_tumour_bags
from pmbelm.datasets.synthetic import make_bags

__all__ = ["fetch", "load_digit_bags", "load_tumour_bags", "make_bags"]
