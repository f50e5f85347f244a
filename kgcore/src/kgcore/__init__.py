"""Patient subgroups and biomarkers from knowledge graphs.

The public names are those of `__init__.pyi`. Each is imported on first use, so that declaring a plugin or printing
`kgrun --help` does not load NumPy.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
