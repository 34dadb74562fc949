"""Probability distributions on NumPy arrays: accurate, reproducible and fast.

>>> import variate
>>> waits = variate.Gamma(concentration=[2.0, 3.5], rate=1.0)
>>> waits.sample(variate.Stream(10), 1000).shape
(1000, 2)

`variate.scipy` has SciPy's method names, and `variate.dask` draws across a cluster.
"""

from . import analysis as analysis
from . import families as families
from . import scipy as scipy
from . import transforms as transforms
from ._fitting import fit_spec as fit_spec
from ._native import CensoredData as CensoredData
from ._native import Distribution as Distribution
from ._native import Stream as Stream
from ._native import __version__ as __version__
from ._native import from_json as from_json
from ._native import kl_divergence as kl_divergence
from ._native import kl_divergence_estimate as kl_divergence_estimate
from ._results import Fitted as Fitted
from ._results import Gradient as Gradient
from .families import *

# Without the modules, of which `scipy` would hide SciPy itself.
__all__ = [
    "CensoredData",
    "Distribution",
    "Fitted",
    "Gradient",
    "Stream",
    "fit_spec",
    "from_json",
    "kl_divergence",
    "kl_divergence_estimate",
]
__all__ += families.__all__
