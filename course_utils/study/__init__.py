"""The learner's and the teacher's side of the course: set-up, the workspace, progress and grading."""
