"""The IR's own rules."""

import ast
import inspect

import pytest

from slopc import ir

AT = ir.Span("a.slop", 1, 1)


@pytest.mark.parametrize(
    ("args", "kwargs", "complaint"),
    [
        ((AT, "x"), {"defualt": "y"}, "no field 'defualt'"),
        ((AT, "x"), {"name": "y"}, "no field 'name' left"),
        ((AT,), {"default": "y"}, "needs the field 'name'"),
        ((AT, "x", "y", "z"), {}, "only 3 fields"),
    ],
)
def test_a_node_refuses_wrong_fields(args, kwargs, complaint):
    with pytest.raises(TypeError, match=complaint):
        ir.HostName(*args, **kwargs)


@pytest.mark.parametrize("union", ["Expr", "Stmt", "Pattern"])
def test_the_union_that_mypy_sees_has_every_node(union):
    base = getattr(ir, union)
    [listed] = [
        {name.id for name in ast.walk(node.value) if isinstance(name, ast.Name)}
        for node in ast.walk(ast.parse(inspect.getsource(inspect.getmodule(base))))
        if isinstance(node, ast.Assign)
        and ast.unparse(node.targets[0]) == union
        and isinstance(node.value, ast.BinOp)
    ]
    assert listed == {each.__name__ for each in base.__subclasses__()}
