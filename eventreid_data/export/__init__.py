"""Stores and recordings in layouts that other tools read."""

from .layouts import FORMATS
from .stores import export_store
from .yolo import export_yolo

__all__ = ["FORMATS", "export_store", "export_yolo"]
