"""Re-ID datasets: a folder in, tracklets and splits out. `registry.py` lists a module for each."""
