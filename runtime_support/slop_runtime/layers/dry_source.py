"""For a module that has no source map: its Python, respelled as the dry run reads source."""

import ast
import re

_LOOP_GUARDS = {"rt.bounded", "rt.counted", "rt.charged", "rt.limited", "rt.paced"}
_LOOP_GUARDS |= {"rt.prepaid", "compress"}
_UNSEEN = {*_LOOP_GUARDS, "ops.text", "ops.sized", "ops.snapshot"}
_OPERATORS = {
    "ops.add": "+",
    "ops.subtract": "-",
    "ops.multiply": "*",
    "ops.divide": "/",
    "ops.remainder": "%",
    "ops.power": "**",
    "ops.less": "<",
    "ops.less_equal": "<=",
    "ops.greater": ">",
    "ops.greater_equal": ">=",
}


class _Respelling(ast.NodeTransformer):
    """What has another spelling in the source becomes a name that holds that spelling."""

    def visit_Await(self, node: ast.Await) -> ast.AST:
        return self.visit(node.value)  # type: ignore[no-any-return]

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        value = ast.unparse(self.visit(node.value)) if node.value else "none"
        return ast.Expr(ast.Name(f"{ast.unparse(node.target)} = {value}"))

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        callee, args = ast.unparse(node.func), list(map(ast.unparse, node.args))
        match callee, args:
            case _, [value, *_] if callee in _UNSEEN:
                return ast.Name(value)
            case _, [left, right] if callee in _OPERATORS:
                return ast.Name(f"{left} {_OPERATORS[callee]} {right}")
            case "ops.field" | "ops.optional_field", [base, name]:
                return ast.Name(f"{base}.{name[1:-1]}")
            case "ops.index" | "ops.optional_index", [base, key]:
                return ast.Name(f"{base}[{key}]")
            case "ops.call_method" | "rt.call_method", [base, name, *rest]:
                return ast.Name(f"{base}.{name[1:-1]}({', '.join(rest)})")
            case "rt.parallel", [function, items]:
                return ast.Name(f"for {function.removeprefix('each_')} in {items}:")
        return node


def source_like(code: bytes) -> str:
    text = ast.unparse(_Respelling().visit(ast.parse(code)))
    text = re.sub(r"rt\.globals\['(\w+)'\]", r"\1", text)
    text = re.sub(r"\blambda (\w+):", r"\1 ->", text)
    return re.sub(r"\b(rt\.services|slop\.awaiting|slop)\.", "", text)
