"""One optimiser step, shared between processes, and the state that it changes."""

from typing import Any

import torch
from accelerate import Accelerator
from torch import Tensor

from bert_crf.machine.dropout import use_fast_dropout
from bert_crf.machine.hardware import choose_dtype
from bert_crf.training.engine.checkpoint import Sections
from bert_crf.training.engine.feed import Feed
from bert_crf.training.engine.passes import Passes, TaskLoss
from bert_crf.training.engine.recipe import Stage, rate_factor
from bert_crf.training.engine.task import Task

MAX_GRADIENT_NORM = 1.0


class Stepper:
    """Takes steps without ever waiting for the device."""

    def __init__(self, accelerator: Accelerator, task: Task[Any], stage: Stage) -> None:
        self.accelerator, self.task, self.stage = accelerator, task, stage
        self.recipe = stage.recipe
        self.schedule = schedule = task.config.train
        self.dtype = choose_dtype(schedule.precision, accelerator.device)
        if accelerator.device.type == "cpu":
            use_fast_dropout(task)
        task.to(accelerator.device).train()
        self.feed = Feed(task, stage)
        loss = TaskLoss(task, self.dtype)
        self.passes = Passes(accelerator, loss, self.feed, may_record=bool(schedule.cuda_graphs))
        self.weights = task.learning_weights()  # a frozen one is not updated, averaged or saved
        self.averaged = {name: weight.detach().clone() for name, weight in self.weights.items()}
        self.optimizer = accelerator.prepare(self._make_optimizer())

    def step(self, number: int, items: list[int]) -> Tensor:
        """Trains on one step's items. Returns this process's part of the loss, NaN if diverged."""
        batches, dropout_seed = self.feed.step(number, items)
        torch.manual_seed(dropout_seed)
        loss = self.passes.run(batches)
        norm = self.accelerator.clip_grad_norm_(self.weights.values(), MAX_GRADIENT_NORM)
        if self.accelerator.scaler is None:  # with float16, a scaler skips such steps by itself
            loss = loss.masked_fill(~norm.isfinite(), torch.nan)
        factor = rate_factor(number, self.recipe.steps, self.schedule.warmup)
        for group in self.optimizer.param_groups:
            group["lr"] = group["peak_lr"] * factor
        self.optimizer.step()
        self.optimizer.zero_grad()
        self._average(number)
        return loss

    def state(self) -> Sections:
        """Everything that a later step depends on, by section and parameter name."""
        sections = {"weights": self.weights, "averaged": self.averaged}
        for name, weight in self.weights.items():
            for kind, value in self.optimizer.state[weight].items():
                sections.setdefault(kind, {})[name] = value
        return sections

    @torch.no_grad()
    def restore(self, sections: Sections) -> None:
        """Takes back what ``state`` gave."""
        for name, weight in self.weights.items():
            saved = {}
            for kind, section in sections.items():
                if name in section:
                    saved[kind] = section[name].to(weight.device, copy=True)
            weight.copy_(saved.pop("weights"))  # in place, where a recording reads it
            self.averaged[name] = saved.pop("averaged")
            self.optimizer.state[weight] = saved  # all the other sections are the optimiser's

    @torch.no_grad()
    def _average(self, step: int) -> None:
        """Updates the running average of the weights.

        It is a plain mean at first, so that the untrained weights leave no trace.
        """
        horizon = max(1.0, min(step + 1, self.schedule.averaging * self.recipe.steps))
        torch._foreach_lerp_([*self.averaged.values()], [*self.weights.values()], 1 / horizon)

    def _make_optimizer(self) -> torch.optim.Optimizer:
        by_settings: dict[tuple[float, float], list[Tensor]] = {}
        for name, weight in self.weights.items():
            is_head = self.task.is_head(name)
            rate = self.schedule.head_learning_rate if is_head else self.recipe.learning_rate
            decay = self.schedule.weight_decay if weight.dim() > 1 else 0.0
            by_settings.setdefault((rate, decay), []).append(weight)
        groups = []
        for (rate, decay), weights in by_settings.items():
            groups.append({"params": weights, "peak_lr": rate, "weight_decay": decay})
        return torch.optim.AdamW(groups, fused=True)
