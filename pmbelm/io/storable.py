"""The classes that a model file may hold.

A file names each by its class name and stores its fields by name, so renaming either is a
change of format that needs a migration in `model_file`.
"""

from collections.abc import Iterable

from pmbelm import estimators
from pmbelm.core.hidden import SigmoidLayer
from pmbelm.core.outcomes import TargetScale
from pmbelm.core.posterior import OutputLayer
from pmbelm.core.scaling import MinMaxScaling
from pmbelm.core.selection import SelectionRule
from pmbelm.core.spectrum import Spectrum
from pmbelm.estimators.output_layer import TrainingRows
from pmbelm.io.records import Columns

_RECORDS: list[type] = [
    Columns,
    MinMaxScaling,
    OutputLayer,
    SelectionRule,
    SigmoidLayer,
    Spectrum,
    TargetScale,
    TrainingRows,
]


def storable_classes(trusted: Iterable[type] = ()) -> dict[str, type]:
    """Return pmbelm's own classes and the user's `trusted` ones, by their names in a file."""
    own = [*_RECORDS, *(getattr(estimators, name) for name in estimators.__all__)]
    return {kind.__name__: kind for kind in own} | {
        f"user.{kind.__name__}": kind for kind in trusted
    }
