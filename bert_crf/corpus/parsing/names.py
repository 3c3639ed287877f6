"""What fields and columns are called. An earlier name wins over a later one."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

# fmt: off
TOKENS = (
    "tokens", "words", "chars", "characters", "token", "word", "char", "character", "form",
    "字", "字符", "词", "词语",
)
TEXT = (
    "text", "original_text", "raw_text", "text_a", "sentence", "content", "context", "query",
    "文本", "句子", "内容", "原文", *TOKENS, "data",
)
TAGS = ("ner_tags", "ner_tag", "bio_anno", "bio_tags", "bio")  # these never hold spans
LABELS = (
    "entities", "spans", "entity_list", "ents", "mentions", *TAGS, "ner_labels", "ner",
    "labels", "label", "tags", "tag", "annotations", "实体", "标签", "标注",
)
SENTENCE_ID = ("sentence_id", "sent_id", "sentence_idx", "sentence #", "句子编号")

START = (
    "start", "start_offset", "start_idx", "start_index", "start_pos", "start_position", "begin",
)
END = ("end", "end_offset", "end_idx", "end_index", "end_pos", "end_position")
START_AND_END = ("span", "offset", "offsets", "char_span", "pos", "position")
TYPE = (
    "label", "labels", "label_type", "entity_type", "entity_group", "type", "tag", "category",
    "class", "kind", "实体类型", "实体类别", "类型", "类别", "标签", "分类", "词性",
)
QUOTE = (
    "text", "entity", "entity_text", "entity_name", "mention", "word", "name", "value",
    "实体", "实体名称", "实体名", "名称", "文本",
)
PHRASE = ("phrase", "term", "keyword", *QUOTE, "词", "词语", "词条", "短语", "术语", "关键词")
# fmt: on


@lru_cache(maxsize=1024)
def _plain(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).lower()


@lru_cache(maxsize=1024)
def _matching(keys: tuple[str, ...], names: tuple[str, ...]) -> Sequence[str]:
    return [key for name in names for key in keys if _plain(str(key)) == _plain(name)]


def matching(keys: Iterable[str], names: tuple[str, ...]) -> Sequence[str]:
    """The keys that bear one of the names, best first, whatever their case and spacing."""
    return _matching(tuple(keys), names)


def value_of(record: Mapping[str, Any], names: tuple[str, ...]) -> Any:
    return next((record[key] for key in matching(record, names)), None)


def is_header(cells: Sequence[str]) -> bool:
    return bool(matching(cells, TEXT) and matching(cells, LABELS))
