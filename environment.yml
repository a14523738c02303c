# docs/install.md has the commands, under "With conda".
name: mindspore-paddle-course
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  # PaddleNLP is absent on purpose: its own requirements contradict MindSpore's, so `course setup` adds it without them.
  - pip:
      - -r requirements.txt
      - -e .
