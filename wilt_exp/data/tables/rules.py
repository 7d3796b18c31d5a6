"""What a column's name says about its part. `guessing.py` weighs that against its values."""

import re
from collections.abc import Sequence

_BY_NAME = {
    "bookkeeping": r"(?i)^(system:.*|system[._]index|\.geo|random)$",
    "identifier": (
        r"(?i:(^|[\W_])(f?id|oid|gid|uu?id|objectid)([\W_]\d*)?$|^id[\W_])|[a-z](ID|Id)$"
        r"|(?i:^(plot|tree|site|stand|point|seg|segment|sample|row|poly|polygon|field)id$)"
    ),
    # These two count only with fitting values: `site` may be wet or dry, and `cat` a category.
    "sampling unit": (
        r"(?i)^((sub)?plot|stand|poly(gon)?|site|transect|parcel|compartment|segment)"
        r"([\W_]?(no|nr|num|number|code|name)\.?)?$"
        r"|^(tree|sample|point|field|block|cluster)[\W_]?(no|nr)\.?$"
    ),
    "row number": (
        r"(?i)^(column_\d+|unnamed: \d+|__index_level_\d+__|index|idx|#|cat|row|plot|tree|site"
        r"|point|segment|sample|record|case|obs)$|(^|[\W_])(no|nr|num|number|code|key)\.?$"
    ),
    "date": r"(?i)(^|[\W_])(date|datum|timestamp)($|[\W_])",
    "code": r"(?i)code|class|type|species|label|categor",
}
_AXES = (
    ("x", "y"),
    ("lon|long|lng|longitude", "lat|latitude"),
    ("east|easting|utme|eutm", "north|northing|utmn|nutm"),
)
_AXIS_AFFIXES = (
    r"(point|plot|coords?|coordinate|centroid|center|centre|pos|map|gps|decimal|dd|deg|m"
    r"|utm(\d+[ns]?)?|wgs(84)?)*"
)


def is_named_as(part: str, name: str) -> bool:
    return re.search(_BY_NAME[part], name) is not None


def coordinate_pairs(names: Sequence[str]) -> list[tuple[str, str]]:
    """Such as POINT_X and POINT_Y, in the order of the columns."""
    bare = {name: re.sub(r"[\W_]", "", name).lower() for name in names}

    def on(axis: str) -> list[str]:
        pattern = re.compile(f"{_AXIS_AFFIXES}({axis}){_AXIS_AFFIXES}")
        return [name for name in names if pattern.fullmatch(bare[name])]

    pairs = [pair for east, north in _AXES for pair in zip(on(east), on(north), strict=False)]
    return sorted(pairs, key=lambda pair: names.index(pair[0]))
