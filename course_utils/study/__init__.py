"""What the learner has done: the lessons, the progress record, the camp plan, the home page and check-ins."""

from __future__ import annotations


def check_in(*lessons: str | int, day: int | None = None, name: str = "") -> None:
    """In a notebook, check in for some lessons or for a day of the camp's plan, and show the card."""
    # Imported only now, since every command imports this package.
    from IPython.display import Image, display

    from course_utils.errors import CourseError
    from course_utils.study.checkin import write_checkin
    from course_utils.study.plan import choose, plan_file, read_plan
    from course_utils.study.workspace import find_workspace

    workspace = find_workspace()
    try:
        numbers, of_plan = choose(read_plan(plan_file(None, workspace)), [str(lesson) for lesson in lessons], day)
        checkin = write_checkin(workspace, numbers, of_plan, name)
    except CourseError as error:  # a traceback would only bury the advice
        print(error)
        return
    print(checkin.folder.relative_to(workspace).as_posix(), *checkin.remarks, sep="\n")
    display(Image((checkin.folder / "card.png").read_bytes(), width=400))
