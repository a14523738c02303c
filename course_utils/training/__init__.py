"""Training a reader, in either framework. Read `loop.py` first."""

from course_utils.training.defaults import default_recipe
from course_utils.training.loop import Job, OnStep, train
