"""Grading a class's notebooks: finding the answers, running them in a sandbox, and reporting."""
