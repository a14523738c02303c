import getpass
import socket
from pathlib import Path, PureWindowsPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from course_utils.study import privacy

NOTES = Path(__file__).with_name("notes.md").read_text(encoding="utf-8")


@pytest.fixture(autouse=True, scope="module")
def this_computer():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(socket, "gethostname", lambda: "lab-pc-7")
        patch.setattr(getpass, "getuser", lambda: "wangwu")
        patch.setattr(Path, "home", lambda: PureWindowsPath(r"C:\Users\张 三"))
        yield


def scrub(text):
    return privacy.scrub(text, Path("/srv/w9/course"))


def test_notes_lose_only_what_identifies_and_the_loss_is_listed():
    text, hidden = scrub(NOTES)
    changed = [now for before, now in zip(NOTES.split("\n"), text.split("\n")) if now != before]
    assert changed == ["8. 我的主页 www.example.com/~… ，服务器 […]:8888 ，… ，目录 /数据/…/作业"]
    assert hidden == ["xiaoli", "2001:db8::17", "xiaoli@gpu07.lab.example.edu", "李小明"]


@pytest.mark.parametrize(
    ("private", "public"),
    [
        ("/home/li/data/a.json", "/home/…/data/a.json"),
        ("/home/li", "/home/…"),
        ("输入/输出都在/home/li/data", "输入/输出都在/home/…/data"),
        ("宽/高/通道见/data/zhaoliu/a.txt", "宽/高/通道见/data/…/a.txt"),
        ("/data/张 三/a.txt", "/data/…/a.txt"),
        ("/data/zhaoliu/mnist/a.txt", "/data/…/mnist/a.txt"),
        ("/数据/李小明", "/数据/…"),
        ("/mnt/c/Users/li/a", "/mnt/c/Users/…/a"),
        ("file:///C:/Users/li/a", "file:///C:/Users/…/a"),
        ("file:///home/li/a", "file:///home/…/a"),
        ("/srv/w9/course/zh/a.ipynb", "…/zh/a.ipynb"),
        (r"C:\Users\Li Ming\a.txt", r"C:\Users\…\a.txt"),
        (r"C:\\Users\\li\\a.txt", r"C:\\Users\\…\\a.txt"),
        (r"C:\Users\li里面然后就成功了", r"C:\Users\…里面然后就成功了"),
        (r"C:\Users\张 三\Desktop\2021005_孙七\a", r"…\Desktop\…\a"),
        ("C:/Users/张 三里面", "…里面"),
        (r"C:\\Users\\张 三", "…"),
        (r"D:\李小明\作业里面然后就成功了", r"D:\…\作业里面然后就成功了"),
        (r"：\\lab\share\a", r"：\\…\share\a"),
        ("$HOME 是 /home/li/a 而 $PATH", "$HOME 是 /home/…/a 而 $PATH"),
        ("http://mirror.lab:8000/x", "http://…:8000/x"),
        ("http://gpubox:8888/lab", "http://…:8888/lab"),
        ("http://127.0.0.1:8888/lab?token=ab12", "http://127.0.0.1:8888/lab?token=…"),
        ("https://li:pw@example.com/x", "https://…/x"),
        ("10.0.0.7:8888", "…"),
        ("192.168.1.20", "…"),
        ("202.112.10.5", "…"),
        ("li@lab-pc-7.example.edu", "…"),
        ("LAB-PC-7", "…"),
        ("wangwu", "…"),
        ("li@box:~$ ls", "…:~$ ls"),
        ("[li@box work]$ ls", "[… work]$ ls"),
        ("12345@qq.com", "…"),
        ("DESKTOP-4F7K2QA", "…"),
        ("13800000000", "…"),
    ],
)
def test_the_telling_part_is_hidden_and_the_sentence_stays(private, public):
    assert scrub(f"保存到{private}，完成")[0] == f"保存到{public}，完成"
    assert scrub(f"Saved to {private} at last.")[0] == f"Saved to {public} at last."


@pytest.mark.parametrize(
    "text",
    [
        "EM/F1 63.5/83.6, 3/4 and tokens/s, x / y / z",
        "训练/验证/测试，宽度/高度/通道/批次，标量/向量/矩阵",
        "MindSpore 2.10.0, cuDNN 8.9.2.26, nvidia-curand==10.3.2.106",
        "source /usr/local/Ascend/cann/set_env.sh",
        r"C:\Program Files\Python311\python.exe 和 D:\data\mnist\train",
        "~/.cache/mindspore-paddle-course/models/a 和 ./data/raw/a.csv",
        "/home/ma-user/work/a.py",
        "http://localhost:8888/lab and 127.0.0.1:8888 and 0.0.0.0",
        "https://github.com/mindspore-ai/mindspore/blob/master/README.md",
        "https://example.com/users/guide/page?q=a/b/c",
        "git clone git@github.com:a/b.git",
        "y = x@w.T + a@self.weight; x[::2], x[1000::2], 12:30:45",
        "@ms.jit 和 <b>粗体</b>/<i>斜体</i>",
        r"$g:\mathcal X\to\mathcal Y$ and $$a \\beta\gamma\delta$$",
        "loss 0.13800000000",
    ],
)
def test_what_is_the_same_for_everyone_stays(text):
    assert scrub(text) == (text, [])


PIECES = ["/home/", "li", "李明", "\\", "/", "D:", " ", "，", "10.0.0.7", "@", "a.com", "$", "http://", "~", "\n", "."]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_whatever_goes_is_listed(text):
    public, hidden = scrub(text)
    assert all(hidden) and public.replace("…", "{}").format(*hidden) == text


def test_an_account_that_a_path_gives_away_is_hidden_wherever_it_stands():
    paths = r"/home/zhaoliu/a C:\Users\李小明\b C:\Users\Lenovo\c /home/max/d https://example.com/users/python3x/e"
    notes = "-rw-r--r-- 1 zhaoliu staff，李小明的 Lenovo，max(x)，python3x，https://example.com/zhaoliu/1"
    public, _hidden = privacy.scrub(notes, Path("/srv/w9/course"), privacy.accounts_in(paths))
    assert public == "-rw-r--r-- 1 … staff，…的 Lenovo，max(x)，python3x，https://example.com/zhaoliu/1"
