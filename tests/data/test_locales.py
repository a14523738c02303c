import os
import subprocess
import sys

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, file names do not depend on the locale")
def test_mindspore_can_spell_the_digits_folder_though_the_cache_is_chinese_and_the_locale_is_not_utf8(tmp_path):
    locale = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    code = "import os; from course_utils import data; print(len(os.listdir(str(data.digits_folder()).encode('utf-8'))))"
    env = {**os.environ, **locale, "COURSE_HOME": str(tmp_path / "缓存 目录")}
    assert subprocess.check_output([sys.executable, "-c", code], env=env).split()[-1] == b"4"
