"""An unfinished run's state: one safetensors file, replaced atomically."""

import json
import zlib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor

from bert_crf.core.errors import UserError
from bert_crf.core.versions import FORMAT_VERSION
from bert_crf.store.writing import move_into_place

BEST = "best.safetensors"


@dataclass
class Position:
    step: int = 0
    batch: int = 0  # within the epoch
    loss_sum: float = 0.0  # within the epoch
    history: list[dict[str, Any]] = field(default_factory=list)  # of the finished epochs
    scaler: dict[str, Any] | None = None
    recipe: dict[str, Any] | None = None  # absent from the checkpoints of 0.1.0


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
        if not self.path.exists():
            return None
        header = self._header()
        self._checked_tensors()
        return header["inputs"]

    def saved_recipe(self) -> dict[str, Any] | None:
        return self._header().get("recipe")

    def save(self, position: Position, groups: dict[str, dict[str, Tensor]]) -> None:
        header = {"format_version": FORMAT_VERSION, "inputs": self.inputs, **asdict(position)}
        groups = groups | {"best": self.best()}
        tensors = {f"{g}/{name}": t for g, group in groups.items() for name, t in group.items()}
        draft = self.scratch / self.path.name
        run = json.dumps(header)
        save_file(tensors, draft, {"run": run, "crc32": _checksum(run, tensors)})
        move_into_place(draft, self.path)

    def load(self) -> tuple[Position, dict[str, dict[str, Tensor]]]:
        header = self._header()
        groups: dict[str, dict[str, Tensor]] = {}
        for key, tensor in self._checked_tensors().items():
            group, name = key.split("/", 1)
            groups.setdefault(group, {})[name] = tensor.clone()  # Windows locks a mapped file
        saved = {name: header[name] for name in asdict(Position()) if name in header}
        return Position(**saved), groups

    def _header(self) -> dict[str, Any]:
        try:
            with safe_open(self.path, "pt") as file:
                header = json.loads(file.metadata()["run"])
            version = header["format_version"]
        except (SafetensorError, KeyError, TypeError, ValueError) as error:
            raise self._damaged(error) from error
        if version > FORMAT_VERSION:
            raise UserError(f"{self.path} was saved by a newer bert-crf; upgrade to resume it")
        return header

    def _checked_tensors(self) -> dict[str, Tensor]:
        with safe_open(self.path, "pt") as file:
            metadata = file.metadata()
        tensors = load_file(self.path)
        # The first release saved no checksum.
        if "crc32" in metadata and metadata["crc32"] != _checksum(metadata["run"], tensors):
            raise self._damaged("its checksum differs")
        return tensors

    def _damaged(self, reason: object) -> UserError:
        return UserError(f"{self.path}: damaged ({reason}); delete it to start again")


def _checksum(run: str, tensors: dict[str, Tensor]) -> str:
    checksum = zlib.crc32(run.encode())
    for name in sorted(tensors):
        content = tensors[name].detach().cpu().reshape(-1).view(torch.uint8).numpy()
        checksum = zlib.crc32(name.encode(), checksum)
        checksum = zlib.crc32(content.data, checksum)
    return f"{checksum:08x}"
