"""Holds the C sources to their structure: a folder includes only from floors below it, and no types share a name."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

# From the top down. Folders on one floor know nothing of each other.
FLOORS = [
    "server",
    "server/dashboard",
    "server/http",
    "server/jobs",
    "server/store server/work",
    "server/base",
    "api",
    "api/read api/write",
    "api/json",
    "api/base",
    "solvers/solve",
    "solvers/global",
    "solvers/verdict solvers/line_search solvers/trust_region solvers/interior_point solvers/simplex",
    "solvers/curvature solvers/presolve",
    "solvers/stepper",
    "solvers/model",
    "solvers/analysis solvers/codegen solvers/formats",
    "solvers/terms solvers/language",
    "solvers/kernel",
    "solvers/expression",
    "solvers/linalg",
    "solvers/core",
    "solvers/include",
]
DEPTH = {folder: depth for depth, floor in enumerate(FLOORS) for folder in floor.split()}
PUBLIC = "solvers/include"

INCLUDE = re.compile(r'^#\s*include\s*["<](.+)[">]', re.MULTILINE)
# The name of a typedef: at the end of a block or of its one line, or else before a function's parameters.
TYPEDEF = re.compile(r"^(?:\}|typedef [^(\n]*?) \*?(\w+);|^typedef [^(\n]*?(?:\(\*)?(\w+)\)?\(", re.MULTILINE)
ATTRIBUTE = re.compile(r" __attribute__\(\(.*\)\)")


def sources() -> list[Path]:
    files = (file for top in ("server", "api", "solvers") for file in Path(top).rglob("*"))
    return sorted(file for file in files if file.suffix in (".c", ".h", ".cpp"))


def folder_of(header: str, source: Path) -> str | None:
    """None for a header that the system or the build provides."""
    for base in (source.parent, Path(PUBLIC), Path("solvers"), Path()):
        if (base / header).is_file():
            return str((base / header).resolve().parent.relative_to(Path.cwd()))
    return None


def wrong_includes(source: Path) -> Iterator[str]:
    own = str(source.parent)
    if own not in DEPTH:
        yield f"{source}: give {own}/ a floor in make/structure.py"
        return
    for header in INCLUDE.findall(source.read_text()):
        other = folder_of(header, source)
        if other is None or other == own:
            continue
        if DEPTH.get(other, -1) <= DEPTH[own]:
            yield f"{source}: includes {header}, but {other}/ is not below {own}/"
        elif other.startswith("solvers/") and other != PUBLIC and not own.startswith("solvers/"):
            yield f"{source}: includes {header}, which is private to solvers/"


def repeated_types(files: list[Path]) -> Iterator[str]:
    places: defaultdict[str, set[str]] = defaultdict(set)
    for file in files:
        for plain, function in TYPEDEF.findall(ATTRIBUTE.sub("", file.read_text())):
            places[plain or function].add(str(file))
    for name, where in sorted(places.items()):
        if len(where) > 1:
            yield f"{name} names a type in each of {', '.join(sorted(where))}"


def main() -> bool:
    files = sources()
    faults = [fault for file in files for fault in wrong_includes(file)] + list(repeated_types(files))
    for fault in faults:
        print(fault, file=sys.stderr)
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
