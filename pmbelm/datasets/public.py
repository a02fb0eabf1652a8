"""Download the field's standard data sets, once."""

import os
from pathlib import Path

import numpy as np

from pmbelm.bags import Bags
from pmbelm.datasets.registry import ADDRESS, PUBLIC_SETS
from pmbelm.exceptions import InputError, check_choice
from pmbelm.io import read_bags
from pmbelm.io.miproblems import FILES


def fetch(name: str, *, folder: str | os.PathLike[str] | None = None) -> tuple[Bags, np.ndarray]:
    """Return a public data set, downloading it the first time.

    The files come from a pinned commit of Tomas Pevny's MIProblems collection, and are checked
    against their checksums on every use. They are kept in the user's cache folder, or in
    ``PMBELM_CACHE``. ``PMBELM_MIRROR`` replaces the address.

    Parameters
    ----------
    name : {"musk1", "musk2", "elephant", "fox", "tiger", "mutagenesis1"}
        Musk is by Dietterich, Lathrop and Lozano-Perez (1997); the three image sets by Andrews,
        Tsochantaridis and Hofmann (2002); and mutagenesis by Srinivasan, Muggleton and King
        (1995). Please cite them.
    folder : str or path-like, optional
        A copy of the collection, with ``Musk1/`` and so on in it or in its ``miproblems/``.
        Then nothing is downloaded. The default is ``PMBELM_DATA``, if that is set.

    Returns
    -------
    bags : Bags
    y : array of shape (n_bags,)
        1 for a positive bag, and otherwise 0.
    """
    bags, y = read_bags(locate(name, folder))
    assert y is not None
    return bags, y


def locate(name: str, folder: str | os.PathLike[str] | None = None) -> Path:
    """Return the folder with a set's verified files."""
    import pooch

    check_choice("name", name, PUBLIC_SETS)
    own = name.capitalize()
    checksums = {
        f"{own}/{file}": sha for file, sha in zip(FILES, PUBLIC_SETS[name].checksums, strict=True)
    }
    if local := folder or os.environ.get("PMBELM_DATA"):
        root = Path(local).expanduser()
        root = root if (root / own).is_dir() else root / "miproblems"
        for file, checksum in checksums.items():
            if not (root / file).is_file() or pooch.file_hash(root / file) != checksum:
                raise InputError(
                    f"{local} lacks {file}, or has another version of it. Copy it from {ADDRESS}, "
                    "or download it by leaving out folder= and unsetting PMBELM_DATA."
                )
        return root / own

    address = os.environ.get("PMBELM_MIRROR", ADDRESS).rstrip("/") + "/"
    cache = pooch.create(pooch.os_cache("pmbelm"), address, registry=checksums, env="PMBELM_CACHE")
    try:
        for file in checksums:
            cache.fetch(file)
    except (OSError, ValueError) as error:  # The errors of requests, and a wrong checksum.
        raise InputError(
            f"Cannot download {name} from {address} ({' '.join(str(error).split())[:200]}). "
            "Check the connection, or set PMBELM_DATA to a copy of the MIProblems collection."
        ) from error
    return Path(cache.abspath) / own
