"""The ragged container, and the one place where input is validated."""

from pmbelm.bags.coerce import as_bags, match_features
from pmbelm.bags.container import Bags, BagsLike
from pmbelm.bags.fingerprints import fingerprints
from pmbelm.bags.reading import Chunk, batches, chunks
from pmbelm.bags.targets import check_real_targets, encode_labels

__all__ = [
    "Bags",
    "BagsLike",
    "Chunk",
    "as_bags",
    "batches",
    "check_real_targets",
    "chunks",
    "encode_labels",
    "fingerprints",
    "match_features",
]
