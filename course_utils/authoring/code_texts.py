"""The words in a code cell: its comments and strings. The two editions differ in nothing else."""

from __future__ import annotations

import ast
import io
import re
import tokenize
from collections.abc import Mapping

MAGIC = re.compile(r"^([ \t]*)[%!].*$", re.MULTILINE)


def _as_python(source: str) -> str:
    """A cell with IPython's `%` and `!` lines blanked, and everything else where it was."""
    return MAGIC.sub(lambda line: f"{line[1]}0".ljust(len(line[0])), source)


def _strings(node: ast.AST) -> list[ast.expr]:
    """The string literals under a node. An f-string counts as one."""
    if isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str)):
        return [node]
    return [string for child in ast.iter_child_nodes(node) for string in _strings(child)]


def _spans(source: str) -> list[tuple[int, int]]:
    """Where each comment and string begins and ends, in order. Comment lines in a row count as one."""
    code = _as_python(source)
    lines = code.split("\n")

    def offset(line: int, column: int) -> int:
        return sum(len(earlier) + 1 for earlier in lines[: line - 1]) + column

    def ast_offset(line: int, column: int) -> int:  # `ast` counts columns in bytes
        return offset(line, len(lines[line - 1].encode()[:column].decode()))

    comments: list[tuple[int, int]] = []
    follows_comment_line = False
    for token in tokenize.generate_tokens(io.StringIO(code).readline):
        if token.type == tokenize.COMMENT and not re.match(r"# (noqa|fmt):", token.string):
            start, end, is_whole_line = offset(*token.start), offset(*token.end), token.line.lstrip().startswith("#")
            if is_whole_line and follows_comment_line and re.fullmatch(r"\n *", code[comments[-1][1] : start]):
                start = comments.pop()[0]
            comments.append((start, end))
            follows_comment_line = is_whole_line
    strings = [
        (ast_offset(node.lineno, node.col_offset), ast_offset(node.end_lineno or 0, node.end_col_offset or 0))
        for node in _strings(ast.parse(code))
    ]
    outside_strings = [span for span in comments if not any(start < span[0] < end for start, end in strings)]
    return sorted(strings + outside_strings)


def texts(source: str) -> list[str]:
    """Each comment and string as it is written, with its `#` or its quotes."""
    return [source[start:end] for start, end in _spans(source)]


def needs_chinese(text: str) -> bool:
    """Whether a comment or string is surely for a reader. A single word, such as "train", may be for the program."""
    words = re.sub(r"^[a-z]+(?=[\"'])|\{[^{}]*\}|\\.", "", text)  # without its prefix, fields and escapes
    return bool(re.search(r"[A-Za-z]{2}", words)) and " " in words


def translated(source: str, chinese: Mapping[str, str]) -> str:
    """The cell with each comment and string that has a translation replaced by it."""
    for start, end in reversed(_spans(source)):
        source = source[:start] + (chinese.get(source[start:end]) or source[start:end]) + source[end:]
    return source


class _WithoutWords(ast.NodeTransformer):
    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return ast.Constant("") if isinstance(node.value, str) else node

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        # A sentence may take its values in another order, and pad them to another width.
        values = [self.visit(part.value) for part in node.values if isinstance(part, ast.FormattedValue)]
        return ast.Tuple(sorted(values, key=ast.dump))


def program(source: str) -> str:
    """What a cell does and prints: equal for two cells that differ only in comments and layout."""
    return ast.dump(ast.parse(_as_python(source))) + repr([line[0] for line in MAGIC.finditer(source)])


def logic(source: str) -> str:
    """What a cell does: equal for two cells that differ only in comments and strings."""
    return ast.dump(_WithoutWords().visit(ast.parse(_as_python(source))))
