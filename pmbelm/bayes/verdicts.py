"""The result of a cross-check: rows that each compare one quantity computed in two ways."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

Status: TypeAlias = Literal["pass", "fail", "inconclusive", "skipped", "info"]

_MOST_ERRORS = 4.0  # Monte Carlo standard errors.


@dataclass(frozen=True)
class CheckRow:
    """One comparison.

    Attributes
    ----------
    check : str
        The quantity, and the two ways to it.
    status : {"pass", "fail", "inconclusive", "skipped", "info"}
    value, reference : float
        The two results, at the point where they differ most.
    difference, tolerance : float
        Their gap and its limit, in the unit that `note` gives.
    note : str
    """

    check: str
    status: Status
    value: float = np.nan
    reference: float = np.nan
    difference: float = np.nan
    tolerance: float = np.nan
    note: str = ""


@dataclass(frozen=True, repr=False)
class CrossCheck:
    """What an estimator's ``cross_check`` found. Print it for a table.

    Attributes
    ----------
    rows : tuple of CheckRow
    draws : DataTree, InferenceData or None
        With ``nuts=True``, the draws that were checked, ready for ArviZ.
    """

    rows: tuple[CheckRow, ...]
    draws: Any = field(default=None, compare=False)

    @property
    def passed(self) -> bool:
        """True if no row failed or was inconclusive."""
        return self.verdict == "passed"

    @property
    def verdict(self) -> str:
        """``"passed"``, ``"failed"`` or ``"inconclusive"``."""
        statuses = {row.status for row in self.rows}
        if "fail" in statuses:
            return "failed"
        return "inconclusive" if "inconclusive" in statuses else "passed"

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each check, with the fields of `CheckRow` as columns."""
        return pd.DataFrame([asdict(row) for row in self.rows])

    def __repr__(self) -> str:
        lines = [f"Cross-check {self.verdict}"]
        for row in self.rows:
            details = (
                [] if np.isnan(row.value) else [f"{row.value:.7g} against {row.reference:.7g}"]
            )
            if not np.isnan(row.tolerance):
                details.append(f"gap {row.difference:.2g}, limit {row.tolerance:.2g} {row.note}")
            elif row.note:
                details.append(row.note)
            lines += [f"  {row.status:<13}{row.check}", f"{'':<17}{'; '.join(details)}"]
        return "\n".join(lines)


def compare(
    check: str,
    value: ArrayLike,
    reference: ArrayLike,
    tolerance: float,
    note: str,
    unit: ArrayLike = 1.0,
) -> CheckRow:
    """Pass if every ``|value - reference| / unit`` is within `tolerance`. NaN fails."""
    ours, theirs, units = (np.ravel(array) for array in np.broadcast_arrays(value, reference, unit))
    gaps = np.abs(ours - theirs) / units
    worst = int(np.argmax(gaps))
    status: Status = "pass" if gaps[worst] <= tolerance else "fail"
    numbers = float(ours[worst]), float(theirs[worst]), float(gaps[worst])
    return CheckRow(check, status, *numbers, tolerance, note)


def compare_means(
    check: str, mean: ArrayLike, reference: ArrayLike, error: ArrayLike, faults: Sequence[str]
) -> CheckRow:
    """Compare means within their Monte Carlo `error`, unless `faults` make that meaningless."""
    row = compare(check, mean, reference, _MOST_ERRORS, "Monte Carlo errors", error)
    if faults:
        return replace(row, status="inconclusive", note=f"{row.note}; but {'; '.join(faults)}")
    return row


def skip_nuts(check: str) -> CheckRow:
    """Return the row that stands in for a comparison with NUTS that was not asked for."""
    return CheckRow(check, "skipped", note="run with nuts=True (--nuts)")


def compare_densities(check: str, values: ArrayLike, references: ArrayLike) -> CheckRow:
    """Compare log densities at several points, which should agree but for rounding."""
    note = f"(relative, worst of {np.size(values)} points)"
    return compare(check, values, references, 1e-7, note, np.maximum(np.abs(values), 1))
