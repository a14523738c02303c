"""The MindSpore side: BERT as a Cell, a training step for `Model.train`, and MindRecord files. It needs no Paddle."""

from course_utils import runtime

runtime.load_mindspore()  # threads and the device must be chosen before the imports below load MindSpore

from course_utils.with_mindspore.answering import logits_function, make_reader
from course_utils.with_mindspore.bert import arrays_of, build_model, named_parameters, softmax
from course_utils.with_mindspore.lora import add_lora
from course_utils.with_mindspore.records import read_records, write_records
from course_utils.with_mindspore.step import AdamW, SpanLoss, TrainStep
from course_utils.with_mindspore.trainer import train_reader
