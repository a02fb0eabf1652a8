"""The classes that a model file may hold.

A file names each by its class name and stores its fields by name, so renaming either is a
change of format that needs a migration in `model_file`.
"""

from collections.abc import Iterable

from sklearn import model_selection

from pmbelm import baselines, blocks, estimators
from pmbelm.baselines.apr import Box
from pmbelm.baselines.elm_mil import PickingNetworks
from pmbelm.baselines.forest import Trees
from pmbelm.baselines.mi_svm import SupportVectors
from pmbelm.baselines.miles import Concepts
from pmbelm.baselines.mkelm import KernelMachine
from pmbelm.core.cross_fitting import PooledFit
from pmbelm.core.ensemble import Ensemble, Training
from pmbelm.core.features import FittedBlock, Scanner
from pmbelm.core.heads import Balance
from pmbelm.core.hidden import SigmoidLayer
from pmbelm.core.outcomes import TargetScale
from pmbelm.core.posterior import OutputLayer
from pmbelm.core.radial import RadialBasis
from pmbelm.core.ridge import Readout
from pmbelm.core.scaling import MinMaxScaling
from pmbelm.core.selection import SelectionRule
from pmbelm.core.spectrum import Spectrum
from pmbelm.core.stacking import StackData
from pmbelm.core.standardising import Standardiser
from pmbelm.core.terms import Members, Term
from pmbelm.core.witness_nodes import WitnessNodes
from pmbelm.estimators.output_layer import TrainingRows
from pmbelm.io.records import Columns

_RECORDS: list[type] = [
    Balance,
    Box,
    Columns,
    Concepts,
    Ensemble,
    FittedBlock,
    KernelMachine,
    Members,
    MinMaxScaling,
    OutputLayer,
    PickingNetworks,
    PooledFit,
    RadialBasis,
    Readout,
    Scanner,
    SelectionRule,
    SigmoidLayer,
    Spectrum,
    StackData,
    Standardiser,
    SupportVectors,
    TargetScale,
    Term,
    Training,
    TrainingRows,
    Trees,
    WitnessNodes,
]
# The splitters that can serve as the default model's `cv`.
_SPLITTERS = [
    "GroupKFold",
    "KFold",
    "LeaveOneGroupOut",
    "LeaveOneOut",
    "PredefinedSplit",
    "StratifiedGroupKFold",
    "StratifiedKFold",
]


def storable_classes(trusted: Iterable[type] = ()) -> dict[str, type]:
    """Return pmbelm's own classes and the user's `trusted` ones, by their names in a file."""
    modules = [
        (estimators, estimators.__all__),
        (baselines, baselines.__all__),
        (blocks, blocks.__all__),
        (model_selection, _SPLITTERS),
    ]
    public = [getattr(module, name) for module, names in modules for name in names]
    own = [*_RECORDS, *(each for each in public if isinstance(each, type))]
    return {kind.__name__: kind for kind in own} | {
        f"user.{kind.__name__}": kind for kind in trusted
    }
