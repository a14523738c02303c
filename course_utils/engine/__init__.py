"""Answering on ONNX Runtime. A reader is exported and quantized once, and no framework is loaded after that."""

from course_utils.engine.loading import make_reader
from course_utils.engine.session import NotExportable, logits_function, open_session
