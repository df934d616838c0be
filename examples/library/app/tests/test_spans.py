import unittest

import spans


class Parse(unittest.TestCase):
    def test_one_unit(self) -> None:
        self.assertEqual(spans.parse("45s"), 45)

    def test_several_units(self) -> None:
        self.assertEqual(spans.parse("1h30m"), 5400)

    def test_no_span(self) -> None:
        with self.assertRaises(ValueError):
            spans.parse("soon")
