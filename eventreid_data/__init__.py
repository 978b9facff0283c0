"""Person re-identification with event cameras.

Every name here is imported on first use, so `import eventreid_data` loads neither torch nor numba.

Example:
    >>> from eventreid_data import convert, evaluate, train
    >>> store = convert("folder", "pictures", "store")
    >>> run = train(store, "run", model="spike-lite")
    >>> evaluate(run).figures()["map"]
"""

import lazy_loader

__version__ = "0.2.0"

__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)
__all__ = [*__all__, "__version__"]


def __dir__() -> list[str]:
    return sorted(__all__)
