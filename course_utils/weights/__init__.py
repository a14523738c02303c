"""Model weights as NumPy arrays: opening any model folder, cutting a model down, and merging LoRA."""

from course_utils.weights.checkpoint import (
    LORA_SCALE,
    Arrays,
    Checkpoint,
    Config,
    SavedModel,
    plain_name,
    starts_afresh,
)
from course_utils.weights.folders import (
    Base,
    SavedReader,
    base_model_folder,
    load_checkpoint,
    open_model,
    open_reader,
    pretrained_folder,
    shipped_reader_folder,
)
