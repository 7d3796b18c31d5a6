"""Arrow columns as text."""

import pyarrow as pa
import pyarrow.compute as pc


def is_text(values: pa.Array) -> bool:
    return pa.types.is_string(values.type)


def is_numeric(values: pa.Array) -> bool:
    kind = values.type
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


def is_compound(values: pa.Array) -> bool:
    """Whether the cells are lists, records or bytes, such as a GeoParquet geometry."""
    kind = values.type
    return pa.types.is_nested(kind) or pa.types.is_binary(kind) or pa.types.is_large_binary(kind)


def plain(values: pa.Array | pa.ChunkedArray) -> pa.Array:
    """One array, with Arrow's several kinds of text as one."""
    if isinstance(values, pa.ChunkedArray):
        values = values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()
    if is_text(values):
        return values
    if isinstance(values, pa.ExtensionArray):
        values = values.storage
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    textual = values.type in (pa.large_string(), pa.string_view(), pa.null())
    return values.cast(pa.string()) if textual else values


def as_text(values: pa.Array) -> pa.Array:
    """The cells as a CSV file would hold them: a null or NaN is empty."""
    if is_text(values) and not values.null_count:
        return values
    if is_compound(values):
        cells = values.to_pylist()
        spelled = [c.hex() if isinstance(c, bytes) else "" if c is None else str(c) for c in cells]
        return pa.array(spelled, pa.string())
    text = values.cast(pa.string())
    if pa.types.is_floating(values.type) and pc.any(pc.is_nan(values)).as_py():
        text = pc.if_else(pc.is_nan(values), "", text)
    return text.fill_null("") if text.null_count else text


def joined(text: pa.Array) -> pa.Buffer:
    """All cells end to end. One search of that is far quicker than one of every cell."""
    filled = text.drop_null() if text.null_count else text
    return pc.binary_join(pa.ListArray.from_arrays([0, len(filled)], filled), "")[0].as_buffer()
