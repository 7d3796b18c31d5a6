"""Names for the array and document types that cross module borders."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Array: TypeAlias = NDArray[Any]
Json: TypeAlias = dict[str, Any]
"""Only at the edges: configs before they are checked, files, and Plotly's figures."""
Keys: TypeAlias = dict[str, object]
"""Values by dotted config key, such as `{"model.hidden": 4}`."""
