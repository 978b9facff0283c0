from .factory import create_model
from .registry import MODELS, register_model
from .reid import Output, ReidModel

__all__ = ["MODELS", "Output", "ReidModel", "create_model", "register_model"]
