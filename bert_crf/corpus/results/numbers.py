"""Which of a CSV file's strings a workbook can hold as numbers, and still show as they were."""

import re

_NUMBER = re.compile(
    r"""
    (?!.{17})               # a sheet keeps fifteen digits in all
    ( -?[1-9]\d{0,10}       # from twelve digits on, a whole number is an id or a bar code
    | 0
    | -0(?=\.0*[1-9])       # -0.0 would lose its sign
    )
    (\.\d+)?
    """,
    re.ASCII | re.VERBOSE,
)


class Digits(str):
    """A number as it was written, such as ``12.50``."""

    @classmethod
    def if_number(cls, cell: str) -> str:
        """Returns the cell as ``Digits`` if it can be a number, and otherwise unchanged."""
        return cls(cell) if _NUMBER.fullmatch(cell) else cell

    @property
    def number_format(self) -> str:
        """The format in which a sheet shows as many decimals as were written."""
        decimals = len(self.partition(".")[2])
        return f"0.{'0' * decimals}" if decimals else "General"


def is_code(cell: str) -> bool:
    """Whether the cell is digits that would change as a number, such as ``007``."""
    return cell.isdecimal() and not _NUMBER.fullmatch(cell)
