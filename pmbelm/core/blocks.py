"""Blocks: nodes, a pooling and a head, which together give a bag a group of features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from pmbelm.core.heads import Head, Kernel, Whitened
from pmbelm.core.nodes import Boxes, Energy, Inputs, Nodes, Ones, Radial
from pmbelm.core.pooling import Max, Mean, Min, Pooling, Sum
from pmbelm.exceptions import InputError, InputTypeError, check_choice, listing

WARPS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "none": np.asarray,
    "sqrt": lambda values: np.copysign(np.sqrt(np.abs(values)), values),
    "cbrt": np.cbrt,
    "log": np.log,
}


@dataclass(frozen=True)
class Block:
    """A group of a bag's features that share one prior variance.

    Parameters
    ----------
    name : str
        Its label in summaries and in the ``block`` dimension.
    nodes : Nodes
        What is computed for each instance. Blocks with equal nodes share the work.
    pooling : Pooling or tuple of Pooling, default=Mean()
        Several are laid side by side.
    warp : {"none", "sqrt", "cbrt", "log"}, default="none"
        Applied to each pooled value. The roots keep its sign.
    head : Head, default=Head()
        Applied to the pooled row.
    """

    name: str
    nodes: Nodes
    pooling: Pooling | tuple[Pooling, ...] = Mean()  # noqa: RUF009
    warp: str = "none"
    head: Head = Head()  # noqa: RUF009

    def __post_init__(self) -> None:
        check_choice("warp", self.warp, WARPS)
        parts = [
            (self.nodes, Nodes),
            (self.head, Head),
            *((each, Pooling) for each in self.poolings),
        ]
        for part, kind in parts:
            if not isinstance(part, kind):
                raise InputTypeError(
                    f"Block {self.name!r} needs an instance of {kind.__name__}; got {part!r}."
                )

    @property
    def poolings(self) -> tuple[Pooling, ...]:
        """`pooling` as a tuple."""
        return tuple(self.pooling) if isinstance(self.pooling, tuple | list) else (self.pooling,)


_EXTREMES = (Max(), Min())
_SIZE = Block("size", Ones(), Sum(), "log")

DEFAULT_BLOCKS = (
    Block("extremes", Inputs(), _EXTREMES, "sqrt", Kernel()),
    Block("nearest", Radial(), Max(), "cbrt", Kernel()),
    Block("embedding", Radial(), Mean(), head=Whitened()),
    Block("cover", Radial(), Max(), head=Whitened(unit_length=True)),
    Block("box_share", Boxes(), Mean(), head=Kernel()),
    Block("box_presence", Boxes(), Max()),
    _SIZE,
)
# Where instances are many-dimensional and mostly noise, the blocks above can explain any labels
# and drown a simple signal. These few get a layer of their own, so that they cannot.
SUMMARY_BLOCKS = (
    Block("spread", Inputs(), _EXTREMES, head=Kernel(narrowness=2.0, emphasis=True)),
    _SIZE,
    Block("energy", Energy(), Max(), "log"),
)
SCREENED_BLOCK = Block("inputs", Inputs(), _EXTREMES)


def check_blocks(blocks: Sequence[Block] | None) -> tuple[Block, ...]:
    """Return the user's blocks, or the default ones."""
    if blocks is None:
        return DEFAULT_BLOCKS
    if (
        not isinstance(blocks, list | tuple)
        or not blocks
        or not all(isinstance(each, Block) for each in blocks)
    ):
        raise InputTypeError(f"blocks must be a list of pmbelm.blocks.Block; got {blocks!r}.")
    names = [block.name for block in blocks]
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise InputError(f"blocks repeats the name {listing(repeated)}. Name each block once.")
    return tuple(blocks)
