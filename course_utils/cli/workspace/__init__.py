"""Behind `course start` and `course run`: the workspace, JupyterLab with its home page, and executing a lesson."""
