"""Names for NumPy's array types."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
