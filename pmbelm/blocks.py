"""The parts from which the default model's pooled member is built. Pass a list as ``blocks=``."""

from pmbelm.core.blocks import DEFAULT_BLOCKS, Block
from pmbelm.core.heads import Head, Kernel, Whitened
from pmbelm.core.nodes import Boxes, Energy, Inputs, Nodes, Ones, Radial, learned
from pmbelm.core.pooling import Max, Mean, Min, Pooling, Sum
from pmbelm.core.standardising import Instances

__all__ = [
    "DEFAULT_BLOCKS",
    "Block",
    "Boxes",
    "Energy",
    "Head",
    "Inputs",
    "Instances",
    "Kernel",
    "Max",
    "Mean",
    "Min",
    "Nodes",
    "Ones",
    "Pooling",
    "Radial",
    "Sum",
    "Whitened",
    "learned",
]
