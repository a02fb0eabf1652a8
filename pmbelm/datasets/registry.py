"""The public data sets that can be fetched: where they are, and who made them."""

from typing import NamedTuple

ADDRESS = (
    "https://raw.githubusercontent.com/pevnak/MIProblems/11621590cc4ad6090daa607b699bf18fa0ee310b/"
)
_MUSK = "Dietterich, Lathrop and Lozano-Perez (1997), through the UCI repository"
_IMAGES = "Andrews, Tsochantaridis and Hofmann (2002)"
_MUTAGENESIS = "Srinivasan, Muggleton and King (1995)"


class PublicSet(NamedTuple):
    """A set's authors, and the SHA-256 of its data.csv, bagids.csv and labels.csv."""

    credit: str
    checksums: tuple[str, str, str]


PUBLIC_SETS = {
    "musk1": PublicSet(
        _MUSK,
        (
            "57af961ffe77a0ae30bd37a6cfcbe235e533824454a086a8badc6d95d07221f0",
            "643ab276290cedc26400f32d0f72cec305de9d175846b1bc72c9b0becf5e23ec",
            "38dce804e44b1b2663a838a47fb9b0560736d57f26416ca578019700fdb42aa8",
        ),
    ),
    "musk2": PublicSet(
        _MUSK,
        (
            "2a806426898c774942bba8e8ace104ea8e3a8f25c681ef5ed5007ba231de5c6f",
            "060c67739aa07248840111689c65f96d26d7bb02d7f600562b1a5a8377ccf7d4",
            "9657146c7a0c4ae2c9624e1aa35cb15b541f3dffd65f506398c42969370cd2a5",
        ),
    ),
    "elephant": PublicSet(
        _IMAGES,
        (
            "b045013be9ca6f1e156b3e94c56310c3fae24b355f7ffa0ec4a24e7b4113838d",
            "361c008a4e4c7bda67b7fef5618b19d5f08b77fc7cb3b5b5b590597a19095d2e",
            "c36ee12c4a067f7db184a9371491d00f0b9d3a7c2db45017d60da300c775a089",
        ),
    ),
    "fox": PublicSet(
        _IMAGES,
        (
            "c1003c683d4fad6b03b39652c6d7c1a73410dfe656a864371231b3726fb6339b",
            "366d5055be33ac7e2f83374975beae207f11e5194e4afe2948a486c3600b2369",
            "06f3e2c676f56de8a6a94be908c3de4bbe9679f96aa70db8e0c195a671a9c55b",
        ),
    ),
    "tiger": PublicSet(
        _IMAGES,
        (
            "f225a9604e20ae31d62c5614f6ad6ea7cdea43ea0471fb7a7cb2d0fe9972fc6f",
            "05f0a3a3b9cfc4c331ba16caee443c578c24836c61750f4a2736d2ab2d6cfa9c",
            "b1dcb7801102c6a85a2b2dabf05f05c2ef4f677f8c0d49ccc1f1e66db1af50c0",
        ),
    ),
    "mutagenesis1": PublicSet(
        _MUTAGENESIS,
        (
            "eb68dee20ac2667831c25dadb8e222333bd25691c7162e033dc21c3150e4b92e",
            "edbbd5617eb77304ca72a0493bc510e429e199df262912080eba04e50425a881",
            "15faf44a4842315fd8cc7cae5db37b4e768c5187293994604fd14e5fc821da49",
        ),
    ),
}
