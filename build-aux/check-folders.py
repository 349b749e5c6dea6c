# SPDX-License-Identifier: LGPL-2.1-or-later
"""Checks that each folder of the libraries can be understood alone. Run from the top folder."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

MAX_SOURCES = 25
LIBRARIES = ("libmediator", "behaviors")
OTHERS = ("plugins", "introspection")
# Code that needs only GLib, and that a plugin compiles into itself rather than links.
COMPILED_TWICE = ("mediator-glob-index-private.h",)
# These show the fields of a send, which is opaque outside the engine.
FOLDER_ONLY = (
    "mediator-engine-private.h",
    "mediator-send-fields-private.h",
    "mediator-send-life-private.h",
)


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def list_folders(library: str) -> list[Path]:
    """Give the library's folders in the order of its meson.build, lowest first."""
    lists = re.findall(r"_folders = \[(.*?)\]", read(Path(library, "meson.build")), re.DOTALL)

    return [Path(library), *(Path(library, name) for name in re.findall("'(.*?)'", lists[0]))]


def find_faults() -> Iterator[str]:
    files = sorted(path for top in LIBRARIES + OTHERS for path in Path(top).rglob("*.[ch]"))
    homes = {path.name: path.parent for path in files if path.name.endswith("-private.h")}
    beneath = {
        folder: folders[:index]
        for folders in map(list_folders, LIBRARIES)
        for index, folder in enumerate(folders)
    }

    for path in files:
        for header in re.findall(r'#include ["<](?:.*/)?(.*?)[">]', read(path)):
            home = homes.get(header, path.parent)
            if header in COMPILED_TWICE:
                continue
            if home != path.parent and header in FOLDER_ONLY:
                yield f"{path} includes {header}, which only {home} may"
            elif home != path.parent and home not in beneath.get(path.parent, []):
                yield f"{path} includes {header}, but {home} is not beneath its folder"

    sources = (path for top in (*LIBRARIES, *OTHERS, "tests") for path in Path(top).rglob("*"))
    counts = Counter(path.parent for path in sources if path.suffix in (".c", ".js", ".py"))
    for folder, count in sorted(counts.items()):
        if count > MAX_SOURCES:
            yield f"{folder} has {count} sources; split it"


if __name__ == "__main__":
    sys.exit("\n".join(find_faults()) or None)
