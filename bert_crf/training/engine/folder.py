"""``output_dir``: who may write to it, and how a new model replaces an old one."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout

from bert_crf.core.errors import UserError
from bert_crf.onnx.folder import CRF_FILE, ONNX_FILE
from bert_crf.store.folders import INPUTS, PENDING
from bert_crf.store.writing import flush_to_disk, move_into_place
from bert_crf.training.engine.checkpoint import Checkpoint
from bert_crf.training.engine.ownership import finished_inputs, set_aside, users_files

MODEL_FILES = ("config.json", "model.safetensors", "tokenizer.json", "metrics.json")
OWN_FILES = (*MODEL_FILES, "README.md", "training.yaml", INPUTS)
EXPORT_FILES = (ONNX_FILE, CRF_FILE)  # they describe the old model, so they go with it


class RunFolder:
    """An ``output_dir``: a model's files, and a hidden folder for a run under way."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._pending = path / PENDING
        self._state = self._pending.parent
        self._scratch = self._state / "scratch"  # nothing in it outlives a run
        self._checkpoint = self._state / "checkpoint.safetensors"

    def checkpoint(self, inputs: dict[str, Any]) -> Checkpoint:
        return Checkpoint(self._checkpoint, self._scratch, inputs)

    def earlier_inputs(self, *, overwrite: bool) -> dict[str, Any] | None:
        """The inputs of the run here that a new command might continue, if there is one."""
        with suppress(UserError):  # a damaged checkpoint is for ``decide`` to report
            unfinished = self.checkpoint({}).saved_inputs()
            if unfinished:
                return unfinished
        return None if overwrite else finished_inputs(self.path)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Holds the folder, and clears up after a run that was killed."""
        self._state.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self._state / "lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise UserError(
                f"{self.path}: another run is using it; wait for it, or choose another output_dir"
            ) from None
        try:
            shutil.rmtree(self._scratch, ignore_errors=True)
            self._scratch.mkdir()
            self._install_pending()
            yield
        finally:
            shutil.rmtree(self._scratch, ignore_errors=True)
            lock.release()

    def decide(
        self, inputs: dict[str, Any], *, overwrite: bool
    ) -> Literal["start", "resume", "finished"]:
        """Whether a run with these inputs starts, resumes or is done. Refuses to lose any work."""
        unfinished = self._unfinished_inputs(overwrite=overwrite)
        finished = finished_inputs(self.path)
        is_whole = all((self.path / name).exists() for name in MODEL_FILES)
        if finished == inputs and is_whole and not overwrite and unfinished != inputs:
            return "finished"
        in_the_way = users_files(self.path, OWN_FILES)
        if in_the_way:
            raise UserError(
                f"{self.path} already holds {in_the_way[0].name}, which training did not write and "
                "would replace. Move that file, or choose another output_dir."
            )
        if unfinished == inputs:
            return "resume"
        if overwrite:
            return "start"
        advice = "Choose another output_dir, or add overwrite=true."
        earlier = unfinished or finished
        if earlier and earlier != inputs:
            changes = _changes(earlier, inputs)
            raise UserError(f"{self.path} holds a run with other inputs:\n{changes}\n{advice}")
        for name in OWN_FILES:
            if (self.path / name).exists():
                raise UserError(f"{self.path} already holds {name}. {advice}")
        return "start"

    @contextmanager
    def publishing(self, inputs: dict[str, Any]) -> Iterator[Path]:
        """A folder for the new model, which takes the old one's place only once it is whole."""
        draft = self._scratch / "model"
        draft.mkdir()
        yield draft
        (draft / INPUTS).write_text(json.dumps(inputs, indent=1), "utf-8")
        for file in draft.iterdir():
            shutil.copymode(draft / INPUTS, file)  # safetensors would leave its file private
            flush_to_disk(file)
        names = [*(file.name for file in draft.iterdir()), *EXPORT_FILES]
        for path in users_files(self.path, names):  # such as a README.md written meanwhile
            set_aside(path)
        draft.rename(self._pending)
        self._install_pending()

    def _unfinished_inputs(self, *, overwrite: bool) -> dict[str, Any] | None:
        """The inputs in the checkpoint. A damaged one is refused, unless it may be overwritten."""
        if not self._checkpoint.exists():
            return None
        checkpoint = self.checkpoint({})
        try:
            checkpoint.verify()
        except UserError:
            if overwrite:
                return None
            raise
        return checkpoint.saved_inputs()

    def _install_pending(self) -> None:
        """Copies a whole new model into place. It is safe to repeat after a kill.

        Loaders read the pending folder for as long as it exists.
        """
        if not self._pending.is_dir():
            return
        self._checkpoint.unlink(missing_ok=True)
        for name in EXPORT_FILES:
            (self.path / name).unlink(missing_ok=True)
        for file in self._pending.iterdir():
            copy = Path(shutil.copy(file, self._scratch))
            move_into_place(copy, self.path / file.name)
        installed = self._pending.rename(self._scratch / "installed")  # so that it goes at once
        shutil.rmtree(installed)


def _changes(earlier: dict[str, Any], inputs: dict[str, Any]) -> str:
    lines = []
    for key in sorted(earlier | inputs):
        if earlier.get(key) != inputs.get(key):
            lines.append(f"  {key}: {earlier.get(key, 'unset')} -> {inputs.get(key, 'unset')}")
    return "\n".join(lines)
