"""The bundled models. Each module or package here registers its own, and is found by itself.

The command line reads their settings before torch loads, so a builder imports its network late.
"""
