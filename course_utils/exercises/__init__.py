"""Exercises that check themselves. Notebooks call `check` and `quiz`; the rest is for writing exercises."""

from course_utils.exercises.definitions import Exercise, Mistake, Question, right, wrong
from course_utils.exercises.learner import check, quiz
