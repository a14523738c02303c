"""`python -m course_utils.cli`, for a checkout that is not installed."""

from course_utils.cli import main

raise SystemExit(main())
