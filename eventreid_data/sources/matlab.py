"""MATLAB files, of either the old kind or the HDF5 kind."""

from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

from .._support.arrays import Array
from .._support.words import listed
from ..errors import InputError
from ..media.reading import read_file

_HDF5_SIGNATURE = b"\x89HDF"
_HDF5_START = 512  # MATLAB puts a header of its own first


def read_variables(path: Path, names: Sequence[str]) -> list[Array]:
    """These arrays of numbers, each with two dimensions."""
    data = read_file(path)
    is_hdf5 = any(data.startswith(_HDF5_SIGNATURE, place) for place in (0, _HDF5_START))
    try:
        found = _hdf5_variables(data) if is_hdf5 else _old_variables(data)
    except Exception as error:  # SciPy raises a dozen kinds on damaged files
        raise InputError(f"{path}: not a readable MATLAB file ({error})") from error
    for name in names:
        if name not in found or found[name].dtype.kind not in "biuf":
            raise InputError(
                f"{path}: has no numbers named {name}; it holds {listed(found) or 'nothing'}"
            )
    return [found[name] for name in names]


def read_mat(path: Path, name: str) -> Array:
    """One table of whole numbers."""
    return read_variables(path, [name])[0].astype(int)


def _old_variables(data: bytes) -> dict[str, Array]:
    from scipy.io import loadmat  # slow to load

    return {name: each for name, each in loadmat(BytesIO(data)).items() if name[:2] != "__"}


def _hdf5_variables(data: bytes) -> dict[str, Array]:
    import h5py

    with h5py.File(BytesIO(data)) as file:
        arrays = {name: each for name, each in file.items() if isinstance(each, h5py.Dataset)}
        # An empty array is stored as its shape, and any other with its axes reversed.
        return {
            name: each[:0] if each.attrs.get("MATLAB_empty") else each[()].T
            for name, each in arrays.items()
        }
