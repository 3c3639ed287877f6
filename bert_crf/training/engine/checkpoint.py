"""An unfinished run's state: one safetensors file, replaced atomically."""

import json
import zlib
from dataclasses import asdict, dataclass, field, fields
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
TASK = "task"  # the section that holds the task's own state

Sections = dict[str, dict[str, Tensor]]  # such as "weights" and "averaged", each by parameter name


@dataclass
class Position:
    """How far a run has come."""

    stage: int = 0
    step: int = 0  # within the stage
    batch: int = 0  # within the epoch
    loss_sum: float = 0.0  # within the epoch
    history: list[dict[str, Any]] = field(default_factory=list)  # of the stage's finished epochs
    scaler: dict[str, Any] | None = None
    recipe: dict[str, Any] = field(default_factory=dict)  # the run's; 0.1.0 saved none


@dataclass(frozen=True)
class Checkpoint:
    """The file that a run resumes from, and the best weights so far, which are saved in it."""

    path: Path
    scratch: Path  # a folder on the same disk
    inputs: dict[str, Any]  # of this run

    def keep_best(self, weights: dict[str, Tensor]) -> None:
        """Keeps these as the best weights: on disk, where they cost no memory."""
        save_file(weights, self.scratch / BEST)

    def best(self) -> dict[str, Tensor]:
        return load_file(self.scratch / BEST) if (self.scratch / BEST).exists() else {}

    def forget_best(self) -> None:
        (self.scratch / BEST).unlink(missing_ok=True)

    def saved_inputs(self) -> dict[str, Any] | None:
        """The inputs of the run that saved the file, if there is one."""
        return self._header()["inputs"] if self.path.exists() else None

    def verify(self) -> None:
        """Refuses a file that is unreadable, or has changed since it was saved."""
        self._header()
        with safe_open(self.path, "pt") as file:
            metadata = file.metadata()
        if "crc32" not in metadata:  # 0.1.0 saved no checksum
            return
        if metadata["crc32"] != _checksum(metadata["run"], load_file(self.path)):
            raise self._damaged("its checksum differs")

    def save(self, position: Position, sections: Sections) -> None:
        tensors = {}
        for section, members in (sections | {"best": self.best()}).items():
            for name, tensor in members.items():
                tensors[f"{section}/{name}"] = tensor
        header = {"format_version": FORMAT_VERSION, "inputs": self.inputs, **asdict(position)}
        run = json.dumps(header)
        draft = self.scratch / self.path.name
        save_file(tensors, draft, {"run": run, "crc32": _checksum(run, tensors)})
        move_into_place(draft, self.path)

    def position(self) -> Position:
        header = self._header()
        names = [field.name for field in fields(Position)]
        saved = {name: header[name] for name in names if name in header}  # 0.1.0 had fewer
        return Position(**saved)

    def task_state(self) -> dict[str, Tensor]:
        return self._sections(f"{TASK}/").get(TASK, {})

    def sections(self) -> Sections:
        return self._sections("")

    def _sections(self, prefix: str) -> Sections:
        """The saved tensors whose ``section/name`` starts with ``prefix``."""
        sections: Sections = {}
        for key, tensor in load_file(self.path).items():
            if key.startswith(prefix):
                section, name = key.split("/", 1)
                # A copy, because Windows locks a file for as long as it is mapped.
                sections.setdefault(section, {})[name] = tensor.clone()
        return sections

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

    def _damaged(self, reason: object) -> UserError:
        return UserError(f"{self.path}: damaged ({reason}); delete it to start again")


def _checksum(run: str, tensors: dict[str, Tensor]) -> str:
    checksum = zlib.crc32(run.encode())
    for name in sorted(tensors):
        content = tensors[name].detach().cpu().reshape(-1).view(torch.uint8).numpy()
        checksum = zlib.crc32(name.encode(), checksum)
        checksum = zlib.crc32(content.data, checksum)
    return f"{checksum:08x}"
