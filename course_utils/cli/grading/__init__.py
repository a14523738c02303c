"""Grading a class's notebooks.

`submissions` reads the files, and `matching` says whose each is, by the `roster`. `replays` chooses the cells to run
for each answer. `marking` sends them through `supervisor` to a `worker` in the `sandbox`, whose `shell` runs them.
`grades` settles each student's result, `results` adds them up, and `reports` and `page` write them down.
"""
