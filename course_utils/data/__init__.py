"""Datasets: the registry, checked downloads, and readers for the course's data and the user's."""

from course_utils.data.answers import nearest_match
from course_utils.data.digits import digits_folder
from course_utils.data.documents import Document, read_document, read_documents
from course_utils.data.labelled import LabelledText, deduplicate, fingerprint, load_texts
from course_utils.data.questions import Example, draw, lesson_examples, load_examples, qa_file
from course_utils.data.registry import BASE_MODEL, CORE_DATASETS, resource, resources
from course_utils.data.scales import pick, scale
from course_utils.data.texts import TextSplits, lesson_pairs, lesson_texts, raw_reviews, sentence_pairs
from course_utils.data.transfer import cached, fetch, split_file
