"""One optimiser step, shared between processes, and the state that it changes."""

from collections.abc import Sequence, Sized
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor

from bert_crf.machine.dropout import use_fast_dropout
from bert_crf.machine.hardware import choose_dtype
from bert_crf.training.config.keys import Schedule
from bert_crf.training.engine.objective import Objective
from bert_crf.training.engine.recipe import Recipe, rate_factor

MAX_GRADIENT_NORM = 1.0


class Stepper:
    def __init__(
        self,
        accelerator: Accelerator,
        objective: Objective[Any],
        schedule: Schedule,
        recipe: Recipe,
    ) -> None:
        self.accelerator, self.objective = accelerator, objective
        self.schedule, self.recipe = schedule, recipe
        self.dtype = choose_dtype(schedule.precision, accelerator.device)
        if accelerator.device.type == "cpu":
            use_fast_dropout(objective)
        objective.to(accelerator.device).train()
        self.weights: dict[str, Tensor] = dict(objective.model.named_parameters())
        self.averaged = {name: weight.detach().clone() for name, weight in self.weights.items()}
        self.module, self.optimizer = accelerator.prepare(objective, self._make_optimizer())

    def step(self, number: int, items: list[int]) -> Tensor:
        """Train on one global batch. Returns this process's part of the loss, NaN if diverged."""
        accelerator = self.accelerator
        # Randomness depends on the step alone, so a resumed run needs no saved generator.
        rng = np.random.default_rng([self.recipe.seed, number, 1])
        samples = self.objective.samples(items, rng)
        torch.manual_seed(int(rng.integers(2**62)) + accelerator.process_index)
        loss = self._backward(samples)
        norm = accelerator.clip_grad_norm_(self.weights.values(), MAX_GRADIENT_NORM)
        if accelerator.scaler is None:  # with float16, a scaler skips such steps by itself
            loss = loss.where(norm.isfinite(), torch.nan)
        factor = rate_factor(number, self.recipe.steps, self.schedule.warmup)
        for group in self.optimizer.param_groups:
            group["lr"] = group["peak_lr"] * factor
        self.optimizer.step()
        self.optimizer.zero_grad()

        # A plain mean at first, so that the untrained weights leave no trace.
        horizon = max(1.0, min(number + 1, self.schedule.averaging * self.recipe.steps))
        with torch.no_grad():
            torch._foreach_lerp_([*self.averaged.values()], [*self.weights.values()], 1 / horizon)
        return loss

    def state(self) -> dict[str, dict[str, Tensor]]:
        """Everything that a later step depends on, by group and parameter name."""
        groups = {"weights": self.weights, "averaged": self.averaged}
        for name, weight in self.weights.items():
            for kind, value in self.optimizer.state[weight].items():
                groups.setdefault(kind, {})[name] = value
        return groups

    @torch.no_grad()
    def restore(self, groups: dict[str, dict[str, Tensor]]) -> None:
        for name, weight in self.weights.items():
            saved = {
                k: g[name].to(weight.device, copy=True) for k, g in groups.items() if name in g
            }
            weight.copy_(saved.pop("weights"))
            self.averaged[name] = saved.pop("averaged")
            self.optimizer.state[weight] = saved

    def _backward(self, samples: Sequence[Sized]) -> Tensor:
        accelerator, passes = self.accelerator, self.schedule.accumulation_steps
        shares = _split_evenly(samples, accelerator.num_processes * passes)
        total = torch.zeros((), device=accelerator.device)
        for index, share in enumerate(
            shares[accelerator.process_index :: accelerator.num_processes]
        ):
            with accelerator.no_sync(self.module) if index < passes - 1 else nullcontext():
                is_mixed = self.dtype != torch.float32
                with torch.autocast(accelerator.device.type, self.dtype, enabled=is_mixed):
                    # A process with nothing to do must still take part in the exchange.
                    loss = self.module(share or samples[:1], samples) * bool(share)
                accelerator.backward(loss * accelerator.num_processes)  # DDP takes the mean
            total += loss.item()
        return total

    def _make_optimizer(self) -> torch.optim.Optimizer:
        groups: dict[tuple[float, float], list[Tensor]] = {}
        for name, weight in self.weights.items():
            is_head = self.objective.is_head(name)
            rate = self.schedule.head_learning_rate if is_head else self.recipe.learning_rate
            decay = self.schedule.weight_decay if weight.dim() > 1 else 0.0
            groups.setdefault((rate, decay), []).append(weight)
        return torch.optim.AdamW(
            [{"params": p, "peak_lr": rate, "weight_decay": d} for (rate, d), p in groups.items()],
            fused=True,
        )


def _split_evenly(samples: Sequence[Sized], count: int) -> list[list[Sized]]:
    shares: list[list[Sized]] = [[] for _ in range(count)]
    sizes = [0] * count
    for sample in sorted(samples, key=len, reverse=True):
        lightest = sizes.index(min(sizes))
        shares[lightest].append(sample)
        sizes[lightest] += len(sample)
    return shares
