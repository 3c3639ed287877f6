"""What ``review`` adds to a record, beside the record's own fields."""

from collections.abc import Mapping
from typing import Any


def with_findings(own: Mapping[str, Any], findings: Mapping[str, Any]) -> dict[str, Any]:
    """The record's own fields, then the findings. A second ``line`` becomes ``review_line``."""
    fields = dict(own)
    for name, value in findings.items():
        while name in fields:
            name = f"review_{name}"
        fields[name] = value
    return fields
