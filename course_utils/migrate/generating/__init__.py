"""Writing a MindSpore `model.py` from a Paddle model, by watching it run.

generator.py   does it all, in this order:
running.py     runs the model, with Paddle's functions replaced (patching.py)
recording.py   records each call of a layer as a program (programs.py) whose sizes are symbols (sizes.py)
table/         says what each layer and operation becomes (rules.py), with the help of helpers.py
statements.py  turns a program into statements with Paddle's variable names; loops.py rolls them up again
branches.py    merges the programs of one class into one `construct`
classes.py     writes the classes, and arguments.py their arguments
source.py      puts the file together, and printing.py lays it out
reporting.py   says what was refused, and what a port leaves out
"""

from course_utils.migrate.generating import table
from course_utils.migrate.generating.generator import Generated, generate
from course_utils.migrate.generating.rules import Unsupported, rule
