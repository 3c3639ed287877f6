"""``bert-crf serve``"""

import logging
import signal
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from bert_crf.cli.model_options import (
    DictionaryOption,
    ForceDictionaryOption,
    IgnoreCaseOption,
    MinScoreOption,
    OptionalModelOption,
    PatternsOption,
    PrecisionOption,
    RuleOptions,
    open_tagger,
)
from bert_crf.core.spans import Entity

logger = logging.getLogger(__name__)


def serve(
    model: OptionalModelOption = None,
    host: Annotated[
        str, typer.Option(help="Beyond loopback, set BERT_CRF_API_KEY too.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    no_api_key: Annotated[
        bool, typer.Option("--no-api-key", help="Serve anyone who can reach the address.")
    ] = False,
    min_score: MinScoreOption = None,
    dictionary: DictionaryOption = None,
    patterns: PatternsOption = None,
    ignore_case: IgnoreCaseOption = False,
    force_dictionary: ForceDictionaryOption = False,
    encoding: Annotated[
        str,
        typer.Option(
            "--rules-encoding", "--encoding", help="The rules' encoding, such as gb18030 for GBK."
        ),
    ] = "utf-8",
    precision: PrecisionOption = "auto",
) -> None:
    """Tag text over HTTP, with a page for trying the model."""
    from bert_crf.server.app import make_app
    from bert_crf.server.listening import choose_access, listen, url_of
    from bert_crf.server.running import make_server

    access = choose_access(host, no_api_key=no_api_key)
    # The socket comes first, since a model takes seconds to load.
    with _ended_by_ctrl_c(), listen(host, port) as listener:
        rules = RuleOptions(
            dictionary or [], patterns or [], ignore_case, force_dictionary, encoding
        )
        with ThreadPoolExecutor(1) as thread:  # or this thread would keep an idle OpenMP team
            tagger = thread.submit(open_tagger, model, precision, rules).result()
        version = _model_version(model, tagger.folder, rules, min_score)
        if min_score is None:
            min_score = tagger.min_score

        def whole_paths(texts: Sequence[str]) -> Sequence[list[Entity]]:
            return tagger.predict(list(texts), min_score=0)  # each request has its own threshold

        server = make_server(make_app(whole_paths, tagger.types, version, access, min_score))
        logger.info("Serving on %s", url_of(listener))
        server.run([listener])


def _model_version(
    model: str | None, folder: Path, rules: RuleOptions, min_score: float | None
) -> str:
    """The model's name, when it and the rules were saved, and the options that change results.

    Label Studio predicts a task again only under a new version, so any change must give one.
    """
    parts = []
    if model:
        name = Path(model).resolve().name
        saved = _last_saved([folder / "config.json"])
        parts.append(f"{name} {saved}")
    if rules.files:
        parts.append(f"rules {_last_saved(rules.files)}")
    if rules.ignore_case:
        parts.append("--ignore-case")
    if rules.force:
        parts.append("--force-dictionary")
    if min_score is not None:
        parts.append(f"--min-score {min_score:g}")
    return ", ".join(parts)


def _last_saved(files: list[Path]) -> str:
    saved = datetime.fromtimestamp(max(file.stat().st_mtime for file in files))
    return f"{saved:%Y-%m-%d %H:%M:%S}"


@contextmanager
def _ended_by_ctrl_c() -> Iterator[None]:
    """Ctrl+C acts as SIGTERM does. A KeyboardInterrupt would wait for the model's thread."""
    previous = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
