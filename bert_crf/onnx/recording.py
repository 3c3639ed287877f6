"""Records what a network's linear layers read, which int8 uses to round more finely."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np
from torch import Tensor, nn

from bert_crf.core.arrays import Floats

LayerInputs = dict[nn.Module, Floats]  # each is (tokens, inputs)


@contextmanager
def recording_inputs(model: nn.Module) -> Iterator[LayerInputs]:
    """Yields a dictionary that fills as ``model`` runs inside the block."""
    inputs: LayerInputs = {}

    def record(layer: nn.Module, arguments: tuple[Tensor, ...]) -> None:
        tokens = arguments[0].flatten(end_dim=-2).numpy()
        earlier = inputs.get(layer, tokens[:0])
        inputs[layer] = np.concatenate([earlier, tokens])

    with ExitStack() as hooks:
        for layer in model.modules():
            if isinstance(layer, nn.Linear):
                hooks.enter_context(layer.register_forward_pre_hook(record))
        yield inputs
