"""`python -m course_utils.exercises NN...` refills the exercise sections in a checkout's notebooks."""

import sys
from pathlib import Path

import nbformat

from course_utils.exercises.cells import fill_exercises

for lang, folder in (("en", Path("notebooks")), ("zh", Path("notebooks/zh"))):
    for file in sorted(folder.glob("[0-9][0-9]_*.ipynb")):
        if file.name[:2] in sys.argv[1:] or not sys.argv[1:]:
            notebook = nbformat.read(file, 4)
            fill_exercises(notebook, file.name[:2], lang)
            nbformat.write(notebook, file)
            print(file)
