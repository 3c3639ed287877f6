"""The precisions that a user may ask for, apart from torch and its slow import."""

from typing import Literal

Precision = Literal["auto", "float32", "bfloat16", "float16"]
