"""Fails if the files under `src` import each other in a cycle.

A file depends on those that define what it names, in a `use` or in a path. A re-export only passes
a name on. Paths in a macro that start with `$crate` belong to the file that calls it, and are not
followed.
"""

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

KEYWORDS = r"(?:const fn|fn|struct|enum|trait|type|const|static|macro_rules!)"
ROOT = Path(__file__).parents[1] / "src"
Module = tuple[str, ...]


def leaves(tree: str, prefix: Module = ()) -> Iterator[tuple[str, Module]]:
    """Each name that a `use` tree binds, with its path."""
    head, brace, rest = tree.strip().partition("{")
    path, _, alias = head.partition(" as ")
    parts = prefix + tuple(part for part in path.strip().split("::") if part)
    if not brace:
        parts = parts[:-1] if parts[-1] == "self" else parts
        yield alias.strip() or parts[-1], parts
        return
    depth, member = 0, ""
    for character in rest[: rest.rindex("}")] + ",":
        depth += (character == "{") - (character == "}")
        if character != "," or depth > 0:
            member += character
        elif member.strip():
            yield from leaves(member, parts)
            member = ""


class File:
    def __init__(self, path: Path) -> None:
        parts = path.relative_to(ROOT).with_suffix("").parts
        self.path = path
        self.module: Module = parts[:-1] if parts[-1] in ("mod", "lib") else parts
        text = path.read_text().split("#[cfg(test)]\nmod tests {")[0]
        text = re.sub(r'//.*|"(?:[^"\\]|\\[\s\S])*"', "", text)
        uses = re.findall(r"(?m)^\s*(pub(?:\(\w+\))? )?use ([^;$]*);", text)
        self.bound = [leaf for _, tree in uses for leaf in leaves(tree)]
        self.imported = [path for public, tree in uses if not public for _, path in leaves(tree)]
        body = re.sub(r"(?m)^\s*(pub(\(\w+\))? )?use [^;]*;", "", text)
        self.defined = set(re.findall(rf"(?m)^(?:pub(?:\(\w+\))? )?{KEYWORDS} (\w+)", body))
        self.words = set(re.findall(r"(?<![.\w])\w+", body))
        paths = re.findall(r"(?<![$\w:])[a-z_]+(?:::\w+)+", body)
        self.imported += [tuple(path.split("::")) for path in paths]


def resolve(files: dict[Module, File], start: Module, path: Module) -> Module | None:
    """The module that defines the end of a path; none for another crate's, or for a module."""
    module = start
    for place, name in enumerate(path):
        if name in ("crate", "self", "super"):
            module = {"crate": (), "self": module, "super": module[:-1]}[name]
            continue
        file, rest = files.get(module), path[place + 1 :]
        is_module = (*module, name) in files or ROOT.joinpath(*module, name).is_dir()
        if file is None or (is_module and (rest or name not in file.defined)):
            module = (*module, name)
            continue
        if name in file.defined:
            return module
        for bound, target in file.bound:
            if bound == name and target[0] != name:
                return resolve(files, module, target + rest)
        if place == 0:
            return None
        for bound, target in file.bound:
            if bound == "*" and (found := resolve(files, module, (*target[:-1], name))):
                return found
        # A macro may have defined it.
        return module if name in file.words and name[0].isupper() else None
    return None


def dependencies(files: dict[Module, File], file: File) -> set[Module]:
    paths = [path for path in file.imported if path[-1] != "*"]
    for glob in (path for path in file.imported if path[-1] == "*"):
        paths += [(*glob[:-1], word) for word in file.words - file.defined]
    found = (resolve(files, file.module, path) for path in paths)
    return {module for module in found if module is not None and module != file.module}


def main() -> None:
    files = {file.module: file for file in (File(path) for path in ROOT.rglob("*.rs"))}
    graph = {module: dependencies(files, file) for module, file in files.items()}
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        names = (str(files[module].path.relative_to(ROOT)) for module in reversed(error.args[1]))
        sys.exit("an import cycle: " + " -> ".join(names))


if __name__ == "__main__":
    main()
