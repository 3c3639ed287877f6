"""The ``bert-crf`` command."""

import atexit
import gc
import os
import re
import sys

import typer

from bert_crf.cli.check import check
from bert_crf.cli.command import Command
from bert_crf.cli.convert import convert
from bert_crf.cli.evaluate import evaluate
from bert_crf.cli.export import export
from bert_crf.cli.predict import predict
from bert_crf.cli.push import push
from bert_crf.cli.review import review
from bert_crf.cli.serve import serve
from bert_crf.cli.train import distill, pretrain, train
from bert_crf.cli.version import version_option
from bert_crf.core.errors import UserError
from bert_crf.logs import log_in_utf8, show_logs

app = typer.Typer(
    help="Train and run a Chinese named-entity recogniser: BERT, a linear layer and a CRF.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
app.callback()(version_option)
plain = app.command(cls=Command)
# Options that training lacks reach its own parser, which names the key to use instead.
with_settings = app.command(cls=Command, context_settings={"ignore_unknown_options": True})
with_settings(train)
plain(predict)
plain(check)
plain(convert)
with_settings(pretrain)
with_settings(distill)
plain(evaluate)
plain(review)
plain(serve)
plain(export)
plain(push)

INTERRUPTED = 130  # the exit status that shells give to Ctrl-C
# PyTorch and ONNX Runtime say this in errors of their own.
OUT_OF_MEMORY = re.compile("allocate memory|out of memory|not enough memory|bad.alloc")


def main(*command: str) -> None:
    """Run the command line; ``train.py`` and ``predict.py`` pass their command's name."""
    log_in_utf8()
    show_logs()
    successes: list[bool] = []
    if "RANK" in os.environ:
        atexit.register(_end_without_teardown, successes)  # registered early, so it runs late
    else:
        atexit.register(gc.freeze)  # or leaving would take a last scan of every imported object
    sys.argv[1:1] = command  # on Windows, typer expands *.txt only if it reads sys.argv itself
    try:
        app(prog_name="bert-crf")
    except SystemExit as ending:
        successes.append(not ending.code)
        raise
    except (UserError, OSError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except Exception as error:
        if not isinstance(error, MemoryError) and not OUT_OF_MEMORY.search(str(error)):
            raise
        sys.exit("Out of memory. Split the longest texts or the file, or close other programs.")


def _end_without_teardown(successes: list[bool]) -> None:
    """Native threads can outlive their process group, and abort an interpreter that shuts down."""
    if any(successes):
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(0)
