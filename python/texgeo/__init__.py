"""Statistical texture analysis with a C++ core.

Names load on first use, so that importing the package does not import scikit-learn.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
