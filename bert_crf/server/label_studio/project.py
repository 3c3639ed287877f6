"""Reads a project's XML: which fields hold text, and which labels stand for the model's types."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from xml.etree.ElementTree import Element, ParseError, fromstring

from bert_crf.core.errors import UserError

logger = logging.getLogger(__name__)

LONGEST_NAME = 100  # names are repeated for each entity of an answer


@dataclass(frozen=True)
class Label:
    """A ``<Label>``, with the name of the ``<Labels>`` around it."""

    control: str
    value: str


@dataclass(frozen=True)
class TextField:
    """A ``<Text>`` that people label."""

    name: str
    key: str  # in a task's data
    labels: dict[str, Label]  # by the model's type


@lru_cache(maxsize=16)  # Label Studio sends the XML with every request, and one warning is enough
def read_project(xml: str, types: tuple[str, ...]) -> list[TextField]:
    """The texts that have a label for at least one of ``types``."""
    root = _parse(xml)
    controls: dict[str, list[Element]] = {}
    for control in root.iter("Labels"):
        for target in _attribute(control, "toName").split(","):
            controls.setdefault(target.strip(), []).append(control)

    fields = []
    missing = set(types)
    for text in root.iter("Text"):
        name = _name(text, "name")
        labels = _labels_of_types(controls.pop(name, []), types)
        if labels:
            fields.append(TextField(name, _key(text), labels))
            missing -= labels.keys()

    advice = (
        'Add a <Label> of that name to the <Labels> of a <Text>, or predicted_values="TYPE" to one.'
    )
    if not fields:
        raise UserError(f"The project has no label for any of {', '.join(types)}. {advice}")
    if missing:
        names = ", ".join(sorted(missing))
        logger.warning("Label Studio gets no %s: its project has no such label. %s", names, advice)
    return fields


def _parse(xml: str) -> Element:
    if "<!DOCTYPE" in xml:  # whose entities could expand to any size
        raise UserError("The project's XML has a DOCTYPE. Remove it.")
    try:
        return fromstring(xml)
    except (ParseError, ValueError):
        raise UserError("The project's labelling interface is not well-formed XML.") from None


def _labels_of_types(controls: Sequence[Element], types: Sequence[str]) -> dict[str, Label]:
    """The label for each type that has one. An exact name wins over one in another letter case."""
    exact: dict[str, Label] = {}
    for control in controls:
        for element in control.iter("Label"):
            value = _name(element, "value")
            label = Label(_name(control, "name"), _name(element, "alias") or value)
            others = _attribute(element, "predicted_values").split(",")
            for name in [label.value, value, *others]:
                exact.setdefault(name.strip(), label)
    folded = {name.casefold(): label for name, label in exact.items()}

    labels = {}
    for name in types:
        match = exact.get(name) or folded.get(name.casefold())
        if match:
            labels[name] = match
    return labels


def _key(text: Element) -> str:
    """The field of a task that a ``<Text>`` shows. Unless it is shown as it is, offsets slide."""
    value = _attribute(text, "value")
    is_url = _attribute(text, "valueType").lower() == "url"
    is_encoded = _attribute(text, "encoding").lower().startswith("base64")
    if is_url or is_encoded or not re.fullmatch(r"\$[\w-]+", value):
        raise UserError(
            'A labelled <Text> must show one field of the task as it is, as value="$text" does. '
            "A URL, an encoding, a nested field and added words are not supported."
        )
    return value.removeprefix("$")


def _name(element: Element, attribute: str) -> str:
    """The value of an attribute that answers repeat, which may not be long."""
    name = _attribute(element, attribute)
    if len(name) > LONGEST_NAME:
        raise UserError(f"A name in the project has over {LONGEST_NAME} characters. Shorten it.")
    return name


def _attribute(element: Element, name: str) -> str:
    """An attribute's value, or "". Label Studio takes its name in any letter case."""
    for key, value in element.items():
        if key.lower() == name.lower():
            return value
    return ""
