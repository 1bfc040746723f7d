"""Compilation of the hot loops."""

import hashlib
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import binding as llvm
from numba.core import caching
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])

# Only fused multiply-adds: other fast-math flags let the compiler assume that no NaN occurs.
_FUSED = {"contract"}
# numba 0.61 takes no locator but its own, so there each copy of the library keeps its own cache.
_BaseLocator: Any = getattr(caching, "UserProvidedCacheLocator", object)


@cache
def _cache_folder() -> str | None:
    """A folder for this processor and this code alone, or None if it cannot be written.

    numba misses edits to a function that another file calls, and its index is not safe when
    unlike nodes of a cluster write to it at once.
    """
    sources = (path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    kernels = [source for source in sources if b"allfolds.numerics.compiled" in source]
    processor = llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    versions = numba.__version__, np.__version__
    key = hashlib.sha256(repr((kernels, processor, versions)).encode()).hexdigest()[:16]
    base = os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    try:
        folder = Path(base).expanduser() / "allfolds" / key
        folder.mkdir(parents=True, exist_ok=True)
    except (OSError, RuntimeError):
        return None
    return str(folder) if os.access(folder, os.W_OK) else None


class _Locator(_BaseLocator):  # type: ignore[misc]
    """Ignores where and when the library was installed, so that its copies compile only once."""

    @classmethod
    def get_suitable_cache_subpath(cls, source: str) -> str:
        return Path(source).parent.name

    def get_source_stamp(self) -> int:
        """The cache's folder is already named after the source."""
        return 0


def _compile(function: Function, **options: Any) -> Function:
    folder = _cache_folder()
    ours = {"CACHE_DIR": folder, "CACHE_LOCATOR_CLASSES": f"{__name__}._Locator"}
    theirs = {name: getattr(numba.config, name, "") for name in ours}
    vars(numba.config).update(ours if folder else {})
    try:
        jit = numba.njit(cache=folder is not None, nogil=True, error_model="numpy", **options)
        return cast(Function, jit(function))
    finally:
        vars(numba.config).update(theirs)


def compiled(function: Function) -> Function:
    """Compile on first use, with fused multiply-adds, and cache the machine code."""
    return _compile(function, fastmath=_FUSED)


def inner(function: Function) -> Function:
    """Compile a function that allocates nothing, so that it need not count references to arrays."""
    return _compile(function, fastmath=_FUSED, _nrt=False)


def inlined(function: Function) -> Function:
    """As `inner`, and into the caller, whose loop can then be vectorised."""
    return _compile(function, fastmath=_FUSED, _nrt=False, forceinline=True)


def unfused(function: Function) -> Function:
    """Compile with every operation rounded as written."""
    return _compile(function)


def _fma(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.fma(*arguments)


#: a · b + c, rounded once. For use inside compiled functions.
fma = intrinsic(lambda context, a, b, c: (numba.float64(*[numba.float64] * 3), _fma))
