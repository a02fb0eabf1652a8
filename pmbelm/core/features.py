"""The label-free half of the default model: from bags to pooled features, in one pass."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pmbelm.bags import Bags, Chunk
from pmbelm.core.blocks import WARPS, Block
from pmbelm.core.heads import Balance, Head, fit_balance
from pmbelm.core.nodes import Nodes
from pmbelm.core.pooling import Attended, Pooling, attend, reduce_all
from pmbelm.core.standardising import Instances, Standardiser
from pmbelm.core.witness_nodes import WitnessNodes
from pmbelm.exceptions import InputError


@dataclass(frozen=True)
class Scan:
    """What one pass over some bags gathers.

    Attributes
    ----------
    pools : list of arrays of shape (n_bags, n_nodes)
        One for each of a `Scanner`'s pools.
    attended : array of shape (n_bags, n_attentions, n_witness_nodes), or None
    reach : array of shape (n_bags,)
        The largest mean squared distance from an instance of the bag to the training instances.
    """

    pools: list[np.ndarray]
    attended: np.ndarray | None
    reach: np.ndarray


@dataclass(frozen=True)
class Scanner:
    """Computes each set of fitted `nodes` once an instance, and pools it in every way needed.

    A pool is a position in `nodes` and a pooling.
    """

    standardiser: Standardiser
    nodes: tuple[Nodes, ...]
    pools: tuple[tuple[int, Pooling], ...]
    witness_nodes: WitnessNodes

    def scan(self, bags: Bags, attention: np.ndarray | None = None) -> Scan:
        """Pool `bags`; with `attention` (n_witness_nodes, n_attentions), by softmax too."""
        pieces: list[list[np.ndarray]] = [[] for _ in self.pools]
        attended: list[Attended] = []
        reach = np.zeros(len(bags))
        on_raw = None if attention is None else self.witness_nodes.on_raw(attention)
        for chunk, instances in self.standardiser.read(bags):
            for source, nodes in enumerate(self.nodes):
                own = {
                    at: pooling for at, (used, pooling) in enumerate(self.pools) if used == source
                }
                reduced = reduce_all(nodes(instances), chunk.offsets, list(own.values()))
                for (at, pooling), piece in zip(own.items(), reduced, strict=True):
                    if chunk.skipped:
                        piece = pooling.combine(pieces[at].pop(), piece, dtype=float)
                    pieces[at].append(piece)
            if on_raw is not None:
                _attend_to(attended, chunk, self.witness_nodes.raw(instances), on_raw)
            squares = np.einsum("ij,ij->i", instances.scaled, instances.scaled)
            farthest = np.maximum.reduceat(squares, chunk.offsets[:-1]) + instances.scaled.shape[1]
            reach[chunk.bags] = np.maximum(reach[chunk.bags], farthest)
        pools = [
            pooling.finish(np.concatenate(found), bags.sizes).astype(np.float32, copy=False)
            for found, (_, pooling) in zip(pieces, self.pools, strict=True)
        ]
        return Scan(
            pools, self.witness_nodes.finish(_pooled(attended)) if attended else None, reach
        )

    def witness_rows(self, bags: Bags) -> Iterator[tuple[Chunk, np.ndarray]]:
        """Yield every chunk of `bags` with its witness nodes."""
        for chunk, instances in self.standardiser.read(bags):
            yield chunk, self.witness_nodes(instances)


@dataclass(frozen=True)
class FittedBlock:
    """A block's way from the pools at the positions `pools` to its balanced features.

    `centre` is the training bags' mean of `rows`, from which `explain` measures.
    """

    name: str
    pools: tuple[int, ...]
    warp: str
    centre: np.ndarray
    head: Head
    balance: Balance

    def rows(self, scan: Scan) -> np.ndarray:
        """Return the warped pooled rows that the head takes."""
        return _warped(scan, self.pools, self.warp)

    def __call__(self, scan: Scan) -> np.ndarray:
        """Return the block's features, of shape (n_bags, n_columns)."""
        return self.balance(self.head(self.rows(scan)))


def attend_all(rows: Iterable[tuple[Chunk, np.ndarray]], attention: np.ndarray) -> np.ndarray:
    """Pool `Scanner.witness_rows` by softmax, into (n_bags, n_attentions, n_witness_nodes)."""
    pieces: list[Attended] = []
    for chunk, hidden in rows:
        _attend_to(pieces, chunk, [hidden], attention)
    return _pooled(pieces)


def fit_scanner(
    blocks: Sequence[Block],
    standardiser: Standardiser,
    witness_nodes: WitnessNodes,
    sample: Instances,
    rng: np.random.Generator,
) -> Scanner:
    """Draw the nodes that `blocks` need."""
    wanted, pools = _plan(blocks)
    nodes = tuple(each.fit(sample, rng) for each in wanted)
    probe = Instances(sample.scaled[:2], sample.energy[:2])
    for each in nodes:
        if (shape := np.shape(each(probe)))[:-1] != (len(probe.scaled),):
            raise InputError(f"{each!r} must return (n_instances, n_nodes); it gave {shape}.")
    return Scanner(standardiser, nodes, tuple(pools), witness_nodes)


def fit_blocks(
    blocks: Sequence[Block], scanner: Scanner, scan: Scan, rng: np.random.Generator
) -> tuple[tuple[FittedBlock, ...], list[np.ndarray]]:
    """Fit each block's head and balance to the training bags' `scan`; return their features too."""
    wanted, pools = _plan(blocks)
    fitted, features = [], []
    for block in blocks:
        source = wanted.index(block.nodes)
        own = tuple(pools.index((source, pooling)) for pooling in block.poolings)
        with np.errstate(invalid="ignore", divide="ignore"):
            rows = _warped(scan, own, block.warp)
        if not np.isfinite(rows).all():
            raise InputError(
                f"Block {block.name!r} gives NaN or infinity. Check its nodes and warp."
            )
        head = block.head.fit(rows, scanner.nodes[source], rng)
        raw = head(rows)
        fitted.append(
            FittedBlock(block.name, own, block.warp, rows.mean(axis=0), head, fit_balance(raw))
        )
        features.append(fitted[-1].balance(raw))
    return tuple(fitted), features


def join_scans(scans: Iterable[Scan]) -> Scan:
    """Stack the scans, made without attention, of consecutive batches."""
    first, *rest = scans
    pools = zip(first.pools, *(scan.pools for scan in rest), strict=True)
    reach = np.concatenate([scan.reach for scan in (first, *rest)])
    return replace(first, pools=[np.concatenate(parts) for parts in pools], reach=reach)


def _plan(blocks: Sequence[Block]) -> tuple[list[Nodes], list[tuple[int, Pooling]]]:
    nodes: list[Nodes] = []
    pools: list[tuple[int, Pooling]] = []
    for block in blocks:
        if block.nodes not in nodes:
            nodes.append(block.nodes)
        for pooling in block.poolings:
            if (pool := (nodes.index(block.nodes), pooling)) not in pools:
                pools.append(pool)
    return nodes, pools


def _warped(scan: Scan, pools: Sequence[int], warp: str) -> np.ndarray:
    return WARPS[warp](np.hstack([scan.pools[pool] for pool in pools]))


def _attend_to(
    pieces: list[Attended], chunk: Chunk, hidden: Sequence[np.ndarray], attention: np.ndarray
) -> None:
    piece = attend(hidden, chunk.offsets, attention)
    pieces.append(pieces.pop().merge(piece) if chunk.skipped else piece)


def _pooled(pieces: list[Attended]) -> np.ndarray:
    """Join the pieces, letting each go once it is copied: for wide data they are large."""
    n_bags = sum(len(piece.total) for piece in pieces)
    pooled = np.empty((n_bags, *pieces[0].total.shape[1:]), dtype=np.float32)
    while pieces:
        piece = pieces.pop().pooled()
        pooled[n_bags - len(piece) : n_bags], n_bags = piece, n_bags - len(piece)
    return pooled
