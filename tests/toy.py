"""Builders of the tiny encoder and the toy corpus."""

import json
import random
import string

NAMES = {
    "PER": ["小周", "李明", "王芳", "陈大文"],
    "LOC": ["杭州", "北京", "上海", "沪"],
    "ORG": ["北京大学", "浙江银行", "IBM"],
}
FILLERS = ["在", "去", "的", "来了", "和", "今天", "很好", "，", "。", "看见", " ", "7.5元"]


def sentences(count, seed):
    """Records in our JSON format."""
    rng, records = random.Random(seed), []
    for _ in range(count):
        text, entities = rng.choice(["", "今天"]), []
        for _ in range(rng.randint(1, 3)):
            label = rng.choice(list(NAMES))
            name = rng.choice(NAMES[label])
            entities.append({"start": len(text), "end": len(text) + len(name), "label": label})
            text += name + "".join(rng.choices(FILLERS, k=rng.randint(0, 3)))
        records.append({"text": text, "entities": entities})
    return records


def save_corpus(path, records):
    path.write_text("".join(json.dumps(r, ensure_ascii=False) + "\n" for r in records), "utf-8")
    return path


def save_encoder(folder):
    """A random two-layer BERT of 64 positions, whose vocabulary has bert-base-chinese's gaps."""
    import torch
    from transformers import BertConfig, BertForPreTraining, BertTokenizer

    characters = "".join([*FILLERS, *(name for names in NAMES.values() for name in names)]).lower()
    characters += string.ascii_lowercase + string.digits + "[]-'「」⋯"
    tokens = ["[PAD]", "[unused1]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    tokens += [*sorted(set(characters) - {" "}), *(f"##{c}" for c in string.ascii_lowercase)]
    vocab = {token: index for index, token in enumerate(tokens)}
    BertTokenizer(vocab=vocab, do_lower_case=False).save_pretrained(folder)
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(vocab),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=64,
    )
    BertForPreTraining(config).save_pretrained(folder)
    return folder


def nested_sentences(count, seed):
    """The same, where an organisation's name holds a LOC, and 浙江银行 also holds the ORG 银行."""
    inner = {"北京大学": [(0, 2, "LOC")], "浙江银行": [(0, 2, "LOC"), (2, 4, "ORG")]}
    records = sentences(count, seed)
    for record in records:
        for entity in list(record["entities"]):
            start = entity["start"]
            for first, stop, label in inner.get(record["text"][start : entity["end"]], []):
                record["entities"].append(
                    {"start": start + first, "end": start + stop, "label": label}
                )
    return records
