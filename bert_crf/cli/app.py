"""The ``bert-crf`` program, and the list of its commands."""

import sys

import typer

from bert_crf.cli.base import Command
from bert_crf.cli.check import check
from bert_crf.cli.convert import convert
from bert_crf.cli.ending import ending_the_process, errors_as_messages
from bert_crf.cli.evaluate.command import evaluate
from bert_crf.cli.export import export
from bert_crf.cli.predict.command import predict
from bert_crf.cli.push import push
from bert_crf.cli.review.command import review
from bert_crf.cli.serve import serve
from bert_crf.cli.train import distill, pretrain, train
from bert_crf.cli.version import version_option
from bert_crf.logs import log_in_utf8, show_logs

app = typer.Typer(
    help="Train and run a Chinese named-entity recogniser: BERT, a linear layer and a CRF.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
app.callback()(version_option)

add_command = app.command(cls=Command)
# Options that training lacks reach its own parser, which names the key to use instead.
add_training_command = app.command(cls=Command, context_settings={"ignore_unknown_options": True})

# In the order of --help.
add_training_command(train)
add_command(predict)
add_command(check)
add_command(convert)
add_training_command(pretrain)
add_training_command(distill)
add_command(evaluate)
add_command(review)
add_command(serve)
add_command(export)
add_command(push)


def main(*command: str) -> None:
    """Runs the command line. ``train.py`` and ``predict.py`` pass their command's name."""
    log_in_utf8()
    show_logs()
    # On Windows, typer expands *.txt only if it reads sys.argv itself.
    sys.argv = [sys.argv[0], *command, *sys.argv[1:]]
    with ending_the_process(), errors_as_messages():
        app(prog_name="bert-crf")
