"""Model weights as NumPy arrays: loading, cutting down, and merging LoRA."""

from course_utils.weights.adapters import Base, SavedReader, open_reader, shipped_reader_folder
from course_utils.weights.checkpoint import Arrays, Checkpoint, Config
from course_utils.weights.folders import base_model_folder, load_checkpoint

__all__ = [
    "Arrays",
    "Base",
    "Checkpoint",
    "Config",
    "SavedReader",
    "base_model_folder",
    "load_checkpoint",
    "open_reader",
    "shipped_reader_folder",
]
