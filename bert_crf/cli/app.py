"""The ``bert-crf`` command."""

import atexit
import gc
import os
import sys

import typer

from bert_crf.cli.check import check
from bert_crf.cli.convert import convert
from bert_crf.cli.evaluate import evaluate
from bert_crf.cli.export import export
from bert_crf.cli.predict import predict
from bert_crf.cli.push import push
from bert_crf.cli.review import review
from bert_crf.cli.serve import serve
from bert_crf.cli.train import distill, pretrain, train
from bert_crf.core.errors import UserError
from bert_crf.logs import show_logs

app = typer.Typer(
    help="Train and run a Chinese named-entity recogniser: BERT, a linear layer and a CRF.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
# Options that training lacks reach its own parser, which names the key to use instead.
with_settings = app.command(context_settings={"ignore_unknown_options": True})
with_settings(train)
app.command()(predict)
app.command()(check)
app.command()(convert)
with_settings(pretrain)
with_settings(distill)
app.command()(evaluate)
app.command()(review)
app.command()(serve)
app.command()(export)
app.command()(push)


def main(*command: str) -> None:
    """Run the command line; ``train.py`` and ``predict.py`` pass their command's name."""
    show_logs()
    if "RANK" not in os.environ:  # one of several processes needs its group cleaned up
        atexit.register(gc.freeze)  # or leaving would take a last scan of every imported object
    try:
        app([*command, *sys.argv[1:]], prog_name="bert-crf")
    except (UserError, OSError) as error:
        sys.exit(str(error))
