"""The program that `msrun` starts on each card: `course train --framework mindspore`, with the same flags.

msrun --worker_num=8 --local_worker_num=8 --join=True python -m course_utils.with_mindspore.train DATA --out DIR
"""

import runpy
import sys

if __name__ == "__main__":
    sys.argv[1:1] = ["train", "--framework", "mindspore"]
    runpy.run_module("course_utils.cli", run_name="__main__")
