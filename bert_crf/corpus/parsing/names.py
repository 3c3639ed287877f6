"""What fields and columns are called. An earlier name wins over a later one."""

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

# fmt: off
TOKENS = (
    "tokens", "words", "chars", "characters", "token", "word", "char", "character", "form",
    "字", "字符", "词", "词语",
)
TEXT = (
    "text", "original_text", "raw_text", "text_a", "sentence", "content", "context", "query",
    "文本", "句子", "内容", "原文", *TOKENS, "data", "input",
)
PLAIN_TEXT = ("text", "文本")  # these leave no doubt
OTHER_TEXT = (  # these are never taken unasked, but are a reason to ask
    "title", "headline", "body", "description", "summary", "abstract", "comment", "review",
    "message", "question", "text_b", "标题", "正文", "描述", "摘要", "评论", "问题",
)
TAGS = ("ner_tags", "ner_tag", "bio_anno", "bio_tags", "bio")  # these never hold spans
SPANS = ("entities", "spans", "entity_list", "ents", "mentions")
GOLD = (
    "gold", "gold_label", "gold_tag", "true", "true_label", "true_tag", "y_true", "truth",
    "真实标签",
)
LABELS = (
    *SPANS, *TAGS, "ner_labels", "ner", *GOLD,
    "labels", "label", "tags", "tag", "annotations", "实体", "标签", "标注",
)
PROMPT = ("instruction", "input")
CHAT = ("messages", "conversations")
ANSWER = ("output", "response", "completion", "target")
COMMON_TYPES = ("PER", "LOC", "ORG", "GPE", "人名", "地名", "机构名", "组织名", "nr", "ns", "nt")
SENTENCE_ID = ("sentence_id", "sent_id", "sentence_idx", "sentence #", "句子编号")

# These can have the shape of labels, but hold something else.
OTHER_ANNOTATION = re.compile(r"pred|meta|relation|event|spo_|chunk|pos(_|$)|seg", re.IGNORECASE)

START = (
    "start", "start_offset", "start_idx", "start_index", "start_pos", "start_position", "begin",
    "start_char", "char_start", "span_start", "begin_offset", "from",
    "起始位置", "开始位置", "开始",
)
END = (
    "end", "end_offset", "end_idx", "end_index", "end_pos", "end_position",
    "end_char", "char_end", "span_end", "stop", "to", "结束位置", "结束",
)
LENGTH = ("length", "len")
ID = ("id", "uid", "uuid")
START_AND_END = ("span", "spans", "offset", "offsets", "char_span", "pos", "position")
TYPE = (
    "label", "labels", "label_type", "entity_type", "entity_group", "type", "tag", "category",
    "class", "kind", "实体类型", "实体类别", "类型", "类别", "标签", "分类", "词性",
)
ENTITY = ("entity", "entity_text", "entity_name", "mention", "实体", "实体名称", "实体名")
QUOTE = ("text", *ENTITY, "word", "name", "value", "名称", "文本")
ENTITY_FIELDS = (*START, *END, *TYPE, *ENTITY)  # of a table with a row for each entity
PHRASE = ("phrase", "term", "keyword", *QUOTE, "词", "词语", "词条", "短语", "术语", "关键词")
# fmt: on

HEADER_WITHIN = 10  # lines, which leaves room for titles above it

Fields = Mapping[str, Any]  # a record, or an object inside one
NumberedRecord = tuple[int, Fields]  # with its line


def matching(keys: Iterable[str], names: tuple[str, ...]) -> Sequence[str]:
    """Returns the keys that bear one of the names, best first, whatever their case and spacing."""
    return _matching(tuple(keys), names)


def indices(header: Sequence[str], names: tuple[str, ...]) -> list[int]:
    """Returns the indices of the header's cells that bear one of the names, best first."""
    return [header.index(cell) for cell in matching(header, names)]


def value_of(record: Fields, names: tuple[str, ...]) -> Any:
    """Returns the value of the best field that bears one of the names, or None."""
    keys = _matching(tuple(record), names)
    return record[keys[0]] if keys else None


def of_text(text_column: str | None) -> tuple[str, ...]:
    """Returns the names that the text may have: the one that the user chose, or else the usual."""
    return (text_column,) if text_column else TEXT


def is_header(cells: Sequence[str]) -> bool:
    """Whether the cells name both a text and its labels."""
    return bool(matching(cells, TEXT) and matching(cells, LABELS))


def unused(name: str, taken: Container[object]) -> str:
    """Returns the name, or the first of ``name_2``, ``name_3`` and so on that is not taken."""
    candidate = name
    number = 1
    while candidate in taken:
        number += 1
        candidate = f"{name}_{number}"
    return candidate


@lru_cache(maxsize=4096)  # the records of a file mostly have the same keys
def _matching(keys: tuple[str, ...], names: tuple[str, ...]) -> Sequence[str]:
    ranks = _ranks(names)
    found = [key for key in keys if _plain(key) in ranks]
    return sorted(found, key=lambda key: ranks[_plain(key)])


@lru_cache(maxsize=256)
def _ranks(names: tuple[str, ...]) -> dict[str, int]:
    ranks: dict[str, int] = {}
    for rank, name in enumerate(names):
        ranks.setdefault(_plain(name), rank)
    return ranks


@lru_cache(maxsize=4096)
def _plain(name: object) -> str:
    return re.sub(r"[\s_-]", "", str(name)).lower()
