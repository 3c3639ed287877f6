"""``bert-crf --version``"""

from typing import Annotated

import typer


def _print_and_exit(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version  # it would slow the start of every command

        print(f"bert-crf {version('bert-crf')}")
        raise typer.Exit


def version_option(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_and_exit, help="Print the version.")
    ] = False,
) -> None:
    """Declares ``--version``, the one option that comes before a command's name."""
