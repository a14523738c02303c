"""A check-in's card, as a page and as a picture for a phone. Both show all of the post."""

from course_utils.study.card.layout import as_png
from course_utils.study.card.page import Card, as_html
