"""Behind `course setup` and `course doctor`: getting what is missing, and finding what is wrong."""
