"""What holds for every command: no option is dropped, and no input is overwritten."""

import os
import sys
from collections import Counter
from typing import Any

from typer.core import TyperCommand, TyperOption

from bert_crf.core.errors import UserError
from bert_crf.packages import needing_packages
from bert_crf.store.guard import guarding


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Refuse a repeated option that takes one value, as the last would win without a word."""
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            is_single = isinstance(option, TyperOption) and not (option.multiple or option.is_flag)
            if is_single and count > 1:
                raise UserError(f"{option.opts[0]} is given more than once. It takes one value.")
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        with needing_packages(), guarding(ctx.params.get("output") or ctx.params.get("report")):
            result = super().invoke(ctx)
        if "RANK" in os.environ and "torch" in sys.modules:
            from bert_crf.machine.processes import leave_processes

            leave_processes()
        return result
