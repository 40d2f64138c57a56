"""The one rule by which cells get their numbers."""

import numpy as np


class Numbering:
    """Numbers cells chunk by chunk. A cell keeps its number unless an earlier one has it.

    Examples
    --------
    >>> Numbering()(np.array([7, np.nan, 7])).tolist()
    [7, 8, 9]
    """

    def __init__(self, last: int = 0) -> None:
        self._last, self._taken = last, np.zeros(1, np.int64)

    def __call__(self, numbers: np.ndarray) -> np.ndarray:
        """Give a new number in place of each NaN, zero or repeat."""
        ids = np.nan_to_num(np.asarray(numbers, float)).clip(0).astype(np.int64)
        new = np.ones(len(ids), bool)
        new[np.unique(ids, return_index=True)[1]] = False
        new |= np.isin(ids, self._taken)
        ids[new] = ids.max(initial=self._last) + 1 + np.arange(new.sum())
        self._last, self._taken = int(ids.max(initial=self._last)), np.append(self._taken, ids)
        return ids
