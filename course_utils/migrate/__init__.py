"""Moving a model from Paddle to MindSpore, and showing that it is still the same model."""

from course_utils import runtime

runtime.load_mindspore()  # it can't load after Paddle
runtime.load_paddle()

from course_utils.migrate.comparing import compare
from course_utils.migrate.folders import migrate_folder
from course_utils.migrate.generating import Unsupported, rule
from course_utils.migrate.gradients import Training
from course_utils.migrate.pairing import copy_weights
from course_utils.migrate.porting import Migration, port
from course_utils.weights.parity import Check, Report
