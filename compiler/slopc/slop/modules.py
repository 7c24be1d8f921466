"""Finds the modules that a file uses, and puts them in order, dependencies first."""

import os.path
import re

from slopc.ir import Span
from slopc.slop.agent_uses import has_script, members_named, provides
from slopc.slop.parser import parse_file
from slopc.slop.scopes import RUN, assigns
from slopc.slop.sections import File, Library, Reference, UseSection, read_sections
from slopc.slop.syntax import Source, Syntax
from slopc.source.context import Context
from slopc.source.diagnostics import did_you_mean, fail, quoted
from slopc.source.size_limits import MAX_IMPORT_DEPTH


class Modules:
    """The files and modules of one program."""

    def __init__(self, main: Source, context: Context) -> None:
        self._context = context
        self._subtractions = main.subtractions
        self._remaps: dict[tuple[Library, str], Reference] = {}
        self._agents: dict[str, Library] = {}
        self.meant_by: dict[Reference, Library] = {}
        self.main = read_sections(main.file, parse_file(main))
        self.files = {os.path.normpath(main.file): self.main}
        _refuse_twins(self.main)
        self.visible = {library.name: library for library in self.main.libraries}
        """What the main code can name."""
        self.visible |= self._used_by(self.main)
        self.dependencies: dict[Library, dict[str, Library]] = {}
        """Every module, after those it needs, with the names that it knows them by."""
        for library in [*self.main.libraries, *self.visible.values()]:
            self._include(library, [])

    def files_seen_from(self, file: File) -> list[File]:
        """The file, then those whose modules it uses at any depth."""
        seen = [file]
        for each in seen:
            used = [*self.visible.values()] if each is self.main else []
            for library in each.libraries:
                used += self.dependencies.get(library, {}).values()
            files = dict.fromkeys(self.file_at(library.span) for library in used)
            seen += [other for other in files if other not in seen]
        return seen

    def only_declares(self, library: Library) -> bool:
        declares = bool(self.file_at(library.span).declarations)
        return declares and not library.body.parts and library.agent is None

    def _used_by(self, file: File) -> dict[str, Library]:
        used: dict[str, Library] = {}
        for use in file.uses:
            for library in self._offered(use.reference, use.alias):
                name = use.alias or library.name
                self.meant_by[use.reference] = library
                if used.setdefault(name, library) is not library:
                    hint = f"rename one: `===USE: {use.reference.text} as other===`"
                    message = f"two modules are called `{name}`"
                    fail("S305", message, use.reference.span, hint)
            self._remap(library, use)
        return used

    def _offered(self, reference: Reference, alias: str | None) -> list[Library]:
        """The module that is meant, or the agent, or both if their names differ.

        A module's top-level code runs as the program starts, so a file that is only run
        as an agent must not become one.
        """
        asking, name = self.file_at(reference.span), alias or _stem(reference.text)
        members = members_named(name, asking)
        script = RUN in members and self._script(reference, asking)
        if not script:
            return [self._find(reference)]
        module = _module_of(script, reference.text)
        if module is not None and provides(module, RUN):
            return [self._find(reference)]
        agent = self._agent(script.name, reference)
        if module is None:
            return [agent]
        if not alias and module.name != name:
            is_used = members_named(module.name, asking)
            return [agent, self._find(reference)] if is_used else [agent]
        is_used = {each for each in members if provides(module, each)}
        if not is_used or assigns(name, asking.main):
            return [agent]
        library = self._find(reference)
        if module.body is not script.main:
            library.agent = script.name
        return [library]

    def _script(self, reference: Reference, asking: File) -> File | None:
        """The file that a reference leads to, if it has a script. It joins no program."""
        if _best(asking.libraries, reference.text):
            return None
        files = (self._read(path) for path in self._paths(reference.text, asking))
        file = next(filter(None, files), None)
        return file if file and has_script(file) else None

    def _agent(self, path: str, reference: Reference) -> Library:
        """A module that has nothing but its `run`."""
        empty = Syntax("body", [])
        library = Library(_stem(reference.text), reference.span, empty, agent=path)
        return self._agents.setdefault(path, library)

    def _remap(self, library: Library, use: UseSection) -> None:
        for alias, target in use.remaps.items():
            if alias not in library.uses:
                message = f"the module `{library.name}` does not use `{alias}`"
                fail("S305", message, target.span, did_you_mean(alias, library.uses))
            if self._remaps.setdefault((library, alias), target).text != target.text:
                message = f"`{alias}` of `{library.name}` is already wired differently"
                fail("S305", message, target.span)

    def _include(self, library: Library, path: list[Library]) -> None:
        if library in self.dependencies:
            return
        path = [*path, library]
        needs = self._file_imports(library)
        spans = dict.fromkeys(needs, library.span)
        for alias, written in library.uses.items():
            reference = self._remaps.get((library, alias), written)
            (needs[alias],) = self._offered(reference, alias)
            spans[alias] = reference.span
        for alias, needed in needs.items():
            if needed in path:
                circle = [each.name for each in [*path[path.index(needed) :], needed]]
                message = f"modules use each other in a circle: {' -> '.join(circle)}"
                fail("S303", message, spans[alias])
            if len(path) >= MAX_IMPORT_DEPTH:
                message = f"modules use one another at most {MAX_IMPORT_DEPTH} deep"
                fail("S107", message, spans[alias])
            self._include(needed, path)
        self.dependencies[library] = needs

    def _file_imports(self, library: Library) -> dict[str, Library]:
        """A file with no script of its own has its `===USE===` lines for its modules."""
        if library in self._agents.values():
            return {}
        file = self.file_at(library.span)
        if file is self.main or file.main.parts and file.main is not library.body:
            return {}
        used = self._used_by(file).items()
        return {name: other for name, other in used if other not in file.libraries}

    def file_at(self, span: Span) -> File:
        return self.files[os.path.normpath(span.file)]

    def _find(self, reference: Reference) -> Library:
        asking = self.file_at(reference.span)
        if found := _best(asking.libraries, reference.text):
            return found
        paths = self._paths(reference.text, asking)
        for path in paths:
            file = self._load(path)
            if file and (found := _module_of(file, reference.text)):
                return found
        known = [each for file in self.files.values() for each in file.libraries]
        if found := _best(known, reference.text):
            return found
        for path in self._paths(reference.text, asking, ".slang"):
            if self._context.load(path) is not None:
                return self._agent(path, reference)
        hint = did_you_mean(reference.text, [n for k in known for n in (k.id, k.name)])
        places = f"looked in this file and for {', '.join(paths)}" if paths else None
        message = f"cannot find the module {quoted(reference.text)}"
        fail("S302", message, reference.span, hint or places)

    def _paths(self, reference: str, asking: File, suffix: str = ".slop") -> list[str]:
        path = reference.partition("@")[0].removesuffix(suffix)
        if not re.fullmatch(r"[\w./+-]{1,200}", path):
            return []
        folders = [os.path.dirname(asking.name)]
        names = [path]
        if not path.startswith((".", "/")):
            folders += [os.path.dirname(self.main.name), *self._context.include_dirs]
            last = path.rpartition("/")[2]
            names += [last, f"sources/{last}"]
        paths = (os.path.join(at, name + suffix) for at in folders for name in names)
        return list(dict.fromkeys(map(os.path.normpath, paths)))

    def _load(self, path: str) -> File | None:
        if path not in self.files and (file := self._read(path)):
            self.files[path] = file
        return self.files.get(path)

    def _read(self, path: str) -> File | None:
        text = self._context.load(path)
        if text is None:
            return None
        file = read_sections(path, parse_file(Source(path, text, self._subtractions)))
        _refuse_twins(file)
        if not file.libraries:
            name = os.path.basename(path).removesuffix(".slop")
            file.libraries.append(Library(name, Span(path, 1, 1), file.main))
        file.libraries[0].body.children[:0] = file.header
        return file


def _stem(reference: str) -> str:
    last = reference.partition("@")[0].rpartition("/")[2]
    return last.removesuffix(".slop").removesuffix(".slang")


def _refuse_twins(file: File) -> None:
    seen: set[tuple[str, str]] = set()
    for library in file.libraries:
        if (library.name, library.id) in seen:
            fail("S305", f"the module `{library.name}` is defined twice", library.span)
        seen.add((library.name, library.id))


def _version(reference: str) -> list[str]:
    version = reference.partition("@")[2].removeprefix("v")
    return [part.zfill(20) for part in version.split(".")] if version else []


def _fits_version(library: Library, reference: str) -> bool:
    wanted, offered = _version(reference), _version(library.id)
    return not offered or offered[: len(wanted)] == wanted


def _best(libraries: list[Library], reference: str) -> Library | None:
    """The newest module with that id or, failing that, that name."""
    wanted = reference.partition("@")[0]
    found = [each for each in libraries if each.id.partition("@")[0] == wanted]
    found = found or [each for each in libraries if each.name == wanted]
    found = [each for each in found if _fits_version(each, reference)]
    return max(found, key=lambda each: _version(each.id), default=None)


def _module_of(file: File, reference: str) -> Library | None:
    """The module that a reference means, in a file that its path led to."""
    path, at, version = reference.partition("@")
    last = path.removesuffix(".slop").rpartition("/")[2]
    found = _best(file.libraries, reference) or _best(
        file.libraries, last + at + version
    )
    if found is None and len(file.libraries) == 1:
        only = file.libraries[0]
        return only if _fits_version(only, reference) else None
    return found
