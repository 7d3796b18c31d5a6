"""The code, name and colour of each class on a map."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from wilt_exp.base.arrays import Ints
from wilt_exp.data.raster.palette import Colour, class_colours

_LARGEST_CODE = 65534
# GDAL's GDALRATFieldType and GDALRATFieldUsage.
_INTEGER, _REAL, _STRING = 0, 1, 2
_FIELDS = {
    "Value": (_INTEGER, 5),
    "Class": (_STRING, 2),
    "Red": (_INTEGER, 6),
    "Green": (_INTEGER, 7),
    "Blue": (_INTEGER, 8),
    "Count": (_REAL, 1),
}


@dataclass(frozen=True, eq=False)
class Legend:
    classes: Sequence[str]
    codes: Ints
    """(classes,) in the map's data type."""
    colours: list[Colour]

    @classmethod
    def of(cls, classes: Sequence[str]) -> Self:
        """Classes that are whole numbers keep them as their codes; others count from 1."""
        numbers = [int(name) for name in classes if name.isascii() and name.isdecimal()]
        if len(set(numbers)) < len(classes) or max(numbers) > _LARGEST_CODE:
            numbers = list(range(1, len(classes) + 1))
        codes: Ints = np.array(numbers, "uint8" if max(numbers) < 255 else "uint16")
        return cls(classes, codes, class_colours(classes))

    @property
    def nodata(self) -> int:
        return int(np.iinfo(self.codes.dtype).max)

    def marks(self, codes: Ints) -> Ints:
        """From a map's codes to 0 for nodata and 1 for the first class."""
        table = np.zeros(self.nodata + 1, np.uint16)
        table[self.codes] = np.arange(1, len(self.codes) + 1)
        return table[codes]

    def colour_table(self) -> dict[int, Colour]:
        return dict(zip(self.codes.tolist(), self.colours, strict=True))

    def names(self) -> dict[int, str]:
        return dict(zip(self.codes.tolist(), self.classes, strict=True))

    def sidecar(self, pixels: Ints) -> bytes:
        """MAP.tif.aux.xml, where GDAL keeps the category names and attribute table of a GeoTIFF."""
        document = Element("PAMDataset")
        band = SubElement(document, "PAMRasterBand", band="1")
        categories, names = SubElement(band, "CategoryNames"), self.names()
        for code in range(max(names) + 1):
            SubElement(categories, "Category").text = names.get(code, "")
        table = SubElement(band, "GDALRasterAttributeTable", tableType="thematic")
        for index, (name, (kind, usage)) in enumerate(_FIELDS.items()):
            field = SubElement(table, "FieldDefn", index=str(index))
            for tag, text in (("Name", name), ("Type", kind), ("Usage", usage)):
                SubElement(field, tag).text = str(text)
        for index, place in enumerate(np.argsort(self.codes)):
            row = SubElement(table, "Row", index=str(index))
            for value in (
                self.codes[place],
                self.classes[place],
                *self.colours[place],
                pixels[place],
            ):
                SubElement(row, "F").text = str(value)
        indent(document)
        return tostring(document, "utf-8")
