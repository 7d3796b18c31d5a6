"""A JSON header and named arrays as one checksummed safetensors file or blob."""

import json
import zlib
from collections.abc import Mapping

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from wilt_exp.base.arrays import Array, Json

_LENGTH_BYTES = 8
"""A safetensors file starts with the length of its index, which is JSON."""


def pack(header: Json, arrays: Mapping[str, Array]) -> bytes:
    text = json.dumps(header)
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    return save(arrays, {"wilt_exp": text, "crc32": _checksum(text, arrays)})


def unpack(blob: bytes) -> tuple[Json, dict[str, Array]]:
    """Raises `ValueError` if it is damaged."""
    try:
        arrays, metadata = load(blob), _index(blob)[0]["__metadata__"]
        text, checksum = metadata["wilt_exp"], metadata["crc32"]
    except (SafetensorError, KeyError) as error:
        raise ValueError(error) from error
    if checksum != _checksum(text, arrays):
        raise ValueError("its checksum is wrong")
    return json.loads(text), arrays


def reproducible(blob: bytes) -> bytes:
    """With its index sorted: safetensors writes the metadata in another order each time."""
    index, end = _index(blob)
    text = json.dumps(index, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()
    return b"".join([blob[:_LENGTH_BYTES], text.ljust(end - _LENGTH_BYTES), memoryview(blob)[end:]])


def _index(blob: bytes) -> tuple[Json, int]:
    end = _LENGTH_BYTES + int.from_bytes(blob[:_LENGTH_BYTES], "little")
    return json.loads(blob[_LENGTH_BYTES:end]), end


def _checksum(header: str, arrays: Mapping[str, Array]) -> str:
    checksum = zlib.crc32(header.encode())
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].data, checksum)
    return f"{checksum:08x}"
