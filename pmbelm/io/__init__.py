"""Read bags from files and tables; save and load models."""

from pmbelm.io.formats import read_bags, read_dataset
from pmbelm.io.frames import bags_from_frame
from pmbelm.io.model_file import load, save
from pmbelm.io.records import Columns, Dataset
from pmbelm.io.writing import write_bags

__all__ = [
    "Columns",
    "Dataset",
    "bags_from_frame",
    "load",
    "read_bags",
    "read_dataset",
    "save",
    "write_bags",
]
