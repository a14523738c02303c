"""The stronger hint: an exercise's solution with its values blanked out, so that only the steps and the calls show."""

from __future__ import annotations

import ast
from typing import Any

from course_utils.exercises.definitions import Exercise

BLANK = "___"
WORK = {  # the statements that compute something, and the field that does
    ast.Assign: "value",
    ast.AugAssign: "value",
    ast.Expr: "value",
    ast.Return: "value",
    ast.For: "iter",
    ast.If: "test",
    ast.While: "test",
}


class _Blanker(ast.NodeTransformer):
    """Turns `np.pad(row, width - 1)` into `np.pad(___, ___ - ___)`."""

    def _blank(self, node: Any) -> ast.AST:
        is_new_name = isinstance(getattr(node, "ctx", None), ast.Store)  # as after a comprehension's `for`
        return node if is_new_name else ast.Name(BLANK)

    visit_Name = visit_Constant = visit_Attribute = visit_JoinedStr = _blank

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        node.value, node.slice = self._named(node.value), self.visit(node.slice)
        return node

    def _named(self, node: Any) -> Any:
        """What is called or indexed keeps its name, unless it is itself the earlier part of a chain."""
        return node if isinstance(node, (ast.Name, ast.Attribute)) else self.visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        node.args = [self.visit(argument) for argument in node.args]
        node.keywords = [self.visit(keyword) for keyword in node.keywords]
        if isinstance(node.func, ast.Attribute):
            node.func.value = self._named(node.func.value)
        return node


def _statements(tree: ast.AST) -> list[tuple[Any, str]]:
    return [(node, WORK[type(node)]) for node in ast.walk(tree) if getattr(node, WORK.get(type(node), ""), None)]


def outline(exercise: Exercise) -> str:
    """What the stub already has right stays whole, so in an exercise with a planted bug the blanks show its line."""
    given = {ast.dump(getattr(node, part)) for node, part in _statements(ast.parse(exercise.stub_code))}
    solution = ast.parse(exercise.solution_code)
    statements = _statements(solution)
    missing = [(node, part) for node, part in statements if ast.dump(getattr(node, part)) not in given]
    for chosen in (missing, statements):  # a bug may lie in the order of the lines, and in none of them
        for node, part in chosen:
            setattr(node, part, _Blanker().visit(getattr(node, part)))
        if BLANK in ast.unparse(solution):
            break
    return ast.unparse(solution)
