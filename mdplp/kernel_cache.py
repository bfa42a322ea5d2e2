"""Makes Numba's disk cache safe for processes that fill it at the same time.

Numba keeps one index for all of a function's signatures and processors, and takes the next free
number in it for each new file, with no lock. Two writers can take the same number, and leave an
index that points one signature to the other's machine code. Here each has an index of its own.
"""

from __future__ import annotations

import hashlib
from contextlib import suppress
from typing import Any


class SeparateIndexes:
    """Stands in for the `IndexDataCacheFile` of a dispatcher's cache."""

    def __init__(self, cache: Any) -> None:
        self._folder, self._stem = cache.cache_path, cache._impl.filename_base
        self._stamp = cache._impl.locator.get_source_stamp()

    def load(self, key: Any) -> Any:
        """The machine code for a signature and a processor, or None."""
        return self._file(key).load(key)

    def save(self, key: Any, code: Any) -> None:
        """Keep the code for the next process. A full disk must not end this one's solve."""
        with suppress(OSError):
            self._file(key).save(key, code)

    def _file(self, key: Any) -> Any:
        from numba import __version__
        from numba.core.caching import IndexDataCacheFile

        digest = hashlib.sha256(repr((key, __version__)).encode()).hexdigest()[:12]
        return IndexDataCacheFile(self._folder, f"{self._stem}.{digest}", self._stamp)


def enable_caching(dispatcher: Any) -> None:
    """Cache a Numba function on disk, if some folder for that can be written."""
    try:
        dispatcher.enable_caching()
    except RuntimeError:
        return
    dispatcher._cache._cache_file = SeparateIndexes(dispatcher._cache)
