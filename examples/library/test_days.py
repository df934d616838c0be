import unittest

import spans


class Days(unittest.TestCase):
    def test_days(self) -> None:
        self.assertEqual(spans.parse("2d6h"), 194400)
