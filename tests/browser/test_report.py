"""The teacher's report, in a browser."""

import json

import pytest

from course_utils.cli import main

pytestmark = pytest.mark.browser
MARKUP = "</pre><img src=x onerror=document.title=1>"


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_a_link_opens_a_students_work_which_stays_text_and_fits_a_phone(page, tmp_path, lang):
    (tmp_path / "作业").mkdir()
    cells = [{"cell_type": "code", "source": f'quiz("09.why_offsets", "A")  # {MARKUP} {"x" * 300}'}]
    for name in ("孙七", "孙七(1)"):
        (tmp_path / f"作业/{name}_{'y' * 80}.ipynb").write_text(json.dumps({"cells": cells}), encoding="utf-8")
    (tmp_path / "名单.csv").write_text("学号,姓名\n2021005,孙七\n2021006,周八\n", encoding="utf-8")
    flags = ["--roster", str(tmp_path / "名单.csv"), "--no-sandbox", "--lang", lang]
    assert main(["grade", str(tmp_path / "作业"), "--out", str(tmp_path / "g.csv"), *flags]) == 0

    report, requests = (tmp_path / "g-report.html").as_uri(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report)
    assert page.locator(".names").inner_text() == "2021006 周八"
    answer = page.locator(".answer", has_text=MARKUP)
    assert not answer.is_visible()
    page.click("li a")
    code, verdict = (part.bounding_box() for part in answer.locator("pre").all())
    assert answer.is_visible() and code["y"] == verdict["y"] and code["x"] < verdict["x"]
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert requests == [report]
