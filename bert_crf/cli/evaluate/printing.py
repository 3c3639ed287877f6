"""What ``evaluate`` writes to standard output."""

import json
from typing import Any

from rich.console import Console

from bert_crf.corpus import open_output
from bert_crf.evaluation.tables import difference_table, findings, score_table, verdict


def print_json(analysis: dict[str, Any]) -> None:
    with open_output(None) as stream:
        print(json.dumps(analysis, ensure_ascii=False), file=stream)


def print_tables(analysis: dict[str, Any]) -> None:
    """The scores and the findings, and then the comparison if there was a baseline."""
    with open_output(None) as stream:
        console = Console(file=stream)
        console.print(score_table(analysis))
        print("", *findings(analysis), sep="\n", file=stream)
        if "difference" in analysis:
            console.print("", difference_table(analysis))
            print("", verdict(analysis["difference"]), sep="\n", file=stream)
