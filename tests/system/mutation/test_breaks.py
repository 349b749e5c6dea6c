"""Every break of breaks.txt still applies to the source. Nothing is built."""

import unittest
from pathlib import Path

from mutate import Break, read_breaks

ROOT = Path(__file__).resolve().parents[3]


class TestBreaks(unittest.TestCase):
    def test_each_changes_one_place(self):
        breaks = read_breaks()
        self.assertTrue(breaks)

        for fault in breaks:
            with self.subTest(fault.title, file=fault.file):
                source = (ROOT / fault.file).read_text("utf-8")
                self.assertTrue(fault.apply(source).split() != source.split())

    def test_missing_or_ambiguous_text_is_refused(self):
        fault = Break("a.c", "A title", "x = 1;", ";")

        self.assertEqual(fault.apply("{ x =\n 1; }"), "{ ; }")
        for source in ["x = 2;", "x = 1; x = 1;"]:
            with self.assertRaises(ValueError):
                fault.apply(source)


if __name__ == "__main__":
    unittest.main()
