"""One `construct` for all the calls of a class. Where they differ, an `if` gives each call exactly its own lines."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import combinations, groupby
from typing import Any

from course_utils.migrate.generating.printing import WIDTH, assign, is_number, parse, rewritten, text


@dataclass(frozen=True, eq=False)
class Variant:
    """What a layer does in one mode, given certain arguments. `facts` are conditions, with whether they hold."""

    layer: Any
    statements: list[Any]
    facts: Mapping[str, bool]


Line = dict[Variant, Any]  # a statement, as each variant that has it has it
Block = tuple[set[Variant], list[Any]]  # statements in a row, and the variants that have them


def skeleton(node: Any) -> str:
    """The code without its numbers."""
    return text(rewritten(node, lambda part: ast.Name("#") if is_number(part) else part))


def aligned(variants: list[Variant], key: Callable[[Any], str]) -> list[Line]:
    """All the variants' statements in one order, those that are alike together."""
    merged: list[tuple[str, Line]] = []
    for variant in variants:
        own = [(key(statement), {variant: statement}) for statement in variant.statements]
        matcher = SequenceMatcher(None, [code for code, _ in merged], [code for code, _ in own], autojunk=False)
        result = []
        for tag, start, end, own_start, own_end in matcher.get_opcodes():
            old, new = merged[start:end], own[own_start:own_end]
            result += [(code, a | b) for (code, a), (_, b) in zip(old, new)] if tag == "equal" else old + new
        merged = result
    return [line for _code, line in merged]


def _negated(fact: str) -> str:
    if " is not " in fact or " == " in fact:
        return fact.replace(" is not ", " is ").replace(" == ", " != ")
    return f"not {fact}"


def condition(chosen: set[Variant], variants: list[Variant]) -> str | None:
    """The simplest test that holds for just these variants."""
    facts = dict.fromkeys(fact for variant in variants for fact in variant.facts)
    tests = {fact: {variant for variant in variants if variant.facts.get(fact)} for fact in facts}
    tests.update({_negated(fact): set(variants) - holding for fact, holding in list(tests.items())})
    tests = {test: holding for test, holding in tests.items() if 0 < len(holding) < len(variants)}
    for size in (1, 2, 3):
        for word, combine in (("and", set.intersection), ("or", set.union)):
            for group in combinations(tests, size):
                if combine(*(tests[test] for test in group)) == chosen:
                    return f" {word} ".join(group)
    return None


def _branch(test: str, body: list[Any], otherwise: list[Any]) -> Any:
    both = [*body, *otherwise]
    if len(body) == len(otherwise) == 1 and len({text(getattr(one, "targets", [one])[0]) for one in both}) == 1:
        choice = assign(body[0].targets[0], ast.IfExp(parse(test), body[0].value, otherwise[0].value))
        if len(text(choice)) + 8 <= WIDTH:
            return choice
    return ast.If(parse(test), body, otherwise)


def _returned_at_once(statements: list[Any]) -> list[Any]:
    """`out = f(x)` and `return out` as one statement."""
    if len(statements) > 1 and isinstance(statements[-1], ast.Return) and isinstance(statements[-2], ast.Assign):
        target, value = statements[-2].targets[0], statements[-1].value
        if isinstance(target, ast.Name) and text(target) == text(value):
            return [*statements[:-2], ast.Return(statements[-2].value)]
    return statements


def _names(node: Any) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


def _assigned(statements: list[Any]) -> set[str]:
    nodes = [node for statement in statements for node in ast.walk(statement)]
    targets = [target for node in nodes for target in getattr(node, "targets", ())]
    return {name for target in targets if not isinstance(target, ast.Subscript) for name in _names(target)}


def _refilled(chosen: set[Variant], statements: list[Any]) -> set[str]:
    """The variables that these statements assign, and that some of these variants were not given as arguments."""
    names = _assigned(statements)
    return {name for name in names if any(f"{name} is not None" not in one.facts for one in chosen)}  # not a message


def _cases(blocks: list[Block], variants: list[Variant]) -> list[Block]:
    """The first blocks, if each variant has just one of them."""
    for count in range(2, len(blocks) + 1):
        covered = [variant for chosen, _statements in blocks[:count] for variant in chosen]
        if len(covered) == len(set(covered)) == len(variants):
            return blocks[:count]
    return []


def _one_call(cases: list[Block], refilled: set[str]) -> Any:
    """If they all call one cell, and only leave out arguments that are None: the call that passes them all."""
    calls = [getattr(statements[0], "value", None) for _chosen, statements in cases if len(statements) == 1]
    if not cases or len(calls) < len(cases) or not all(isinstance(call, ast.Call) for call in calls):
        return None

    def passed(statement: Any) -> list[str]:
        return [text(one) for one in (*statement.value.args, *(word.value for word in statement.value.keywords))]

    def head(statement: Any) -> list[str]:
        return [text(one) for one in (statement.value.func, *getattr(statement, "targets", ()))]

    given, (fullest,) = max(cases, key=lambda case: len(passed(case[1][0])))
    layers = {id(variant.layer) for variant in given}
    arguments = {fact.split()[0] for variant in given for fact in variant.facts if fact.endswith("None")} - refilled
    for chosen, (statement,) in cases:
        for variant in chosen:
            absent = arguments - {fact.split()[0] for fact in variant.facts}
            alike = passed(statement) == [code for code in passed(fullest) if code not in absent]
            if not alike or head(statement) != head(fullest) or id(variant.layer) not in layers:
                return None
    differ_in_number = len({tuple(passed(statements[0])) for _chosen, statements in cases}) == len(cases)
    return fullest if differ_in_number and head(fullest)[0].startswith("self.") else None


def _unsure(statements: list[Any], sure: set[str]) -> set[str]:
    """The names that are read where not every way there has assigned them. `sure` gains those that every way does."""
    found: set[str] = set()
    for statement in statements:
        if isinstance(statement, ast.If):
            ways = [(part, set(sure)) for part in (statement.body, statement.orelse)]
            found.update(_names(statement.test) - sure, *(_unsure(*way) for way in ways))
            going_on = [names for part, names in ways if not (part and isinstance(part[-1], ast.Return))]
            sure |= set.intersection(*going_on or [set()])
        elif isinstance(statement, ast.For):
            found |= _names(statement.iter) - sure
            sure |= _names(statement.target)
            found |= _unsure(statement.body, sure)
        else:
            found |= _names(statement.value) - sure
            for target in getattr(statement, "targets", ()):
                if isinstance(target, ast.Subscript):
                    found |= _names(target) - sure
                else:
                    sure |= _names(target)
    return found


def _declared(statements: list[Any], variants: list[Variant]) -> list[Any]:
    """A graph can't tell that two `if`s go together, so a variable that passes from one to the other starts as None."""
    arguments = {fact.split()[0] for variant in variants for fact in variant.facts}
    names = _unsure(statements, arguments) & _assigned(statements)
    return [*(assign(name, ast.Constant(None)) for name in sorted(names)), *statements]


def body(lines: list[Line], variants: list[Variant], unify: Callable[[Line], Any]) -> list[Any]:
    """The statements, each under its condition. `unify` makes one statement of those in a line."""
    blocks = [(chosen, [unify(line) for line in group]) for chosen, group in groupby(lines, key=set)]
    found: list[Any] = []
    refilled: set[str] = set()  # arguments that were None in some call, and hold a value by now
    flags: dict[str, Any] = {}

    def flagged(match: re.Match[str]) -> str:
        name, negation = match.groups()
        if name not in refilled:
            return match[0]
        flags[name] = assign(f"{name}_given", parse(f"{name} is not None"))  # not a message
        return f"{name}_given" if negation else f"not {name}_given"  # not a message

    def as_at_the_start(test: str) -> str:
        return re.sub(r"(?<![.\w])(\w+) is (not )?None", flagged, test)

    while blocks:
        cases, ran = _cases(blocks, variants), [blocks[0]]
        chosen, statements = blocks.pop(0)
        if len(chosen) == len(variants):
            found += statements
        elif call := _one_call(cases, refilled):
            ran, blocks = cases, blocks[len(cases) - 1 :]
            found.append(call)
        elif len(cases) > 2 and not isinstance(statements[-1], ast.Return):  # a graph must see that one of them runs
            ran, blocks, chain = cases, blocks[len(cases) - 1 :], cases[-1][1]
            for some, theirs in reversed(cases[:-1]):
                chain = [ast.If(parse(as_at_the_start(condition(some, variants) or "")), theirs, chain)]
            found += chain
        else:
            ran += [blocks.pop(0)] if blocks and blocks[0][0] == set(variants) - chosen else []
            otherwise = ran[1][1] if ran[1:] else []
            test = condition(chosen, variants) or ""
            if otherwise and re.fullmatch(r"not \S+|\S+ (is None|== 0)", test):
                test, statements, otherwise = condition(set(variants) - chosen, variants) or "", otherwise, statements
            test = as_at_the_start(test)
            if isinstance(statements[-1], ast.Return) and otherwise:  # no `else` after a `return`
                found += [ast.If(parse(test), _returned_at_once(statements), []), *otherwise]
            else:
                found.append(_branch(test, statements, otherwise))
        refilled.update(name for block in ran for name in _refilled(*block))
    return _returned_at_once(_declared([*flags.values(), *found], variants))
