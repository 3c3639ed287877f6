"""A type's colour, which depends on its name alone and so is the same everywhere."""

import zlib
from typing import NamedTuple

from bert_crf.core.spans import UNKNOWN

# In degrees, from orange to violet. Red is kept for errors.
FIRST_HUE, LAST_HUE = 35, 295
SATURATIONS = (90, 45)
# Names that are often used together, which chance must not give one colour.
USUAL_HUES = {
    **dict.fromkeys(["PER", "PERSON", "NAME", "人名", "人物", "姓名"], 135),
    **dict.fromkeys(["LOC", "LOCATION", "ADDRESS", "地名", "地点", "地址"], 210),
    **dict.fromkeys(["ORG", "ORGANIZATION", "机构", "机构名", "组织"], 45),
    **dict.fromkeys(["TIME", "时间"], 275),
    **dict.fromkeys(["DATE", "日期"], 245),
    **dict.fromkeys(["GPE"], 175),
    **dict.fromkeys(["MISC"], 80),
}


class Colour(NamedTuple):
    """An HSL colour without its lightness, which whoever draws it chooses."""

    hue: int  # in degrees
    saturation: int  # in percent


def colour_of(label: str) -> Colour:
    """Grey for an unknown stretch, a fixed colour for a usual name, or one from a checksum."""
    if label == UNKNOWN:
        return Colour(0, 0)
    if label.upper() in USUAL_HUES:
        return Colour(USUAL_HUES[label.upper()], SATURATIONS[0])
    checksum = zlib.crc32(label.encode(errors="replace"))
    hue_count = LAST_HUE - FIRST_HUE + 1
    hue = FIRST_HUE + checksum % hue_count
    saturation = SATURATIONS[checksum // hue_count % len(SATURATIONS)]
    return Colour(hue, saturation)


def colour_style(label: str) -> str:
    """The CSS variables from which ``entities.css`` mixes a type's shades."""
    colour = colour_of(label)
    return f"--hue:{colour.hue};--saturation:{colour.saturation}%"
