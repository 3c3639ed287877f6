"""A decoder without a neural network, whose beliefs a test can read off its text."""

import json
import random

import numpy as np
import pytest
from tokenizers import Regex, Tokenizer, models, pre_tokenizers, processors
from typer.testing import CliRunner

from bert_crf.cli.app import app
from bert_crf.core.chains import Chains
from bert_crf.core.decoder import Decoder, by_sequence
from bert_crf.core.spans import Span
from bert_crf.core.tags import TagSet
from bert_crf.core.tokens import TextEncoder
from bert_crf.tagger import Tagger

# Each character's favourite tag and its lead over the others. 兰 is the one it doubts.
BELIEFS = {"北": ("B-LOC", 8), "京": ("E-LOC", 8), "周": ("S-PER", 8), "兰": ("S-PER", 0.5)}
BELIEFS |= dict.fromkeys(
    ["[UNK]", "[CLS]", "[SEP]", *" 在和去了我你他们来到看书天气很好"], ("O", 8)
)


@pytest.fixture(scope="session")
def decoder():
    vocab = {token: index for index, token in enumerate(BELIEFS)}
    tokenizer = Tokenizer(models.WordLevel(vocab, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(r"[\s\S]"), "isolated")
    tokenizer.post_processor = processors.BertProcessing(
        ("[SEP]", vocab["[SEP]"]), ("[CLS]", vocab["[CLS]"])
    )
    tags = TagSet(["LOC", "PER"])
    table = np.array(
        [[lead * (name == tag) for name in tags.names] for tag, lead in BELIEFS.values()]
    )
    transitions = tags.constrain(*map(np.zeros, (len(tags), (len(tags), len(tags)), len(tags))))
    return Decoder(
        TextEncoder(tokenizer),
        Chains([tags.types]),
        [transitions],
        by_sequence(lambda rows: [table[r] for r in rows]),
        64,
        1.0,
    )


@pytest.fixture
def run(decoder, tmp_path, monkeypatch):
    """Run a command in an empty folder, where any ``--model`` is the toy decoder."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "config.json").write_text('{"model_type": "bert-crf", "format_version": 1}')
    monkeypatch.setattr(Tagger, "from_pretrained", lambda *_, **__: Tagger(decoder, tmp_path))

    def run(command):
        result = CliRunner().invoke(app, command.split(), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run


@pytest.fixture
def save(tmp_path):
    """Write a labelled file, from a text and its (start, end, label) spans for each line."""

    def save(name, *rows):
        lines = (json.dumps({"text": text, "entities": spans}) + "\n" for text, *spans in rows)
        (tmp_path / name).write_text("".join(lines))

    return save


@pytest.fixture(params=range(5))
def random_spans(request):
    """Draws sorted spans, which may overlap, within 12 characters."""
    rng = random.Random(request.param)

    def draw(labels=("A", "B-", "_", "<i> x")):
        extents = (sorted(rng.sample(range(0, 13, 2), 2)) for _ in range(rng.randrange(4)))
        return tuple(sorted({Span(*extent, rng.choice(labels)) for extent in extents}))

    return draw
