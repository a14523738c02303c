from datetime import date, timedelta

import pytest

from course_utils.cli import main
from course_utils.errors import CourseError
from course_utils.study.lessons import lesson_files
from course_utils.study.plan import Day, plan_file, read_plan, todays


def test_the_shipped_plan_covers_every_lesson_in_25_days(tmp_path, monkeypatch):
    monkeypatch.setenv("COURSE_LANG", "zh")
    days = read_plan(plan_file(None, tmp_path))
    assert list(days) == list(range(1, 26))
    assert {lesson for day in days.values() for lesson in day.lessons} == set(lesson_files())
    assert (days[2].lessons, days[2].title) == (("02", "03"), "数据变换、网络构建")


def test_an_organisers_plan_replaces_it_as_chinese_excel_saves_it(tmp_path):
    text = "寒假训练营\r\n\r\n天,课程,标题\r\n第2天,2、３,变换\r\n1,0,\r\n,,\r\n"
    (tmp_path / "camp_plan.csv").write_bytes(text.encode("gbk"))
    assert read_plan(plan_file(None, tmp_path)) == {1: Day(1, ("00",)), 2: Day(2, ("02", "03"), "变换")}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,00\n1,01", "row 3"),
        ("one,00", "'one'"),
        ("1,99", "'99'"),
        ("1,1-3", "'1-3'"),
        ("1,、", "row 2"),
        ("", "no days"),
    ],
)
def test_a_faulty_plan_is_refused_with_its_row(tmp_path, rows, message):
    (tmp_path / "plan.csv").write_text(f"day,lessons\n{rows}\n", encoding="utf-8")
    with pytest.raises(CourseError, match=message):
        read_plan(tmp_path / "plan.csv")


@pytest.mark.parametrize("lessons", ["", "休息", "Rest", "-"])
def test_a_rest_day_is_listed_and_needs_no_check_in(tmp_path, capsys, lessons):
    (tmp_path / "camp_plan.csv").write_text(f"day,lessons,title\n1,02,A\n2,{lessons},周末\n", encoding="utf-8")
    assert main(["plan", "--workspace", str(tmp_path)]) == 0
    assert "Day 2 | Rest day  周末" in capsys.readouterr().out
    assert main(["checkin", "--day", "2", "--workspace", str(tmp_path)]) == 0
    assert "Day 2 is a rest day" in capsys.readouterr().out
    assert not (tmp_path / "checkins").exists()


@pytest.mark.parametrize(
    ("days_ago", "today"),
    [({}, 1), ({1: 0}, 1), ({1: 1}, 2), ({1: 30}, 2), ({1: 9, 2: 1}, 3), ({2: 2}, 4), ({4: 0}, 4), ({4: 1}, None)],
)
def test_todays_task_follows_the_last_check_in_and_only_a_rest_day_passes_by_itself(days_ago, today):
    days = {1: Day(1, ("00",)), 2: Day(2, ("01",)), 3: Day(3, ()), 4: Day(4, ("02",))}
    done = {day: date(2027, 3, 1) - timedelta(ago) for day, ago in days_ago.items()}
    assert todays(days, done, date(2027, 3, 1)) == days.get(today)
