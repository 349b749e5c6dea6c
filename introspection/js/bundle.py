# SPDX-License-Identifier: LGPL-2.1-or-later
"""Joins the parts of the GJS module into the one file that is installed.

Usage: bundle.py OUTPUT SOURCE...

The parts share one scope afterwards, so they import each other's names unchanged, and each
comes after those that it needs while it loads.
"""

import re
import sys
from pathlib import Path

LICENCE = "// SPDX-License-Identifier: LGPL-2.1-or-later\n"
IMPORT = re.compile(r"^import [^;]* from '([^']+)';\n", re.MULTILINE)
NAMED_EXPORT = re.compile(r"^export (?!default )", re.MULTILINE)


def main(output: str, *paths: str) -> None:
    sources = [Path(path).read_text(encoding="utf-8") for path in paths]
    imports = {
        match[0] for text in sources for match in IMPORT.finditer(text) if match[1][0] != "."
    }
    bodies = [NAMED_EXPORT.sub("", IMPORT.sub("", text.removeprefix(LICENCE))) for text in sources]
    joined = "\n".join([LICENCE, "".join(sorted(imports)), *bodies])

    Path(output).write_text(re.sub(r"\n{3,}", "\n\n", joined), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
