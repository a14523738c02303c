"""What the learner has done: the lessons, the progress record, the camp plan and check-ins."""
