"""Between a PyTorch network and the model file, whose weights stay unfolded for both runtimes to load."""

import json
import logging
import warnings
from dataclasses import asdict
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from xylem_core.atomic import atomic_path
from xylem_core.errors import ModelError
from xylem_core.inference.card import GRID, Card
from xylem_core.inference.model import BLANK_DIGEST, CARD_KEY, DIGEST_KEY, Model, with_digest
from xylem_core.inference.networks import build_network


class Probabilities(nn.Module):
    """A network's logits as probabilities: what the model file computes."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, rgb: Tensor) -> tuple[Tensor, ...]:
        """The probabilities of the classes, then any context."""
        classes, *context = self.network(rgb)
        # Spelled out, because ONNX Runtime's Softmax transposes the tile twice to reach the channels.
        exponentials = classes.float().clamp(-40, 40).exp()
        return exponentials / exponentials.sum(1, keepdim=True), *(
            logits.float().sigmoid() for logits in context
        )


def new_network(card: Card, seed: int) -> nn.Module:
    """Untrained, but for the ImageNet encoder of a published architecture, which is downloaded once."""
    torch.manual_seed(seed)
    return build_network(card, pretrained=True)


def save_model(network: nn.Module, card: Card, path: Path) -> None:
    """Write a network and its card as one ONNX file."""
    import onnxscript.optimizer

    portable = build_network(card)
    portable.load_state_dict(network.state_dict())
    free = torch.export.Dim.DYNAMIC
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program: Any = torch.onnx.export(
            Probabilities(portable).eval(),
            (torch.zeros(2, 3, 2 * GRID, 3 * GRID),),
            input_names=["rgb"],
            dynamic_shapes=({0: free, 2: free, 3: free},),
            optimize=False,
            verbose=False,
        )
    weights = {f"network.{name}" for name in portable.state_dict()}
    # ONNX Runtime fuses layers only once their constants are folded, but the weights must keep their names.
    onnxscript.optimizer.fold_constants(
        program.model,
        onnx_shape_inference=True,
        should_fold=lambda node: (
            False if any(x is not None and x.name in weights for x in node.inputs) else None
        ),
    )
    onnxscript.optimizer.remove_unused_nodes(program.model)
    proto = program.model_proto
    graph = proto.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer, *graph.value_info):
        del part.metadata_props[:]  # stack traces, with the paths of whoever trained it
    onnx.helper.set_model_props(proto, {CARD_KEY: json.dumps(asdict(card)), DIGEST_KEY: BLANK_DIGEST})
    with atomic_path(path) as temporary:
        temporary.write_bytes(with_digest(proto.SerializeToString()))


def load_network(model: Model) -> nn.Module:
    """The PyTorch network of a model file."""
    stored = {
        tensor.name.removeprefix("network."): torch.tensor(onnx.numpy_helper.to_array(tensor))
        for tensor in onnx.load_from_string(model.content).graph.initializer
    }
    network = build_network(model.card)
    missing = network.load_state_dict(stored, strict=False).missing_keys
    if any(not name.endswith("num_batches_tracked") for name in missing):
        raise ModelError(f"The model '{model.card.name}' lacks weights that PyTorch needs. Use --device cpu.")
    return network.eval()
