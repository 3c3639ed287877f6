"""What holds for every command: no option is dropped, and no input is overwritten."""

from collections import Counter
from typing import Any

from typer.core import TyperCommand, TyperOption

from bert_crf.core.errors import UserError
from bert_crf.packages import needing_packages
from bert_crf.store.guard import guarding


class Command(TyperCommand):
    """The class of every command. What it writes must be a parameter ``output`` or ``report``."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Refuses a repeated option that takes one value, as the last would win without a word."""
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            is_single = isinstance(option, TyperOption) and not (option.multiple or option.is_flag)
            if is_single and count > 1:
                raise UserError(f"{option.opts[0]} is given more than once. It takes one value.")
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        """Runs the command. It may not read its own output, and is told of a missing package."""
        output = ctx.params.get("output") or ctx.params.get("report")
        with needing_packages(), guarding(output):
            return super().invoke(ctx)
