"""The usual ways to train and run such a model, each from raw text.

Textbook: BertModel, Linear and torchcrf in float32, BIO tags, shuffled padded batches.
Tuned:    the same with bfloat16 autocast, fused AdamW and batches sorted by length.
Softmax:  Tuned without a CRF.

Like ours, none has attention dropout.
"""

from collections.abc import Callable, Sequence
from functools import partial

import torch
import torchcrf
import transformers
from torch import Tensor, nn

from bert_crf.core.spans import Example
from bert_crf.machine.hardware import best_device, choose_dtype

LONGEST = 510  # characters; a longer text is cut


class Alternative(nn.Module):
    """A model of the kind ``textbook``, ``tuned`` or ``softmax``, with its optimiser.

    Its tags are ``O``, then ``B`` and ``I`` of each type in turn.
    """

    def __init__(self, kind: str, encoder: str, types: Sequence[str]) -> None:
        super().__init__()
        self.is_tuned = kind != "textbook"
        self.types = list(types)
        self.device = best_device()
        self.dtype = choose_dtype("auto", self.device) if self.is_tuned else torch.float32

        tag_count = 1 + 2 * len(types)
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(encoder)
        self.bert = transformers.AutoModel.from_pretrained(
            encoder, add_pooling_layer=False, attention_probs_dropout_prob=0.0, use_kernels=False
        )
        self.dropout = nn.Dropout(0.1)
        self.linear = nn.Linear(self.bert.config.hidden_size, tag_count)
        self.crf = None if kind == "softmax" else torchcrf.CRF(tag_count, batch_first=True)
        self.to(self.device)
        fused = True if self.is_tuned else None  # None is PyTorch's default
        self.optimizer = torch.optim.AdamW(self.parameters(), 5e-5, fused=fused)

    def forward(self, texts: list[str]) -> tuple[transformers.BatchEncoding, Tensor, Tensor]:
        """The padded batch, its emissions of (texts, width, tags), and its mask."""
        batch = self.tokenizer(texts, padding=True, truncation=True, return_tensors="pt")
        batch = batch.to(self.device)
        with torch.autocast(self.device.type, self.dtype, enabled=self.dtype != torch.float32):
            states = self.bert(**batch).last_hidden_state
            emissions = self.linear(self.dropout(states))
        return batch, emissions.float(), batch["attention_mask"].bool()

    def learn(self, examples: Sequence[Example]) -> None:
        """Takes one training step."""
        self.train()
        batch, emissions, mask = self([example.text for example in examples])
        tags = self._gold_tags(examples, batch)
        if self.crf:
            loss = -self.crf(emissions, tags, mask, "mean")
        else:
            loss = nn.functional.cross_entropy(emissions[mask], tags[mask])
        loss.backward()
        nn.utils.clip_grad_norm_(self.parameters(), 1.0)
        self.optimizer.step()
        self.optimizer.zero_grad()

    @torch.no_grad()
    def tag(self, texts: list[str], batch_size: int) -> list[list[int]]:
        """Tags only: no alternative is charged for spans, scores or overlapping windows."""
        self.eval()
        pieces = _cut(texts)
        if self.is_tuned:
            pieces.sort(key=len)
        paths = []
        for first in range(0, len(pieces), batch_size):
            _, emissions, mask = self(pieces[first : first + batch_size])
            if self.crf:
                paths += self.crf.decode(emissions, mask)
            else:
                paths += emissions.argmax(dim=2).tolist()
        return paths

    def _gold_tags(self, examples: Sequence[Example], batch: transformers.BatchEncoding) -> Tensor:
        tags = torch.zeros(batch["input_ids"].shape, dtype=torch.long)
        for row, example in enumerate(examples):
            for span in example.spans:
                first = batch.char_to_token(row, span.start)
                last = batch.char_to_token(row, span.end - 1)
                if first is None or last is None:  # the tokenizer dropped that character
                    continue
                begin_tag = 1 + 2 * self.types.index(span.label)
                tags[row, first] = begin_tag
                tags[row, first + 1 : last + 1] = begin_tag + 1
        return tags.to(self.device)


def tuned_predictor(encoder: str, n_types: int, batch_size: int) -> Callable[[list[str]], object]:
    """A function that tags texts with an untrained Tuned model."""
    model = Alternative("tuned", encoder, [f"T{index}" for index in range(n_types)])
    return partial(model.tag, batch_size=batch_size)


def pipeline_tagger(encoder: str, types: Sequence[str]) -> Callable[[list[str], int], object]:
    """transformers' own pipeline, with its default dtype, on texts sorted by length."""
    names = ["O"]
    for name in types:
        names += [f"B-{name}", f"I-{name}"]
    model = transformers.AutoModelForTokenClassification.from_pretrained(
        encoder, id2label=dict(enumerate(names))
    )
    pipeline = transformers.pipeline(
        "token-classification", model, tokenizer=encoder, aggregation_strategy="simple"
    )

    def tag(texts: list[str], batch_size: int) -> object:
        return pipeline(sorted(_cut(texts), key=len), batch_size=batch_size)

    return tag


def _cut(texts: list[str]) -> list[str]:
    pieces = []
    for text in texts:
        for start in range(0, len(text), LONGEST):
            pieces.append(text[start : start + LONGEST])
    return pieces
