"""Hiding what identifies this computer or its user, in text that is about to be posted in public.

Only the telling part of a path or an address is hidden. Chinese has no spaces, so a space can't mark its end.
"""

from __future__ import annotations

import getpass
import ipaddress
import re
import socket
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from course_utils.study.markup import CODE_OR_FORMULA, formula_of

Span = tuple[int, int]
HAN = "\u3400-\u9fff"
START, END = r"(?<![a-z0-9_])", r"(?![a-z0-9_])"  # `\b` would count Chinese as letters

# Names of folders, accounts and hosts that a great many people have.
ORDINARY = re.compile(
    r"[a-z]|zh|en|\W+|\d{1,4}|(admin|administrator|ascend|bert|cache|checkpoint|ckpt|cmrc|code|course|data|dataset|debian|"
    r"desktop|dev|document|download|file|home|homework|image|jovyan|jupyter|lesson|local|localhost|log|ma-user|media|"
    r"mindspore|mnist|mnt|model|notebook|output|paddle|paddlenlp|project|public|python|root|runner|server|share|"
    r"software|src|srv|student|study|temp|test|train|ubuntu|user|volume|work|workspace|(ana|mini)?conda|env)s?[-_]?\d*|"
    r"(作业|课程|数据|数据集|模型|代码|项目|学习|资料|文档|文件|桌面|下载|软件|程序|实验|笔记|张量|任务|训练|测试|我的)+\d*",
    re.I,
)
SYSTEM = re.compile(r"usr|opt|etc|tmp|dev|proc|sys|var|bin|lib|lib64|api|windows|program ?(files.*|data)", re.I)
SURNAMES = (
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗高郑梁谢宋唐许韩邓冯曹彭曾肖田董潘袁蔡蒋余于杜叶程魏苏吕丁任卢姚沈钟姜崔谭陆"
    "范汪廖石金韦贾夏付方邹熊白孟秦邱侯江尹薛闫段雷龙黎史陶贺毛郝顾龚邵万覃武钱戴严莫孔向常汤"
)
PERSON = re.compile(rf"([-\d_]*(?:[{SURNAMES}] ?|小)[{HAN}]{{1,2}}[-\d_]*|.*\d{{7,}}\D*)")  # or a student's number

NAME = r"[\w.@+$~-]+"
FOLDER = rf"{NAME}(?: (?:(?-i:[A-Z(])[\w()]*|[{HAN}]{{1,2}})){{0,2}}"  # as in "Li Ming" and "张 三"
PATH = re.compile(
    r"(?:(?<![a-z0-9_])(?P<drive>[a-z]:)|(?<![\w\\:])\\\\(?:\\\\)?(?P<server>[a-z0-9][\w.-]+)|~|…|"
    r"(?<=file://)|(?<![a-z0-9_./)\]}<\\])(?=/))"
    rf"(?P<rest>(?:(?:\\\\|[\\/]){FOLDER}(?=[\\/]))*(?:\\\\|[\\/])(?:{NAME})?)",
    re.I,
)
HOME = re.compile(rf"[\\/](?:home|users)[\\/]+({FOLDER})(?=[\\/])", re.I)
PRESET = re.compile("lenovo|huawei|honor|xiaomi|thinkpad|aistudio", re.I)  # accounts that makers name after themselves
URL = re.compile(rf"(?<![a-z])(?!file:)[a-z]{{2,8}}://[!#-&*-;=?-\[\]_a-z~]+|{START}www\.[\w./~%-]+", re.I | re.A)
DOMAIN = r"(?:[a-z0-9-]+\.)+(?:com|cn|edu|org|net|gov|io|me|ai|hk|tw|uk|de|jp|local|lan|internal)"
# In each of these, the group `it` is hidden.
PATTERNS = [
    re.compile(pattern, re.I | re.A)
    for pattern in (
        rf"(?<![\w.+-])(?!git@)(?P<it>[\w.+-]+@{DOMAIN}){END}",  # mail, or an account on a host
        r"(?<![\w.-])(?P<it>[\w.-]+@[\w.-]+)(?=:[~/]| [^\s\]]+\][$#])",  # a shell's prompt
        r"\b(?:ssh|scp)\b[^\n@]{0,30}?(?P<it>[\w.-]+@[\w.-]+)",
        r"://(?P<it>[^\s/@]+)@",  # an account and its password
        r"://(?!localhost\b)(?P<it>[a-z][a-z0-9-]*)(?=:\d|/)(?<!file://home)",  # a host without a domain
        r"(?<![\w.-])(?P<it>(?:[a-z0-9-]+\.)+(?:local|lan|lab|internal|intranet|corp))(?=:\d|/)",
        rf"(?<![\w.-])(?P<it>(?:gpu|npu|cpu|node|host|server|login|pc|ws)-?\d+\.{DOMAIN}){END}",
        rf"{START}(?P<it>(?-i:(?:DESKTOP|LAPTOP)-[A-Z0-9]{{7,8}})){END}",  # as Windows names a computer
        r"\.[a-z]+/~(?P<it>[\w.-]*\w)",  # a personal web page
        r"[?&]\w*(?:token|key|password|secret)=(?P<it>[\w%.~+-]+)",
        rf"{START}(?P<it>[0-9a-f]{{2}}([:-])[0-9a-f]{{2}}(?:\2[0-9a-f]{{2}}){{4}}){END}",  # a network card
        r"(?<![\w.])(?P<it>1[3-9]\d{9})(?!\w|\.\d)",  # a mobile phone in China
    )
]
IPV4 = re.compile(r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?!\.?\d)(?P<port>:\d+)?", re.A)
IPV6 = re.compile(r"(?<![\w:])[23f][0-9a-f]{3}(?::{1,2}[0-9a-f]{1,4}){2,7}(?![\w:])", re.I | re.A)
BEFORE_VERSION = re.compile(r"(version|版本号?|驱动|固件|driver|cann|cuda|cudnn|第|==)[\s:：是为]*$", re.I)
BEFORE_ADDRESS = re.compile(r"(\bip|ssh|ping|host|server|address|地址|服务器|主机|@|://)[\s:：是为]*$", re.I | re.A)


def _own_names(text: str, workspace: Path) -> Iterator[Span]:
    """What this very computer is known to have: its folders, its name and its user's."""
    for folder in {str(workspace), str(Path.home())}:
        parts = re.split(r"[\\/]", folder)
        if not all(ORDINARY.fullmatch(part.rstrip(":")) for part in parts if part):
            # Python also shows a Windows path with forward slashes, or with each backslash doubled.
            pattern = START + r"[\\/]+".join(map(re.escape, parts)) + END
            yield from (found.span() for found in re.finditer(pattern, text, re.I))
    host = socket.gethostname().split(".")[0]
    if host and not ORDINARY.fullmatch(host):
        pattern = rf"(?<![a-z0-9_.-])(?:[a-z0-9_.-]+@)?{re.escape(host)}(?:\.[a-z0-9-]+)*(?![a-z0-9_-])"
        yield from (found.span() for found in re.finditer(pattern, text, re.I))
    with suppress(OSError, KeyError, ImportError):  # a container's user may have no name
        if not ORDINARY.fullmatch(user := getpass.getuser()):
            # A short name, such as `max`, is also a word, so that counts only as a folder.
            before = START if len(user.encode()) > 4 else r"(?<=[\\/])"
            yield from (found.span() for found in re.finditer(before + re.escape(user) + END, text, re.I))


def _in_path(path: re.Match[str]) -> Iterator[Span]:
    """The names in a path that are someone's, or may be."""
    names = list(re.compile(r"[^\\/]+").finditer(path.string, *path.span("rest")))
    bare = path.start() == path.start("rest")  # with nothing before its first slash, it may be no path at all
    if (
        bare
        and names
        and path.string[path.start() - 1 : path.start()].isalpha()
        and not ORDINARY.fullmatch(names[0][0])
    ):
        # It is a list, as 宽度/高度/通道 is. But a path may follow without a space, as in 输入/输出都在/home/li.
        for slash in re.compile(r"(?<=[^!-~])/(?=[!-~])").finditer(path.string, names[0].end(), path.end()):
            if inner := PATH.match(path.string, slash.start()):
                yield from _in_path(inner)
                break
        return
    if path["server"]:
        yield path.span("server")
    is_rooted = bool(path["drive"] or path["server"] or (bare and len(names) > 2))
    unknown_ground = is_rooted and bool(names) and not SYSTEM.fullmatch(names[0][0])
    for before, name in zip([None, *names], names):
        is_folder = name.end() < path.end()
        if before and before[0].lower() in ("home", "users"):
            unknown_ground = False  # what lies below a home is of the user's own naming, and seldom holds their name
            # A last name has no slash to end it, and the sentence may go straight on.
            account = name[0] if is_folder else re.split(f"(?<=[^{HAN}])[{HAN}]|(?<=^.{{3}})[{HAN}]", name[0])[0]
            if not ORDINARY.fullmatch(account):
                yield name.start(), name.start() + len(account.rstrip("."))
        elif not ORDINARY.fullmatch(name[0]) and (PERSON.fullmatch(name[0]) or (unknown_ground and is_folder)):
            yield name.span()


def _paths(text: str) -> Iterator[Span]:
    links = [found.span() for found in URL.finditer(text)]
    formulas = [found.span() for found in CODE_OR_FORMULA.finditer(text) if formula_of(found)]
    for path in PATH.finditer(text):
        is_a_home = re.search(r"[\\/](home|users)[\\/]", path[0], re.I)  # two dollar signs need not be a formula
        if not any(start <= path.start() < end for start, end in links + ([] if is_a_home else formulas)):
            yield from _in_path(path)


def accounts_in(text: str) -> frozenset[str]:
    """The names of the home folders in a text, but for those that are short or common enough to be words too."""
    names = (found[1] for found in HOME.finditer(URL.sub(" ", text)))
    telling = (name for name in names if len(name.encode()) > 4 and not ORDINARY.fullmatch(name))
    return frozenset(name for name in telling if not PRESET.fullmatch(name))


def _accounts(text: str, accounts: Collection[str]) -> Iterator[Span]:
    """A name that is hidden in a path must not stand in the next line, as `ls -l` would put it. Links stay whole."""
    links = [found.span() for found in URL.finditer(text)]
    for account in accounts:
        for found in re.finditer(START + re.escape(account) + END, text, re.I):
            if not any(start <= found.start() < end for start, end in links):
                yield found.span()


def _addresses(text: str) -> Iterator[Span]:
    """IP addresses, as told from versions and section numbers. Those that every computer has are left."""
    yield from (found.span() for found in IPV6.finditer(text))
    for found in IPV4.finditer(text):
        before = text[max(found.start() - 20, 0) : found.start()]
        with suppress(ValueError):
            address = ipaddress.IPv4Address(found[0].partition(":")[0])
            looks_like_one = address.is_private or address.packed[0] > 30 or BEFORE_ADDRESS.search(before)
            is_common = address.is_loopback or address.packed[0] == 0
            if not is_common and (found["port"] or (looks_like_one and not BEFORE_VERSION.search(before))):
                yield found.span()


def scrub(text: str, workspace: Path, accounts: Collection[str] = ()) -> tuple[str, list[str]]:
    """`text` with an ellipsis for each thing that is hidden, and a list of those things. `accounts` are hidden too."""
    spans = [*_own_names(text, workspace), *_paths(text), *_addresses(text), *_accounts(text, accounts)]
    spans += [found.span("it") for pattern in PATTERNS for found in pattern.finditer(text)]
    merged: list[list[int]] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], end)
        else:
            merged.append([start, end])
    edges = [0, *(edge for span in merged for edge in span), len(text)]
    kept = [text[start:end] for start, end in zip(edges[::2], edges[1::2])]
    return "…".join(kept), [text[start:end] for start, end in merged]
