name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  COURSE_MODELSCOPE: "off"

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          # The last is the default. The first is for .ci/hosted.
          python-version: |
            3.9
            3.11
      - name: Let bubblewrap make its namespaces, which Ubuntu restricts by default
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: bash .ci/run

  # The README's commands as a learner types them, in each system's own shell.
  readme:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: windows-2022, shell: powershell }  # 5.1, not pwsh
          - { system: windows-2022, shell: cmd }
          - { system: macos-15, shell: bash }
          - { system: ubuntu-24.04-arm, shell: bash }
    runs-on: ${{ matrix.system }}
    timeout-minutes: 90
    defaults:
      run:
        shell: ${{ matrix.shell }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python -m pip install --target . uv
      - run: python -m uv run course setup --offline
      - run: python -m uv run course doctor
      - run: python -m uv run pytest -n 2 --dist loadfile
