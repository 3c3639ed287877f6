"""The one exception that is the user's to fix."""

from typing import NamedTuple

SOURCE_KEYS = ("encoding", "text_column")


class Option(NamedTuple):
    """A reading option that a message advises, such as ``Option("encoding", "gb18030")``."""

    name: str
    value: str = ""

    def __str__(self) -> str:
        """As on the command line: ``--encoding gb18030``."""
        flag = "--" + self.name.replace("_", "-")
        return f"{flag} {self.value}".rstrip()

    def as_config_key(self) -> str:
        """As in a training config: ``data.encoding=gb18030``."""
        key = f"data.{self.name}"
        return f"{key}={self.value}" if self.value else key

    def as_source_key(self) -> str:
        """As in the mapping that names one file in a config: ``encoding: gb18030``."""
        return f"{self.name}: {self.value}" if self.value else self.name


class UserError(ValueError):
    """A problem with input or settings. The command line prints it without a traceback.

    An error in a file starts with ``name:line:``. Every message says what to do next.
    The message is its parts joined, with each ``Option`` spelt as on the command line.
    """

    def __init__(self, *parts: str | Option) -> None:
        super().__init__("".join(map(str, parts)))
        self.parts = parts

    def in_config_terms(self) -> "UserError":
        """The same error, advising a training config's keys in place of options."""
        if not any(isinstance(part, Option) for part in self.parts):
            return self
        parts = [part.as_config_key() if isinstance(part, Option) else part for part in self.parts]
        return type(self)(*parts)

    def in_source_terms(self) -> "UserError":
        """The same error, advising keys that one file of raw text can have to itself."""
        options = [part for part in self.parts if isinstance(part, Option)]
        if not options or options[0].name not in SOURCE_KEYS:
            return self
        parts = [part.as_source_key() if isinstance(part, Option) else part for part in self.parts]
        example = '"data.unlabelled={path: my.csv, text_column: title, encoding: gb18030}"'
        return type(self)(*parts, f" Such a key goes beside the path, as in {example}.")
