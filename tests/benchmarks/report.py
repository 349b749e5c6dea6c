# SPDX-License-Identifier: LGPL-2.1-or-later
"""Reads the benchmarks' JSON lines, and sets each figure beside its target.

With --json it prints the lines again, with their ratios. With --fill PAGE it
writes the figures into the tables of that Markdown page.
"""

import json
import re
import sys
from pathlib import Path
from statistics import median_low
from typing import Any

Row = dict[str, Any]

# The most that a workload may cost, in yardsticks unless BESIDE names another unit.
TARGETS = {
    "full-async-at-once": 2.0,
    "full-async": 6.5,
    "full-async-gio": 8.0,
    "full-async-100": 3.3,
    "fail-twice": 1.1,
    "full": 0.6,
    "full-cancellable": 1.1,
    "full-new-cancellable": 1.9,
    "full-metrics": 0.85,
    "full-2-threads": 0.5,
    "standard": 0.85,
    "rejected": 0.8,
    "retry": 0.28,
    "breaker": 0.3,
    "timeout": 0.38,
    "hedge": 0.42,
    "cache-hit": 0.8,
    "send": 0.19,
    "send-3": 0.35,
    "publish-3": 0.41,
    "parked": 10,
    "parked-idle": 1.5,
    "python-full": 0.5,
    "python-await": 0.5,
    "python-await-suspend": 0.75,
    "gjs-full": 0.5,
    "download": 1.2,
}
BESIDE = {
    "parked-idle": "empty-loop",
    "python-full": "tenacity",
    "python-await": "tenacity-await",
    "python-await-suspend": "tenacity-await-suspend",
    "gjs-full": "gjs-gio",
    "download": "curl",
    "download-async": "curl",
    "http": "libsoup",
    "http-async": "libsoup-async",
}
BYTE_TARGETS = {"parked": 1250, "download": 16_000_000}


def judge(figure: float, target: float, mark: str = " MISSED") -> str:
    return f"{target:,}" + ("" if figure <= target else mark)


def format_row(row: Row) -> str:
    name = row["workload"]
    notes = [judge(row["ratio"], TARGETS[name])] if name in TARGETS else []
    if name in BESIDE:
        notes.append(f"of {BESIDE[name]}")
    if "bytes" in row:
        notes.append(f"({row['bytes']} B")
        target = BYTE_TARGETS.get(name)
        notes[-1] += f", target {judge(row['bytes'], target)})" if target else ")"

    return f"{name:<32}{row['ns']:>14,.1f}{row['ratio']:>11,.2f}  {' '.join(notes)}".rstrip()


def format_time(ns: float) -> str:
    if ns < 10_000:
        return f"{ns:,.0f} ns"
    return f"{ns / 1e3:,.1f} µs" if ns < 1e6 else f"{ns / 1e6:,.1f} ms"


def fill_cell(heading: str, cell: str, row: Row, rows: dict[str, Row]) -> str:
    """A column's heading says what it holds. In others, "`workload`: TIME" is renewed."""
    name = row["workload"]

    if heading == "time":
        return format_time(row["ns"])
    if heading in ("yardsticks", "ratio"):
        return f"{row['ratio']:.2f}"
    if heading == "bytes":
        return f"{row['bytes']:,}"
    if heading == "target":
        return judge(row["ratio"], TARGETS[name], ", missed")
    if heading == "target, bytes":
        return judge(row["bytes"], BYTE_TARGETS[name], ", missed")

    return re.sub(
        r"`([\w-]+)`:(?: [\d,.]+ [nµm]s)?",
        lambda match: f"`{match[1]}`: {format_time(rows[match[1]]['ns'])}",
        cell,
    )


def fill_page(page: Path, rows: dict[str, Row]) -> None:
    """Renews each table row whose first cell is the name of a workload."""
    lines = page.read_text(encoding="utf-8").split("\n")
    headings: list[str] = []

    for index, line in enumerate(lines):
        cells = [cell.strip() for cell in line.split("|")[1:-1]]

        if not line.startswith("|"):
            headings = []
        elif not headings:
            headings = cells
        elif headings[0] == "workload" and cells[0].startswith("`"):
            row = rows[cells[0].strip("`")]
            cells = [fill_cell(*pair, row, rows) for pair in zip(headings, cells)]
            lines[index] = f"| {' | '.join(cells)} |"

    page.write_text("\n".join(lines), encoding="utf-8")


def read_rows() -> list[Row]:
    """Gives each workload's row, with the median of each figure if it came from several runs."""
    runs: dict[str, list[Row]] = {}
    for line in sys.stdin:
        if line.startswith('{"workload"'):
            row = json.loads(line)
            runs.setdefault(row["workload"], []).append(row)

    return [
        {key: median_low(row[key] for row in rows) for key in rows[0]} for rows in runs.values()
    ]


def main() -> None:
    rows = read_rows()
    ns = {row["workload"]: row["ns"] for row in rows}

    missing = {"yardstick", *TARGETS, *BESIDE.values()} - ns.keys()
    if missing:
        sys.exit(f"No figure came for {', '.join(sorted(missing))}")

    for row in rows:
        row.setdefault("ratio", round(row["ns"] / ns[BESIDE.get(row["workload"], "yardstick")], 2))

    if sys.argv[1:2] == ["--fill"]:
        fill_page(Path(sys.argv[2]), {row["workload"]: row for row in rows})
        return

    if "--json" in sys.argv:
        print(*map(json.dumps, rows), sep="\n")
        return

    print(f"{'workload':<32}{'ns a call':>14}{'ratio':>11}  target")
    places = {name: place for place, name in enumerate(["yardstick", *TARGETS])}
    rows.sort(key=lambda row: places.get(row["workload"], len(places)))
    print(*map(format_row, rows), sep="\n")


if __name__ == "__main__":
    main()
