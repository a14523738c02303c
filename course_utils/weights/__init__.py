"""Model weights as NumPy arrays: loading, cutting down, and merging LoRA."""

from course_utils.weights.adapters import Base, SavedReader, open_reader, shipped_reader_folder
from course_utils.weights.checkpoint import LORA_SCALE, Arrays, Checkpoint, Config, plain_name, starts_afresh
from course_utils.weights.folders import base_model_folder, load_checkpoint
from course_utils.weights.pretrained import pretrained_folder
from course_utils.weights.saved_models import SavedModel, open_model

__all__ = [
    "LORA_SCALE",
    "Arrays",
    "Base",
    "Checkpoint",
    "Config",
    "SavedModel",
    "SavedReader",
    "base_model_folder",
    "load_checkpoint",
    "open_model",
    "open_reader",
    "plain_name",
    "pretrained_folder",
    "shipped_reader_folder",
    "starts_afresh",
]
