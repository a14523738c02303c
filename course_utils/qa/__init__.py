"""Reading comprehension on NumPy arrays: windows, labels, decoding and scores, for either framework."""

from course_utils.qa.answers import Answer
from course_utils.qa.decoding import Span, best_spans
from course_utils.qa.features import Feature, collate, make_features
from course_utils.qa.library import Library
from course_utils.qa.metrics import Scores, evaluate, exact_match, f1_score
from course_utils.qa.reader import Reader
from course_utils.qa.recipes import RECIPES, Recipe
from course_utils.qa.searching import LogitsFunction
from course_utils.qa.tokens import Tokenizer, Tokens
from course_utils.qa.windows import NO_ANSWER, Reading, Window, make_windows, match_types, pad_windows
