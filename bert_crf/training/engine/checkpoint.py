"""An unfinished run's state: one safetensors file, replaced atomically."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor

from bert_crf.core.errors import UserError
from bert_crf.core.versions import FORMAT_VERSION
from bert_crf.store.writing import flush_to_disk

BEST = "best.safetensors"


@dataclass
class Position:
    step: int = 0
    batch: int = 0  # within the epoch
    loss_sum: float = 0.0  # within the epoch
    history: list[dict[str, Any]] = field(default_factory=list)  # of the finished epochs
    scaler: dict[str, Any] | None = None


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    scratch: Path  # a folder on the same disk
    inputs: dict[str, Any]  # of this run

    def keep_best(self, weights: dict[str, Tensor]) -> None:
        """The best weights wait on disk, where they cost no memory."""
        save_file(weights, self.scratch / BEST)

    def best(self) -> dict[str, Tensor]:
        return load_file(self.scratch / BEST) if (self.scratch / BEST).exists() else {}

    def saved_inputs(self) -> dict[str, Any] | None:
        return self._header()["inputs"] if self.path.exists() else None

    def save(self, position: Position, groups: dict[str, dict[str, Tensor]]) -> None:
        header = {"format_version": FORMAT_VERSION, "inputs": self.inputs, **asdict(position)}
        groups = groups | {"best": self.best()}
        tensors = {f"{g}/{name}": t for g, group in groups.items() for name, t in group.items()}
        draft = self.scratch / self.path.name
        save_file(tensors, draft, {"run": json.dumps(header)})
        flush_to_disk(draft)
        draft.replace(self.path)

    def load(self) -> tuple[Position, dict[str, dict[str, Tensor]]]:
        header = self._header()
        groups: dict[str, dict[str, Tensor]] = {}
        for key, tensor in load_file(self.path).items():
            group, name = key.split("/", 1)
            groups.setdefault(group, {})[name] = tensor
        return Position(**{name: header[name] for name in asdict(Position())}), groups

    def _header(self) -> dict[str, Any]:
        try:
            with safe_open(self.path, "pt") as file:
                header = json.loads(file.metadata()["run"])
        except SafetensorError as error:
            raise UserError(f"{self.path}: damaged ({error}); delete it to start again") from error
        if header["format_version"] > FORMAT_VERSION:
            raise UserError(f"{self.path} was saved by a newer bert-crf; upgrade to resume it")
        return header
