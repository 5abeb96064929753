import numpy as np
from numpy.typing import NDArray

from fastrnn.base.arrays import Floats
from fastrnn.chart.model import Inventory

class AgreementCosts:
    def __init__(
        self, inventory: Inventory, children: Floats, heads: NDArray[np.uint8], headless: Floats
    ) -> None: ...

class JointDecoder:
    def __init__(self, costs: AgreementCosts) -> None: ...
