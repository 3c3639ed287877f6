"""Options of the commands that run a trained model."""

import gc
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bert_crf.core.errors import Option, UserError
from bert_crf.machine.precision import Precision

if TYPE_CHECKING:
    from bert_crf.tagger import Tagger

ModelOption = Annotated[str, typer.Option("--model", help="A model folder, an export or a Hub id.")]
OptionalModelOption = Annotated[
    str | None,
    typer.Option("--model", help="A model folder, an export or a Hub id. Rules need none."),
]
PrecisionOption = Annotated[
    Precision, typer.Option("--precision", help="auto takes half precision where it is native.")
]
MinScoreOption = Annotated[
    float | None,
    typer.Option(
        "--min-score",
        min=0,
        max=1,
        help="Drop less likely entities. By default the model's own threshold; 0 keeps all.",
    ),
]
DictionaryOption = Annotated[
    list[Path] | None,
    typer.Option("--dictionary", help="Phrases and the types to force. Several add up."),
]
PatternsOption = Annotated[
    list[Path] | None,
    typer.Option("--patterns", help="Regular expressions and their types. Several add up."),
]
RulesEncodingOption = Annotated[
    str, typer.Option("--rules-encoding", help="The rules' encoding, such as gb18030 for GBK.")
]
IgnoreCaseOption = Annotated[
    bool, typer.Option("--ignore-case", help="Match rules across case and full-width forms.")
]
ForceDictionaryOption = Annotated[
    bool, typer.Option("--force-dictionary", help="Let rules break up longer, sure entities.")
]


@dataclass(frozen=True)
class RuleOptions:
    """The files of rules that a command was given, and how to read and match them."""

    dictionary: Sequence[Path]
    patterns: Sequence[Path]
    ignore_case: bool
    force: bool
    encoding: str

    @property
    def files(self) -> list[Path]:
        return [*self.dictionary, *self.patterns]


NO_RULES = RuleOptions([], [], ignore_case=False, force=False, encoding="utf-8")


def open_tagger(
    model: str | None, precision: Precision, rules: RuleOptions, device: str | None = None
) -> "Tagger":
    """A tagger with this model, these rules or both."""
    from bert_crf.tagger import Tagger

    if model is None and not rules.files:
        raise UserError("Give --model, or rules with --dictionary or --patterns, or both.")
    if rules.ignore_case and not rules.files:
        raise UserError("--ignore-case is about rules. Add --dictionary or --patterns.")

    if model is None:
        tagger = Tagger()
    else:
        tagger = Tagger.from_pretrained(model, device=device, precision=precision)
    try:
        _use_rules(tagger, rules)
    except UserError as error:
        raise UserError(*map(_for_rules, error.parts)) from None
    gc.freeze()  # or every few thousand results would start a scan of all that was imported
    return tagger


def _use_rules(tagger: "Tagger", rules: RuleOptions) -> None:
    force, ignore_case, encoding = rules.force, rules.ignore_case, rules.encoding
    if rules.dictionary:
        tagger.use_dictionary(
            rules.dictionary, force=force, ignore_case=ignore_case, encoding=encoding
        )
    if rules.patterns:
        tagger.use_patterns(rules.patterns, force=force, ignore_case=ignore_case, encoding=encoding)


def _for_rules(part: str | Option) -> str | Option:
    """A part of an error's message, with ``--rules-encoding`` in place of ``--encoding``."""
    if isinstance(part, Option) and part.name == "encoding":
        return Option("rules_encoding", part.value)
    return part
