# SPDX-License-Identifier: LGPL-2.1-or-later
"""Turns a page as a forge shows it into one for gi-docgen: SOURCE TARGET."""

import re
import sys
from pathlib import Path

text = Path(sys.argv[1]).read_text(encoding="utf-8")
text = re.sub(r"\A# (.*)\n", r"Title: \1\n", text)
text = re.sub(r"\]\(([\w-]+)\.md(#[\w-]+)?\)", r"](\1.html\2)", text)
text = re.sub(r"^<!-- from: .* -->\n", "", text, flags=re.MULTILINE)
text = text.replace("](images/", "](")
Path(sys.argv[2]).write_text(text, encoding="utf-8")
