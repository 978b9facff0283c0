"""Stores and recordings in layouts that other tools read."""

from .stores import FORMATS, export_store
from .yolo import export_yolo

__all__ = ["FORMATS", "export_store", "export_yolo"]
