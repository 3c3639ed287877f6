"""The network: an encoder, an optional BiLSTM, a linear layer and a CRF for each chain."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_sequence, unpack_sequence
from transformers import AutoConfig, AutoModel, PreTrainedConfig, PreTrainedModel, initialization

from .attention import encode, is_packed, use_packed_attention
from .batches import Batch
from .chains import Chains
from .crf import ConstrainedCRF
from .versions import FLAT_FORMAT_VERSION, FORMAT_VERSION, MODEL_TYPE


class BertCrfConfig(PreTrainedConfig):
    """What a model's ``config.json`` holds."""

    # A type of its own: stock token-classification code would skip the CRF without a word.
    model_type = MODEL_TYPE
    has_no_defaults_at_init = True

    def __init__(
        self,
        *,
        backbone: dict[str, Any],  # the encoder's own config
        types: list[str],
        chains: list[list[str]] | None = None,  # each chain's types, if there are several
        window: int,  # the most tokens encoded together in prediction
        bilstm: int = 0,  # hidden units in each direction
        crf_temperature: float = 1.0,  # divides every score of the CRF
        min_score: float = 0.0,  # by default, less likely entities are dropped
        started_from: str | None = None,  # the base model's Hub id; never a path
        renamed: dict[str, str | None] | None = None,  # the training data's data.rename
        format_version: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.backbone = backbone
        self.types = types
        self.chains = chains
        self.window = window
        self.bilstm = bilstm
        self.crf_temperature = crf_temperature
        self.min_score = min_score
        self.started_from = started_from
        self.renamed = renamed
        oldest_possible = FORMAT_VERSION if chains else FLAT_FORMAT_VERSION
        self.format_version = format_version or oldest_possible


class BertCrfModel(PreTrainedModel):
    """Gives a batch its emissions, and holds the CRFs that a loss or a decoder reads them with."""

    config_class = BertCrfConfig

    def __init__(self, config: BertCrfConfig) -> None:
        super().__init__(config)
        backbone = AutoConfig.for_model(**config.backbone)
        self.encoder = AutoModel.from_config(backbone, trust_remote_code=False)
        self.encoder.pooler = None  # unused parameters would stall DDP
        use_packed_attention(self.encoder)

        state_size = backbone.hidden_size
        self.lstm = None
        if config.bilstm:
            self.lstm = nn.LSTM(state_size, config.bilstm, batch_first=True, bidirectional=True)
            state_size = 2 * config.bilstm

        self.chains = Chains.of_config(vars(config))
        self.dropout = nn.Dropout(getattr(backbone, "hidden_dropout_prob", 0.1))
        self.classifier = nn.Linear(state_size, self.chains.tag_count)
        crfs = [ConstrainedCRF(tag_set) for tag_set in self.chains.tag_sets]
        self.crf = crfs[0]  # the name that a flat model's weights are saved under
        self.more_crfs = nn.ModuleList(crfs[1:])
        self.post_init()

    def by_chain(self) -> list[tuple[ConstrainedCRF, slice]]:
        """Each chain's CRF, and its part of the emissions."""
        crfs: list[Any] = [self.crf, *self.more_crfs]
        return list(zip(crfs, self.chains.columns, strict=True))

    @property
    def takes_fixed_rows(self) -> bool:
        """Whether several sequences may share a row, parted only by their positions."""
        return is_packed(self.encoder) and self.lstm is None

    def forward(self, batch: Batch) -> Tensor:
        """Emissions, (rows, width, tags)."""
        return self.head(encode(self.encoder, batch), batch)

    def head(self, states: Tensor, batch: Batch) -> Tensor:
        """Emissions, (rows, width, tags), from the encoder's states, (rows, width, hidden)."""
        states = self.dropout(states).float()
        # Half precision here would round away the differences that the CRF weighs.
        with torch.autocast(states.device.type, enabled=False):
            if self.lstm:
                states = self.dropout(_run_on_each_sequence(self.lstm, states, batch))
            return self.classifier(states)

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, ConstrainedCRF):
            for scores in module.parameters():
                initialization.zeros_(scores)
        else:
            super()._init_weights(module)


def _run_on_each_sequence(lstm: nn.LSTM, states: Tensor, batch: Batch) -> Tensor:
    """The LSTM's states for a single row, (1, width, hidden), started anew in each sequence."""
    assert batch.buckets, "a BiLSTM takes a single row"
    sequences = list(states[0].split(batch.buckets.lengths))
    outputs, _ = lstm(pack_sequence(sequences, enforce_sorted=False))
    return torch.cat(unpack_sequence(outputs))[None]
