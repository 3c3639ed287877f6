"""The usual ways to train and run such a model, each from raw text.

Textbook: BertModel, Linear and torchcrf in float32, BIO tags, shuffled padded batches.
Tuned:    the same with bfloat16 autocast, fused AdamW and batches sorted by length.
Softmax:  Tuned without a CRF.

Like ours, none has attention dropout.
"""

from collections.abc import Callable, Sequence

import torch
import torchcrf
import transformers
from torch import nn

from bert_crf.core.spans import Example
from bert_crf.machine.hardware import best_device, choose_dtype

LONGEST = 510


class Alternative(nn.Module):
    def __init__(self, kind: str, encoder: str, types: Sequence[str]) -> None:
        super().__init__()
        self.is_tuned, self.types, self.device = kind != "textbook", list(types), best_device()
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(encoder)
        self.bert = transformers.AutoModel.from_pretrained(
            encoder, add_pooling_layer=False, attention_probs_dropout_prob=0.0, use_kernels=False
        )
        self.dropout = nn.Dropout(0.1)
        self.linear = nn.Linear(self.bert.config.hidden_size, 2 * len(types) + 1)
        self.crf = None if kind == "softmax" else torchcrf.CRF(2 * len(types) + 1, batch_first=True)
        self.dtype = choose_dtype("auto", self.device) if self.is_tuned else torch.float32
        self.to(self.device)
        self.optimizer = torch.optim.AdamW(self.parameters(), 5e-5, fused=self.is_tuned or None)

    def forward(self, texts: list[str]):
        batch = self.tokenizer(texts, padding=True, truncation=True, return_tensors="pt")
        batch = batch.to(self.device)
        with torch.autocast(self.device.type, self.dtype, enabled=self.dtype != torch.float32):
            emissions = self.linear(self.dropout(self.bert(**batch).last_hidden_state))
        return batch, emissions.float(), batch["attention_mask"].bool()

    def learn(self, examples: Sequence[Example]) -> None:
        batch, emissions, mask = self.train()([example.text for example in examples])
        tags = torch.zeros(mask.shape, dtype=torch.long)
        for row, example in enumerate(examples):
            for span in example.spans:
                first, last = (batch.char_to_token(row, i) for i in (span.start, span.end - 1))
                if first and last:
                    tags[row, first] = 1 + 2 * self.types.index(span.label)
                    tags[row, first + 1 : last + 1] = tags[row, first] + 1
        tags = tags.to(self.device)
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
        pieces = _cut(texts)
        if self.is_tuned:
            pieces.sort(key=len)
        paths = []
        for first in range(0, len(pieces), batch_size):
            _, emissions, mask = self.eval()(pieces[first : first + batch_size])
            paths += self.crf.decode(emissions, mask) if self.crf else emissions.argmax(2).tolist()
        return paths


def tuned_predictor(encoder: str, n_types: int, batch_size: int) -> Callable[[list[str]], object]:
    model = Alternative("tuned", encoder, [f"T{index}" for index in range(n_types)])
    return lambda texts: model.tag(texts, batch_size)


def pipeline_tagger(encoder: str, types: Sequence[str]) -> Callable[[list[str], int], object]:
    """transformers' own pipeline, with its default dtype, on texts sorted by length."""
    names = ["O", *(f"{role}-{name}" for name in types for role in "BI")]
    model = transformers.AutoModelForTokenClassification.from_pretrained(
        encoder, id2label=dict(enumerate(names))
    )
    pipeline = transformers.pipeline(
        "token-classification", model, tokenizer=encoder, aggregation_strategy="simple"
    )
    return lambda texts, batch_size: pipeline(sorted(_cut(texts), key=len), batch_size=batch_size)


def _cut(texts: list[str]) -> list[str]:
    return [text[i : i + LONGEST] for text in texts for i in range(0, len(text), LONGEST)]
