"""Label Studio's tasks, reduced to plain records."""

from typing import Any

from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.input_file import InputFile
from bert_crf.corpus.parsing.messages import shown
from bert_crf.corpus.parsing.names import Fields


def is_task(record: Fields) -> bool:
    return isinstance(record.get("data"), dict) and "text" not in record


def task_fields(task: Fields, text_column: str | None) -> dict[str, Any]:
    """Returns the task's id, meta and data as one record."""
    fields = {key: task[key] for key in ("id", "meta") if task.get(key) not in (None, {})}
    data = task["data"]
    string_keys = [key for key, value in data.items() if isinstance(value, str)]
    # A project names its text freely, so the only string is the text.
    is_found_by_name = names.matching(string_keys, names.of_text(text_column))
    renamed_key = string_keys[0] if len(string_keys) == 1 and not is_found_by_name else None
    for key, value in data.items():
        fields["text" if key == renamed_key else key] = value
    return fields


def annotated_spans(task: Fields, file: InputFile, line: int) -> list[Any] | None:
    """Returns the spans of the task's annotation, with their ids; None if it has no annotation."""
    annotation = _chosen_annotation(task, file, line)
    if annotation is None:
        return None
    results = _label_results(annotation, file, line)
    values = _objects([result.get("value") for result in results], file, line)
    spans = []
    for result, value in zip(results, values, strict=True):
        spans.append({"id": result["id"], **value} if "id" in result else value)
    return spans


def _chosen_annotation(task: Fields, file: InputFile, line: int) -> Fields | None:
    """Returns the ground truth, or else the latest that was not cancelled."""
    finished = []
    for annotation in _objects(task.get("annotations") or task.get("completions"), file, line):
        if not annotation.get("was_cancelled") and not annotation.get("skipped"):
            finished.append(annotation)
    if not finished:
        return None
    if len(finished) > 1:
        file.note(line, "tasks with several annotations, read by the ground truth or the latest")
    return sorted(finished, key=_rank)[-1]


def _rank(annotation: Fields) -> tuple[bool, str]:
    time = annotation.get("updated_at") or annotation.get("created_at") or ""
    return bool(annotation.get("ground_truth")), str(time)


def _label_results(annotation: Fields, file: InputFile, line: int) -> list[dict[str, Any]]:
    """Returns the results of ``<Labels>``. Raises at others that seem to hold the entities."""
    results = _objects(annotation.get("result"), file, line)
    labels = [result for result in results if _kind(result) == "labels"]
    others = [result for result in results if _kind(result) != "labels"]
    for result in others:
        marks_text = isinstance(result.get("value"), dict) and "start" in result["value"]
        if _kind(result).endswith("labels") or (marks_text and not labels):
            raise file.error(
                line,
                f"{shown(_kind(result))} results cannot be read. Label a <Text> with <Labels>.",
            )
    if others:
        file.note(line, "tasks with results other than text labels, which are ignored")
    return labels


def _kind(result: Fields) -> str:
    return str(result.get("type", "labels"))


def _objects(value: Any, file: InputFile, line: int) -> list[dict[str, Any]]:
    """Returns the value, which must be a list of objects, or else empty."""
    if not value:
        return []
    if not isinstance(value, list) or not all(isinstance(part, dict) for part in value):
        raise file.error(line, f"expected Label Studio's list of objects, not {shown(value)}.")
    return value
