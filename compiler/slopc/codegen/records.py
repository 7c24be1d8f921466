"""Prints annotations and schemas, and declares a `TypedDict` for each record."""

import re

import libcst as cst

from slopc import ir
from slopc.codegen import comments, syntax
from slopc.codegen.annotations import ANY, Annotation, LiteralRecord, of_shape
from slopc.codegen.imports import RUNTIME, Imports
from slopc.codegen.names import IMPORTED_TYPES, RESERVED, Names, python_name, singular
from slopc.codegen.syntax import Expression, Statement, Syntax

_USED_IN_TYPES = frozenset(
    "bool dict float int list str builtins Annotated Any Decimal Literal NotRequired".split()
)
_IMPORTED_CLASSES = frozenset(
    "Agent Catchable Constraint Exit Flow UNSET None True False".split()
)


class Records:
    def __init__(
        self, module: ir.Module, build: Syntax, names: Names, imports: Imports
    ) -> None:
        self._build = build
        self._names = names
        self._imports = imports
        self._classes: dict[Annotation, str] = {}
        self.declarations: list[Statement] = []
        self._authored: dict[Annotation, ir.Named] = {}
        """The named types that keep their names. An import gives way to them."""
        # Before Python 3.12, Pydantic and so FastAPI refuse the one in `typing`.
        is_offered = module.input_shape or module.output_shape
        self._typing = "typing_extensions" if is_offered else "typing"
        sections = {"Input": module.input_shape, "Output": module.output_shape}
        for named in module.declared.types:
            name, shape = named.name, named.shape
            is_own = isinstance(shape, ir.RecordShape) and shape.name == name
            if (
                (is_own or isinstance(shape, ir.EnumShape))
                and shape not in self._authored
                and syntax.is_identifier(name)
                and name not in names.taken | (RESERVED - IMPORTED_TYPES)
                and sections.get(name) in (None, shape)
            ):
                self._authored[shape] = named
                names.taken.add(name)

    @property
    def class_names(self) -> set[str]:
        return set(self._classes.values())

    def section(self, name: str, shape: ir.Shape) -> None:
        """A caller finds the types of a module as its `Input` and `Output`."""
        kind = self.schema(shape)
        if isinstance(shape, ir.RecordShape) and shape.name != name.lower():
            if name not in self._names.taken:
                self._names.taken.add(name)
                alias = syntax.assign(cst.Name(name), kind)
                self.declarations.append(syntax.line(alias))

    def annotation(self, annotation: Annotation) -> Expression:
        build, imports = self._build, self._imports
        match annotation:
            case ir.RuntimeName():
                return imports.runtime(annotation)
            case ir.RecordShape() | ir.EnumShape():
                return self.schema(annotation)
            case LiteralRecord():
                if annotation not in self._classes:
                    fields = [(k, self.annotation(v)) for k, v in annotation.fields]
                    name = self.class_name(annotation.word, "Record")
                    self._typed_dict(annotation, name, fields)
                return cst.Name(self._classes[annotation])
            case ("|", left, right):
                return build.binary(self.annotation(left), "|", self.annotation(right))
            case (str(generic), *arguments):
                return build.subscript(
                    imports.python(generic), *map(self.annotation, arguments)
                )
            case "None":
                return cst.Name("None")
        return (
            imports.typing(ANY)
            if annotation == ANY
            else imports.python(str(annotation))
        )

    def schema(self, shape: ir.Shape) -> Expression:
        """The type with its constraints, as the runtime reads it."""
        build, imports = self._build, self._imports
        match shape:
            case ir.RecordShape():
                return cst.Name(
                    self._classes.get(shape) or self._declare(shape, shape.name)
                )
            case ir.EnumShape():
                return self._enum(shape)
            case ir.ScalarShape(kind="none"):
                return cst.Name("None")
            case ir.OptionalShape(inner=ir.ScalarShape(kind="any")):
                return self.schema(shape.inner)
            case ir.OptionalShape():
                return build.binary(self.schema(shape.inner), "|", cst.Name("None"))
            case ir.MapShape():
                generic, key = imports.python("dict"), imports.python("str")
                plain = build.subscript(generic, key, self._element(shape.value))
            case ir.ListShape():
                plain = build.subscript(
                    imports.python("list"), self._element(shape.item)
                )
            case _:
                plain = self.annotation(of_shape(shape))
        if not shape.constraints:
            return plain
        bounds = [(name, syntax.constant(value)) for name, value in shape.constraints]
        constraint = build.call(imports.of(RUNTIME, "Constraint"), (), bounds)
        return build.subscript(imports.typing("Annotated"), plain, constraint)

    def _enum(self, shape: ir.EnumShape) -> Expression:
        if shape not in self._classes:
            members = map(syntax.constant, shape.members)
            literal = self._build.subscript(self._imports.typing("Literal"), *members)
            if shape not in self._authored:
                return literal
            name = self._classes[shape] = self._authored[shape].name
            self._add(shape, syntax.line(syntax.assign(cst.Name(name), literal)))
        return cst.Name(self._classes[shape])

    def _add(self, shape: Annotation, declaration: Statement) -> None:
        named = self._authored.get(shape)
        above = comments.lines_above(named) if named else []
        self.declarations.append(declaration.with_changes(leading_lines=above))

    def _element(self, shape: ir.Shape) -> Expression:
        if isinstance(shape, ir.RecordShape) and shape not in self._classes:
            self._declare(shape, singular(shape.name))
        return self.schema(shape)

    def _field(self, shape: ir.Shape) -> Expression:
        if isinstance(shape, ir.OptionalShape):
            optional = self._imports.typing("NotRequired")
            return self._build.subscript(optional, self.schema(shape))
        return self.schema(shape)

    def _declare(self, shape: ir.RecordShape, word: str) -> str:
        fields = [
            (key, self._field(inner)) for key, inner in dict(shape.fields).items()
        ]
        named = self._authored.get(shape)
        name = named.name if named else self.class_name(word)
        return self._typed_dict(shape, name, fields)

    def _typed_dict(
        self, shape: Annotation, name: str, fields: list[tuple[str, Expression]]
    ) -> str:
        self._classes[shape] = name
        base, declared = (
            self._imports.of(self._typing, "TypedDict"),
            self._classes.values(),
        )
        if all(
            syntax.is_identifier(key)
            and key not in _USED_IN_TYPES
            and key not in declared
            for key, _ in fields
        ):
            body = [
                syntax.line(cst.AnnAssign(cst.Name(key), cst.Annotation(kind)))
                for key, kind in fields
            ]
            block = cst.IndentedBlock(body)
            self._add(shape, cst.ClassDef(cst.Name(name), block, [cst.Arg(base)]))
        else:
            keys = self._build.mapping(
                (syntax.string(key), kind) for key, kind in fields
            )
            made = self._build.call(base, [syntax.string(name), keys])
            self._add(shape, syntax.line(syntax.assign(cst.Name(name), made)))
        return name

    def class_name(self, word: str, suffix: str = "Reply", shortest: int = 3) -> str:
        """A free name. `suffix` mends one that is too short, or means something else."""
        parts = re.split(r"[\W_]+", word)
        stem = "".join(part[:1].upper() + part[1:] for part in parts)
        stem = python_name(stem if len(stem) >= shortest else stem + suffix)
        unavailable = (RESERVED, _USED_IN_TYPES, _IMPORTED_CLASSES, self._imports.bound)
        is_other = suffix != "Reply" and stem in self._names.taken
        if is_other or stem.endswith("_") or any(stem in each for each in unavailable):
            stem = stem.rstrip("_") + suffix
        name, number = stem, 1
        while name in self._names.taken:
            number += 1
            name = f"{stem}{number}"
        self._names.taken.add(name)
        return name
