"""CUDA graphs imitated on a CPU, under PyTorch's own ``make_graphed_callables``.

As on a GPU, a replay repeats the captured operations on the very same tensors. It runs no Python
of the module's, and keeps every number that came from the host. Reading a value back raises.
"""

from contextlib import contextmanager, nullcontext
from unittest.mock import Mock

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from bert_crf.machine import layouts

READS = (torch.ops.aten._local_scalar_dense, torch.ops.aten.nonzero, torch.ops.aten.lift_fresh)


class Graph(TorchDispatchMode):
    replays = 0

    def __init__(self, **_):
        super().__init__()
        self.operations = []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        if operation.overloadpacket in READS:
            raise RuntimeError(f"{operation} is not permitted when stream is capturing")
        result = operation(*args, **(kwargs or {}))
        if not operation.is_view:
            self.operations.append((operation, args, kwargs or {}, result))
        return result

    @torch.no_grad()
    def replay(self):
        Graph.replays += 1
        for operation, args, kwargs, kept in self.operations:
            result = operation(*args, **kwargs)
            for old, new in zip(tree_leaves(kept), tree_leaves(result), strict=True):
                if old is not None and old is not new:
                    old.data.copy_(new)


@contextmanager
def capturing(graph, **_):
    with graph:
        yield


class Device(nullcontext):
    """A class, because PyTorch asks what is an instance of ``torch.cuda.device``."""


def install(patch):
    patch.setattr(layouts, "wants_fixed_rows", lambda _: True)
    patch.setattr(torch.cuda.graphs, "graph_pool_handle", Mock())
    patch.setattr(torch.cuda, "CUDAGraph", Graph)
    patch.setattr(torch.cuda, "graph", capturing)
    patch.setattr(torch.cuda, "stream", lambda _: nullcontext())
    patch.setattr(torch.cuda, "device", Device)
    patch.setattr(torch.cuda, "current_device", lambda: 0)
    patch.setattr(torch.cuda, "default_generators", [Mock()])
    patch.setattr(Graph, "replays", 0)
    patch.setattr(torch.cuda, "Stream", Mock)
    for name in ("current_stream", "set_stream", "synchronize"):
        patch.setattr(torch.cuda, name, Mock())
    for name in ("get_sync_debug_mode", "set_sync_debug_mode"):
        patch.setattr(torch.cuda, name, Mock())
