"""The Event-ReID dataset, in its three layouts, and our own text exports, which share one."""

from .exported import EXPORT_RECORD
from .layouts import read

__all__ = ["EXPORT_RECORD", "read"]
