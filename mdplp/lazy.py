"""A `cached_property` without a lock.

Python 3.11's own has one lock for all instances, so that solves in threads would take turns.
"""

from functools import cached_property as _with_lock
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from functools import cached_property
else:

    class cached_property(_with_lock):
        """Threads that race may each compute the value, and all get the first that is ready."""

        def __get__(self, instance, owner=None):
            if instance is None:
                return self
            return vars(instance).setdefault(self.attrname, self.func(instance))


__all__ = ["cached_property"]
