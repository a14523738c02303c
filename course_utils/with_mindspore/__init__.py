"""The MindSpore side: BERT as a Cell, a training step for `Model.train`, and MindRecord files. It needs no Paddle."""

from course_utils import runtime

runtime.load_mindspore()  # threads and the device must be chosen before the imports below load MindSpore

from course_utils.with_mindspore.bert import arrays_of, build_model, logits_function, make_reader, named_parameters
from course_utils.with_mindspore.records import int32_schema, read_records, write_records
from course_utils.with_mindspore.training import AdamW, ClassLoss, SpanLoss, TrainStep

__all__ = [
    "AdamW",
    "ClassLoss",
    "SpanLoss",
    "TrainStep",
    "arrays_of",
    "build_model",
    "int32_schema",
    "logits_function",
    "make_reader",
    "named_parameters",
    "read_records",
    "write_records",
]
