"""Re-ID datasets: a folder in, tracklets and splits out. `registry.py` lists a module for each."""

from .registry import SOURCES

__all__ = ["SOURCES"]
