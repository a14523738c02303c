"""Products of matrices."""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce
from typing import Any

from course_utils.migrate.generating.rules import Unsupported, listed, only, owned, row, rows
from course_utils.migrate.generating.sizes import Symbol, fixed


@rows(
    "paddle.matmul Tensor.__matmul__ paddle.bmm paddle.mm",
    "paddle.matmul(x, y, transpose_y=True)",
    "x @ y[0, :1].T",
    "image @ image[:1].mT",
    "image[:, :1] @ image[:, :1].mT + image[..., :1]",
    "image @ image.mT + image[:, :1, None, :, 0]",
)
def matmul(
    x: Symbol, y: Symbol, transpose_x: bool = False, transpose_y: bool = False, *, _result: Symbol, _ever: Any
) -> str:
    _result.is_scores = _result.ndim == 4
    # `ops.matmul` would copy both, but it alone broadcasts.
    if x.ndim == y.ndim > 2 and not transpose_x and not _ever(x.sizes[:-2] != y.sizes[:-2]):
        return f"{owned('matmul_t', 'ops.BatchMatMul(transpose_b=True)') if transpose_y else 'ops.bmm'}({x}, {y})"
    sides = ((x, transpose_x), (y, transpose_y))
    left, right = (f"{item}.swapaxes(-1, -2)" if flip and item.ndim > 1 else item for item, flip in sides)
    return f"ops.matmul({left}, {right})"


row("paddle.dot", lambda x, y: f"ops.sum({x} * {y}, -1)", "paddle.dot(x[0], y[0])")
row("paddle.outer", lambda x, y: f"{x}.reshape(-1, 1) * {y}.reshape(1, -1)", "paddle.outer(x[0, 0], y[0, 0])")


@dataclass(frozen=True)
class _Product:
    """That of an einsum's first operands."""

    code: str
    shape: list[Any]

    def __str__(self) -> str:
        return f"({self.code})"


@rows("paddle.einsum", 'paddle.einsum("bik,bjk->bij", x, y)', 'paddle.einsum("...k,...k->...", x, y)',
      'paddle.einsum("bxi,oij,byj->boxy", x, image[0, :, :4, :4], y)',
      'paddle.einsum("ik,jk", x[0], y[0])')  # fmt: skip
def _einsum(equation: str, *operands: Any) -> str:
    """MindSpore has no einsum for CPUs. The operands are multiplied two at a time, from the left."""
    given, arrow, wanted = equation.replace(" ", "").partition("->")
    terms = given.split(",")
    spare = max(operand.ndim - len(term.replace("...", "")) for term, operand in zip(terms, operands))
    terms = [
        term.replace("...", "0123456789"[spare - (one.ndim - len(term) + 3) : spare])
        for term, one in zip(terms, operands)
    ]
    if not arrow:
        wanted = "..." + "".join(sorted(letter for letter in given if letter.isalpha() and given.count(letter) == 1))
    wanted = wanted.replace("...", "0123456789"[:spare])
    if any(len(set(term)) < len(term) for term in terms):
        raise Unsupported(f"equation={equation!r}")
    while len(terms) > 2:
        sizes = dict(zip(terms[0] + terms[1], [*operands[0].shape, *operands[1].shape]))
        kept = "".join(letter for letter in sizes if letter in "".join([*terms[2:], wanted]))
        product = _Product(_contracted(terms[:2], operands[:2], kept), [sizes[letter] for letter in kept])
        terms, operands = [kept, *terms[2:]], (product, *operands[2:])
    return _contracted(terms, operands, wanted)


def _contracted(terms: list[str], operands: tuple[Any, ...], wanted: str) -> str:
    """An einsum of one or two operands, as a batch of matrix products if it is one."""
    letters = [*wanted, *dict.fromkeys(letter for letter in "".join(terms) if letter not in wanted)]

    def arranged(index: int, order: list[str]) -> str:
        axes = [terms[index].index(letter) for letter in order if letter in terms[index]]
        return f"{operands[index]}" + ("" if axes == sorted(axes) else f".permute({', '.join(map(str, axes))})")

    summed = letters[len(wanted) :]
    if len(terms) == 2 and summed and all(letter in term for term in terms for letter in summed):
        batch = [letter for letter in wanted if letter in terms[0] and letter in terms[1]]
        left, right = ([letter for letter in wanted if letter in term and letter not in batch] for term in terms)
        sizes = [dict(zip(term, operand.shape)) for term, operand in zip(terms, operands)]
        sides = []
        for index, (first, second) in enumerate(((left, summed), (summed, right))):
            merged = [" * ".join(str(sizes[index][letter]) for letter in part) or "1" for part in (first, second)]
            shape = ", ".join([*(str(sizes[index][letter]) for letter in batch), *merged])
            sides.append(
                arranged(index, batch + first + second)
                + ("" if len(first) == len(second) == 1 else f".reshape({shape})")
            )
        code, order = f"ops.matmul({sides[0]}, {sides[1]})", batch + left + right
        if not len(left) == len(right) == 1:
            shape = ", ".join(str((sizes[1] | sizes[0])[one]) for one in order)
            code += f".reshape(({shape}{',' if len(order) == 1 else ''}))"
        axes = [order.index(letter) for letter in wanted]
        return code + ("" if axes == sorted(axes) else f".permute({', '.join(map(str, axes))})")
    factors = []
    for index, term in enumerate(terms):
        gaps = "".join(f".unsqueeze({axis})" for axis, letter in enumerate(letters) if letter not in term)
        factors.append(arranged(index, letters) + gaps)
    product = " * ".join(factors)
    return f"ops.sum({product}, {tuple(range(len(wanted), len(letters)))})" if summed else product


row("paddle.mv", lambda x, vec: f"ops.matmul({x}, {vec})", "paddle.mv(x[0], y[0, 0])")
row(
    "paddle.addmm",
    lambda input, x, y, beta=1.0, alpha=1.0: f"{beta} * {input} + {alpha} * ops.matmul({x}, {y})",
    "paddle.addmm(x[0], x[0], y[0, :4])",
)
row("paddle.inner", lambda x, y: f"ops.inner({x}, {y})", "paddle.inner(x, y[0])")
row("paddle.inverse", lambda x: f"ops.inverse({x})", "paddle.inverse(x.mT @ x + paddle.eye(4))")
row(
    "paddle.baddbmm",
    lambda input, x, y, beta=1.0, alpha=1.0: f"{beta} * {input} + {alpha} * ops.bmm({x}, {y})",
    "paddle.baddbmm(x, x, y[:, :4])",
)


@rows("paddle.tensordot", "paddle.tensordot(x, y[0].T, 1)", "paddle.tensordot(x, y, [[0, 2], [0, 2]])")
def _tensordot(x: Symbol, y: Symbol, axes: Any = 2) -> str:
    axes = fixed(axes)
    pairs = (list(range(x.ndim - axes, x.ndim)), list(range(axes))) if isinstance(axes, int) else listed(axes)
    if len(pairs) != 2 or not all(isinstance(one, (list, tuple)) for one in pairs) or len(pairs[0]) != len(pairs[1]):
        raise Unsupported(f"axes={axes}")
    left, right = list("abcdefgh"[: x.ndim]), list("stuvwxyz"[: y.ndim])
    for one, other in zip(*pairs):
        right[other] = left[one]
    return _einsum(f"{''.join(left)},{''.join(right)}", x, y)


@rows("paddle.cross", "paddle.cross(x[..., :3], y[..., :3], axis=-1)")
def _cross(x: Symbol, y: Symbol, axis: int) -> str:
    a, b, c, d = (f"roll({one}, {shift}, {fixed(axis)})" for one, shift in ((x, -1), (y, 1), (x, 1), (y, -1)))
    return f"{a} * {b} - {c} * {d}"


@rows("paddle.kron", "paddle.kron(x[0], y[1, :2])")
def _kronecker(x: Symbol, y: Symbol) -> str:
    only(ndim=((x.ndim, y.ndim), (2, 2)))
    return f"({x}[:, None, :, None] * {y}[:, None]).reshape({x.shape[0] * y.shape[0]}, -1)"


@rows("paddle.linalg.matrix_power", "paddle.linalg.matrix_power(x.mT @ y, 2)")
def _matrix_power(x: Symbol, n: Any) -> str:
    if fixed(n) < 1:
        raise Unsupported(f"n={n}")
    return reduce(lambda product, _factor: f"ops.matmul({product}, {x})", range(1, fixed(n)), f"{x}")


row("paddle.linalg.det", lambda x: f"ops.det({x})", "paddle.linalg.det(x[..., :2].mT @ y[..., :2])")
row(
    "paddle.linalg.slogdet",
    lambda x: f"ops.stack(ops.slogdet({x}))",
    "paddle.linalg.slogdet(x[..., :2].mT @ y[..., :2])[1]",
)
