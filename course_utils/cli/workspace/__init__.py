"""Behind `course start` and `course run`: copying the lessons, opening JupyterLab, and executing a lesson."""
