"""A ``datasets`` dataset: an object, a saved folder, Parquet files or a Hub id."""

import glob
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bert_crf.core.errors import UserError
from bert_crf.corpus.parsing import names
from bert_crf.corpus.parsing.input_file import InputFile

SAVED_MARKERS = ("state.json", "dataset_dict.json")
SPLIT_ALIASES = {"dev": "validation", "validation": "dev"}

_HUB_ID = re.compile(r"(?P<owner>[\w-][\w.-]*)/[\w.-]+(:[\w.-]+)?", re.ASCII)
_FILE_NAME = re.compile(r".*\.([A-Za-z]+|conll\w+)")


def is_hub_id(name: str) -> bool:
    """Whether this is ``owner/name`` or ``owner/name:subset``, and not a mistyped path."""
    match = _HUB_ID.fullmatch(name)
    return bool(match and not Path(match["owner"]).exists() and not _FILE_NAME.fullmatch(name))


def is_dataset_folder(path: Path) -> bool:
    return _is_saved(path) or any(path.glob("*.parquet")) or any(path.glob("data/*.parquet"))


def _is_saved(path: Path) -> bool:
    return any((path / marker).exists() for marker in SAVED_MARKERS)


def load_records(file: InputFile) -> Iterator[tuple[int, dict[str, Any]]]:
    """Loads the dataset that the path names, and returns its records."""
    return dataset_records(_load(file), file)


def _load(file: InputFile) -> Any:
    import datasets

    path = file.path
    try:
        if _is_saved(path):
            return datasets.load_from_disk(file.name)
        if path.is_file():
            return datasets.Dataset.from_parquet(glob.escape(file.name))
        if path.is_dir():
            return datasets.load_dataset(file.name)
        return _from_hub(*path.as_posix().split(":"))
    except Exception as error:  # the library has no common base for its errors
        reason = str(error).strip().partition("\n")[0]
        if "Dataset scripts are no longer supported" in reason:
            raise UserError(
                f"{path}: this dataset is a Python script, which `datasets` no longer runs. "
                "Download the files that the script names, or use a copy in Parquet."
            ) from None
        if path.exists():
            raise UserError(f"{path}: not a readable dataset: {reason}") from None
        raise UserError(
            f"{path}: no such file or folder, and no dataset of that name could be loaded from "
            "the Hub. Check the name. If the Hub is out of reach, docs/offline.md shows how to "
            f"point HF_ENDPOINT at a mirror, or use local files. ({reason})"
        ) from None


def _from_hub(name: str, *subset: str) -> Any:
    """A silent Hub would hold ``datasets`` for minutes, so then it may use only its cache."""
    import datasets

    from bert_crf.store.snapshots import hub_is_silent

    was_offline = datasets.config.HF_HUB_OFFLINE
    datasets.config.HF_HUB_OFFLINE = was_offline or hub_is_silent(name)
    try:
        return datasets.load_dataset(name, *subset)
    finally:
        datasets.config.HF_HUB_OFFLINE = was_offline


def dataset_records(dataset: Any, file: InputFile) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yields the rows, numbered from 1, with ``ClassLabel`` numbers replaced by their names."""
    if isinstance(dataset, dict):
        dataset = _chosen_split(dataset, file)
    features = dataset.features or {}
    label_columns = names.matching(features, names.LABELS)
    for number, row in enumerate(dataset, 1):
        named = {key: _named(row[key], features[key]) for key in label_columns}
        yield number, row | named


def _chosen_split(splits: dict[str, Any], file: InputFile) -> Any:
    wanted = file.options.split
    if wanted is None and len(splits) == 1:
        (only_split,) = splits.values()
        return only_split
    if wanted:
        for name in (wanted, SPLIT_ALIASES.get(wanted, wanted)):
            if name in splits:
                return splits[name]
    problem = f"has no split {wanted!r}" if wanted else "has several splits"
    raise UserError(f"{file.name}: {problem}. Set --split (split) to one of {list(splits)}.")


def _named(value: Any, feature: Any) -> Any:
    """Returns the value with names for its ``ClassLabel`` numbers, or None if they are withheld."""
    if isinstance(value, list):
        part_feature = getattr(feature, "feature", None)
        parts = [_named(part, part_feature) for part in value]
        are_all_withheld = parts and all(part is None for part in parts)
        return None if are_all_withheld else parts
    if isinstance(value, dict) and isinstance(feature, dict):
        return {key: _named(part, feature.get(key)) for key, part in value.items()}
    if isinstance(value, int) and hasattr(feature, "names"):
        is_withheld = not 0 <= value < len(feature.names)  # a test split may have -1 throughout
        return None if is_withheld else feature.names[value]
    return value
