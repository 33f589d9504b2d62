"""Libraries that load on first use. The server needs none to start, and so starts sooner."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__all__ = ["linalg", "optimize", "pa", "pc", "pl", "sparse", "special"]


class _Deferred:
    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        # Kept, as a wide table asks several times for each of its columns.
        setattr(self, name, found := getattr(import_module(self._module), name))
        return found


if TYPE_CHECKING:
    import polars as pl
    import pyarrow as pa
    import pyarrow.compute as pc
    from scipy import linalg, optimize, sparse, special
else:
    pa, pc = map(_Deferred, ["pyarrow", "pyarrow.compute"])
    pl, optimize = _Deferred("polars"), _Deferred("scipy.optimize")
    linalg, sparse, special = map(_Deferred, ["scipy.linalg", "scipy.sparse", "scipy.special"])
