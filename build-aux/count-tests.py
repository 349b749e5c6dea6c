"""Prints one line that sums up a meson test log."""

import json
import sys
from collections import Counter


def main(path: str) -> None:
    with open(path, encoding="utf-8") as log:
        results = Counter(json.loads(line)["result"] for line in log)

    passed, skipped = results.pop("OK", 0), results.pop("SKIP", 0)
    print(f"{passed} passed, {sum(results.values())} failed, {skipped} skipped")


if __name__ == "__main__":
    main(sys.argv[1])
