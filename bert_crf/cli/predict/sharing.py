"""Sharing the tagging between a launcher's processes. Only the main one reads and writes."""

import os
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from bert_crf.corpus.results.table import Result
from bert_crf.corpus.texts import InputText
from bert_crf.machine.runtime import IS_LAUNCHED


def is_shared() -> bool:
    """Whether this is one of several processes."""
    return int(os.environ.get("WORLD_SIZE", 1)) > 1


def is_main_process() -> bool:
    return not is_shared() or os.environ.get("RANK") == "0"


def own_device() -> str | None:
    """The device that a launcher gives this process, or None if there is no launcher."""
    if not is_shared() and not IS_LAUNCHED:
        return None
    from bert_crf.machine.processes import join_processes

    return str(join_processes().device)


def tag_in_rounds(
    tag: Callable[[list[InputText]], list[Result]], chunks: Iterator[list[InputText]]
) -> Iterator[list[Result]]:
    """Each chunk's results, in order. In a round, each process tags one chunk."""
    from bert_crf.machine.processes import join_processes, map_shared, on_main

    process_count = join_processes().num_processes

    def read_round() -> list[list[InputText]]:
        return list(islice(chunks, process_count))

    def tag_share(own_chunks: Sequence[list[InputText]]) -> list[list[Result]]:
        return [tag(chunk) for chunk in own_chunks]

    while True:
        this_round = on_main(read_round)
        if not this_round:
            return
        yield from map_shared(tag_share, this_round)
