"""The Paddle side: PaddleNLP's BERT with checked weights, LoRA, and training a reader."""

from course_utils import runtime

runtime.load_paddle()  # threads and kernels must be chosen before the imports below load Paddle

from course_utils.with_paddle.bert import arrays_of, build_model, logits_function, make_reader
from course_utils.with_paddle.lora import add_lora
from course_utils.with_paddle.trainer import train_reader
