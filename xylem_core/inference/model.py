"""A model is one ONNX file with its card in the metadata. It holds no pickle, and loading runs no code."""

import json
import os
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path

import onnxruntime

from xylem_core.errors import ModelError
from xylem_core.inference.card import FORMAT_VERSION, Card
from xylem_core.inference.threads import PARALLEL_PASSES, cpu_count

CARD_KEY, DIGEST_KEY = "xylem", "xylem_sha256"
BLANK_DIGEST = "unsealed" * 8
VESSEL_MODEL = Path(__file__).parent / "models" / "vessels.onnx"
RING_MODEL = VESSEL_MODEL.with_name("rings.onnx")


@dataclass
class Model:
    """A loaded model file."""

    content: bytes
    card: Card
    session: onnxruntime.InferenceSession

    @cached_property
    def identity(self) -> str:
        """Its name and checksum, as a section records them."""
        return f"{self.card.name} sha256:{sha256(self.content).hexdigest()[:16]}"

    def require(self, classes: tuple[str, ...]) -> None:
        """Refuse a model that finds something else."""
        if self.card.classes != classes:
            raise ModelError(
                f"The model '{self.card.name}' finds {self.card.classes[1]}s, not {classes[1]}s. "
                "Give another model."
            )


def load_model(path: str | os.PathLike[str] | None = None) -> Model:
    """The model in `path`, or the default vessel model."""
    path = Path(path or VESSEL_MODEL)
    if not path.is_file():
        raise ModelError(
            f"The model file {path} does not exist. Check the path, or leave it out for the default."
        )
    content = path.read_bytes()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = max(1, cpu_count() // PARALLEL_PASSES)
    options.log_severity_level = 4
    # Idle threads yield to the reading and tracing that run alongside.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    damaged = ModelError(f"{path} is damaged or not a Xylem model. Use a file made by 'xylem train'.")
    try:
        session = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
        metadata = session.get_modelmeta().custom_metadata_map
        fields, digest = json.loads(metadata[CARD_KEY]), metadata[DIGEST_KEY].encode()
    except Exception as error:  # ONNX Runtime's exceptions share no base class
        raise damaged from error
    if fields.get("format_version", 0) > FORMAT_VERSION:
        raise ModelError(f"{path} was made by a newer Xylem. Upgrade Xylem to use it.")
    if with_digest(content.replace(digest, BLANK_DIGEST.encode())) != content:
        raise damaged
    fields |= {key: tuple(value) for key, value in fields.items() if isinstance(value, list)}
    return Model(content, Card(**fields), session)


def with_digest(content: bytes) -> bytes:
    """A model file with its own SHA-256 in place of BLANK_DIGEST, by which damaged weights show."""
    return content.replace(BLANK_DIGEST.encode(), sha256(content).hexdigest().encode())
