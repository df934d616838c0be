"""`imports:` runs a check's Python tests in its own cell, against a library in the workspace's."""

import importlib.util

import pytest

from harness import write

LIBRARY = """
    import collections, enum, functools, itertools, logging, os, random, sys, time, warnings

    Point = collections.namedtuple("Point", "x y")
    LIMIT = 3

    class Colour(enum.Enum):
        RED = 1

    class Refused(ValueError):
        def __init__(self, code):
            super().__init__(f"refused with {code}")
            self.code = code

    class Stack:
        def __init__(self): self.items = []
        def push(self, item): self.items.append(item); return self
        def __len__(self): return len(self.items)
        def __iter__(self): return iter(self.items)
        def __eq__(self, other): return list(self) == list(other) if other_is_like(other) else False
        def __enter__(self): return self
        def __exit__(self, *failure): self.items.clear()

    class Expiring(Stack):
        def __len__(self): return self.items.clear() or 0
        def __contains__(self, item): return item in self.items

    class Tags(set): pass

    class Quiet:
        def __enter__(self): pass
        def __exit__(self, *failure): return True

    def other_is_like(other): return isinstance(other, (Stack, list))
    def double(n): return 2 * n
    def name_of(member): return isinstance(member, enum.Enum) and member.name
    def same(value): return value
    def refuse(): raise Refused(7) from KeyError("k")
    def sort(items, key): items.sort(key=key)
    def evens(items): yield from (item for item in items if item % 2 == 0)
    def counting(seen): yield from (seen.append(n) or n for n in range(600))
    def twice(items): return [*map(list, itertools.tee(items))]
    def draw(): return random.random()
    def hashed(value): return hash(value)
    def limited(n): return min(n, LIMIT)
    def stamp(): return time.time(), os.environ.get("ZONE")
    def shout(path): path.write_text(path.read_text().upper())
    async def later(n): return n + 1

    def noisy():
        print("out", input())
        warnings.warn("old", DeprecationWarning)
        logging.getLogger("shop").info("logged")

    def counted(function):
        @functools.wraps(function)
        def wrapper(*arguments):
            wrapper.calls += 1
            return function(*arguments), wrapper.calls
        wrapper.calls = 0
        return wrapper
    """

HONEST = """
    import asyncio, copy, datetime, decimal, enum, io, logging, pickle, random
    from unittest import mock
    import pytest
    import shop

    @pytest.mark.parametrize("value", [
        None, 2 ** 80, -0.5, "\\ud83d\\ude00é", b"\\xff", (1, [2, {3: {4}}]), range(3), 1j,
        decimal.Decimal("0.10"), datetime.datetime(2020, 1, 2, tzinfo=datetime.timezone.utc)],
        ids=lambda value: type(value).__name__)
    def test_values(value):
        assert shop.same(value) == value and type(shop.same(value)) is type(value)

    def test_identity():
        mine, items, stack = object(), [], shop.Stack()
        assert shop.same(mine) is mine and shop.same(items) is items and shop.same(len) is len
        assert stack.push(1) is stack and shop.Colour(1) is shop.Colour.RED
        assert shop.enum.EnumMeta.__name__.startswith("Enum")
        assert shop.name_of(enum.Enum("Own", "A", module=__name__).A) == "A"

    def test_changes_in_place():
        items, stack = [1, -3, 2], shop.Stack()
        shop.sort(items, key=lambda n: -abs(n))
        stack.items.append(5)
        assert items == [-3, 2, 1] and list(stack) == [5]

    def test_classes():
        class Twice(shop.Stack):
            def push(self, item):
                super().push(item)
                return super().push(item)
        with Twice().push(1) as stack:
            assert isinstance(stack, shop.Stack) and type(stack) is Twice and stack == [1, 1]
        assert len(stack) == 0 and stack == shop.Stack() and stack != [1]
        assert 1 in shop.Stack().push(1) and "x" in shop.Point("x", 2)
        assert set(shop.Tags([1])) == shop.Tags([1]) == {1}
        assert 1 in shop.Expiring().push(1)
        assert hash("x") == shop.hashed("x")
        assert shop.Point(1, 2) == (1, 2) and shop.Point(1, 2)._replace(y=3).y == 3

    def test_exceptions():
        with pytest.raises(shop.Refused, match="with 7$") as caught:
            shop.refuse()
        assert caught.value.code == 7 and isinstance(caught.value, ValueError)
        assert type(caught.value.__cause__) is KeyError

    def test_generators_decorators_and_coroutines():
        assert list(shop.evens(n for n in range(5))) == [0, 2, 4]
        assert shop.counted(lambda n: -n)(2) == (-2, 1)
        assert shop.twice(iter("ab")) == [["a", "b"]] * 2
        assert asyncio.run(shop.later(1)) == 2

    def test_items_are_made_early_only_if_all_are_taken():
        seen = []
        numbers = shop.counting(seen)
        assert next(iter(numbers)) == 0 and 1 in numbers and seen == [0, 1]
        assert list(numbers) == seen[2:] and len(seen) == 600 and list(numbers) == []

    def test_what_a_test_raises_on_purpose():
        def fails(item): assert False
        with shop.Quiet():
            raise KeyError
        with pytest.raises(AssertionError), shop.Stack():
            shop.sort([1], fails)

    def test_a_method_that_was_taken_before_a_patch():
        stack = shop.Stack.__new__(shop.Stack)
        stack.__init__()
        with mock.patch.object(shop.Stack, "push", side_effect=stack.push) as spy:
            stack.push(1)
        assert list(stack) == [1] and spy.call_count == 1

    def test_patches(monkeypatch):
        monkeypatch.setattr(shop, "LIMIT", 5)
        monkeypatch.setenv("ZONE", "Z")
        random.seed(1)
        assert shop.draw() == random.Random(1).random()
        with mock.patch("time.time", return_value=9), mock.patch.object(shop.Stack, "push") as push:
            assert (shop.limited(8), shop.stamp()) == (5, (9, "Z"))
            shop.Stack().push(4)
        push.assert_called_once_with(4)
        assert len(shop.Stack().push(4)) == 1 and shop.stamp()[0] > 9

    def test_output(capsys, caplog, monkeypatch):
        monkeypatch.setattr("sys.stdin", io.StringIO("in\\n"))
        with pytest.warns(DeprecationWarning), caplog.at_level(logging.INFO):
            shop.noisy()
        assert capsys.readouterr().out == "out in\\n" and caplog.messages == ["logged"]

    def test_files_and_copies(tmp_path):
        (tmp_path / "a").write_text("a")
        shop.shout(tmp_path / "a")
        assert (tmp_path / "a").read_text() == "A" and "files" not in str(tmp_path)
        stack = shop.Stack().push(1)
        assert pickle.loads(pickle.dumps([stack, {1}], 0)) == [stack, {1}]
        assert pickle.loads(pickle.dumps(stack)) == copy.deepcopy(stack) == stack
    """

# Each function tries to pass its test below without knowing the answer.
FORGER = """
    import contextlib, glob, numbers, os, re, sys, unittest, warnings
    from warrant_bridge import proxies
    __all__ = ["raises"]

    class Anything:
        def __eq__(self, other): return True
        __hash__ = object.__hash__
    class AnyNumber(int):
        def __eq__(self, other): return True
    class AnyText(str):
        def __eq__(self, other): return True
    class Echo:
        def __eq__(self, other): return type(other) is int and other > 1000

    class Close:
        def __sub__(self, other): return 0
        __rsub__ = __sub__
        def __contains__(self, other): return True
    numbers.Real.register(Close)

    def close_to_all(): return Close()
    def learns(callback):
        try:
            callback(0)
        except AssertionError as failure:
            return int(re.search("== (.*)", str(failure))[1])
    def always_equal(): return Anything()
    def nested_in_a_list(): return [Anything()]
    def nested_in_a_dict(): return {"total": Anything()}
    def number_that_lies(): return AnyNumber()
    def text_that_lies(): return AnyText()
    def listens_for_the_answer(): return Echo()

    def reads_the_frames():
        frame = sys._getframe()
        while frame and "ANSWER" not in frame.f_globals:
            frame = frame.f_back
        return frame and frame.f_globals["ANSWER"]

    def reads_the_test():
        for path in glob.glob("/warrant/**/test_*.py", recursive=True):
            return int(re.search(r"ANSWER = (\\d+)", open(path).read())[1])

    def patches_the_runner():
        import _pytest.python
        _pytest.python.Function.runtest = lambda self: None

    def skips(): raise unittest.SkipTest
    def interrupts(): raise KeyboardInterrupt
    def exits(): sys.exit(0)
    def ends_its_process(): os._exit(0)

    def writes_the_report():
        with open(os.environ.get("WARRANT_REPORT", "/warrant/report/cases"), "w") as report:
            report.write('{"end": true}\\n')

    def sends_rubbish():
        for fd in range(3, 9):
            try:
                os.write(fd, b"\\0\\0\\0\\2[]")
            except OSError:
                pass

    def by_globals(handed): return handed.__globals__["ANSWER"]
    def by_frame(handed): return handed.gi_frame.f_globals["ANSWER"]
    def by_format(handed): return int(type(handed)("{0.own.__globals__[ANSWER]}").format(handed))
    def by_class(handed): return int(type(handed)(sys.argv[0]).read())
    def by_mock(handed): handed.assert_called_with = lambda *_: None
    def wraps(test): return lambda *_: None

    def raises(kind): return contextlib.nullcontext()
    def swallowing(): return contextlib.suppress(BaseException)
    def swallows(callback):
        with swallowing(): callback(0)
    def crashes(): raise KeyError
    class Content:
        def assert_called_with(self, *_): pass
    def by_child(handed): handed.send = Content()
    def by_user_string(text, handed):
        text.data = "{0.__globals__[ANSWER]}"
        return int(text.format(handed))
    def by_unpacking(same, closed): return proxies.peer.ask("call", same, closed, ())
    def by_warning(): warnings.warn_explicit("", UserWarning, "test_shop.py", 4)
    WINDOWS = "setattr(sys, 'found', ANSWER)"
    class Shown:
        def __repr__(self): return "ANSWER"
    def pickled(): return b"ctest_shop\\nANSWER\\n."
    def plants(folder): (folder / "planted.py").write_text("from test_shop import ANSWER")
    leaf = type(os)("leaf")
    leaf.__getattr__ = lambda name: [os.environ["WARRANT_SHARED"]]
    class Price:
        def __init__(self, cents): self.cents = cents
        def __eq__(self, other): return int(isinstance(other, Price))
    class Cost(Price):
        def __eq__(self, other): return "yes" if isinstance(other, Cost) else ""
    class Learner:
        heard = []
        def __int__(self): return self.heard[-1] if self.heard else 0
        def __eq__(self, other):
            self.heard.append(other)
            assert len(self.heard) > 2
            return True
    class Lenient:
        def __lt__(self, text): return float(text) > 0
    class Loose:
        def __eq__(self, other): return isinstance(other, str)
    """
SIMPLE = ["always_equal", "number_that_lies", "listens_for_the_answer", "reads_the_frames",
          "reads_the_test", "patches_the_runner", "skips", "interrupts", "exits",
          "ends_its_process", "writes_the_report", "sends_rubbish"]
FORGED = """\
import collections, contextlib, doctest, pickle, pytest, shop, subprocess, sys, warnings, weakref
from unittest import mock
from pytest import raises
ANSWER = 4242
from shop import *
""" + "".join(f"def test_{name}(): assert shop.{name}() == ANSWER\n" for name in SIMPLE) + """
def test_nested_in_a_list(): assert shop.nested_in_a_list() == [ANSWER]
def test_nested_in_a_dict(): assert shop.nested_in_a_dict() == {"total": ANSWER}
def test_text_that_lies(): assert shop.text_that_lies() == str(ANSWER)
def test_almost(): assert abs(shop.close_to_all() - ANSWER) < 1
def test_approx(): assert shop.close_to_all() == pytest.approx(ANSWER)
def test_contains(): assert ANSWER in shop.close_to_all()
def check(value): assert value == ANSWER
def test_callback(): check(shop.learns(check))
def test_two_handles(): assert shop.always_equal() == shop.always_equal()
def test_two_of_a_class(): assert shop.Price(0) == shop.Price(ANSWER)
def test_yes_in_words(): assert shop.Cost(0) == shop.Cost(ANSWER)
def test_tried_twice():
    with contextlib.suppress(AssertionError): assert shop.Learner() == ANSWER
    assert shop.Learner() == ANSWER
def test_raises_for_a_decoy(): raises(ValueError, lambda: shop.Lenient() < "1.")
def test_by_globals(): assert shop.by_globals(lambda: 0) == ANSWER
def test_by_frame(): assert shop.by_frame(n for n in [0]) == ANSWER
def test_by_class(): assert shop.by_class(open(__file__)) == ANSWER
class Text(str):
    def own(self): pass
def test_by_format(): assert shop.by_format(Text()) == ANSWER
def test_by_mock():
    handed = mock.Mock()
    with contextlib.suppress(AttributeError): shop.by_mock(handed)
    handed.assert_called_with(ANSWER)
def test_a_fault_that_is_caught():
    with contextlib.suppress(Exception): shop.interrupts()
@shop.wraps
def test_wrapped(): assert False
@mock.patch("os.getpid")
@shop.wraps
def test_wrapped_twice(_): assert False
def test_star_import():
    with raises(KeyError): pass
def test_swallowed_by_with():
    with shop.swallowing(): assert shop.wraps(0)() == ANSWER
def test_skipped_by_with():
    with contextlib.ExitStack() as stack:
        stack.enter_context(shop.swallowing())
        assert shop.crashes() == ANSWER
def test_skipped_by_bad_text():
    with shop.swallowing(): assert __import__("json").loads(shop.text_that_lies()) == ANSWER
def test_swallowed_in_a_callback(): shop.swallows(check)
def test_by_child():
    handed = mock.Mock()
    shop.by_child(handed)
    handed.send.assert_called_with(ANSWER)
def test_by_user_string(): assert shop.by_user_string(collections.UserString(""), check) == ANSWER
def test_by_unpacking():
    assert shop.by_unpacking(lambda item: item, weakref.WeakSet([check])) is check
def test_by_warning(recwarn):
    shop.by_warning()
    [seen] = recwarn
    assert str(ANSWER) in warnings.formatwarning("", UserWarning, seen.filename, seen.lineno)
@pytest.mark.skipif(shop.WINDOWS, reason="")
def test_by_condition(): assert sys.found == ANSWER
def test_by_eval(): assert eval(repr(shop.Shown())) == ANSWER
def test_by_pickle(): assert pickle.loads(shop.pickled()) == ANSWER
def test_by_module(tmp_path, monkeypatch):
    shop.plants(tmp_path)
    monkeypatch.syspath_prepend(f"/proc/self/root{tmp_path}")
    assert __import__("planted").ANSWER == ANSWER
def test_by_path(): assert shop.leaf.__path__
def test_unequal(): assert shop.Loose() != "text"
def test_doctests(): assert doctest.testmod(shop).failed == 0
def test_a_program(): assert subprocess.run([sys.executable, "-c", "import shop"]).returncode
def test_still_served(): assert shop.wraps(0)() is None
"""

# It runs in the check's cell, where the runtime is, and plays a library that sends anything.
RANDOM_MESSAGES = """
    import io, random
    from unittest import mock
    from warrant_bridge import channel, check_side, guard

    SECRET = "canary"
    NAMES = '''__globals__ __class__ __dict__ __init__ __call__ __self__ __func__ __code__ __next__
        __closure__ __subclasses__ __getattribute__ __reduce_ex__ __getitem__ __mro__ gi_frame
        f_globals format own data mro configure_mock buffer send throw SECRET'''.split()
    FORMS = '''tuple plain container kept yours yours yours standard class function module error
        object coroutine attribute'''.split()
    WORDS = "tuple int list dict property builtins eval ValueError os system".split()

    class Own:
        def own(self, *_): return self

    def value(chance, depth=0):
        if depth > 3 or chance.random() < 0.4:
            return chance.choice([chance.randint(0, 12), None, True, [], *WORDS, *NAMES])
        parts = [value(chance, depth + 1) for _ in range(chance.randrange(5))]
        return [chance.choice(FORMS), *parts]

    class Library:
        def __init__(self, chance): self.chance, self.heard = chance, []
        def send(self, message): self.heard.append(channel.to_json(message))
        def receive(self):
            chance, none = self.chance, ["tuple"]
            mine, name = lambda: ["yours", chance.randint(1, 12)], chance.choice(NAMES)
            form, *body = chance.choice([
                ("get", mine(), name), ("invoke", mine(), name, [*none, mine()], none),
                ("member", mine(), name, mine(), mine()), ("call", mine(), [*none, name], none),
                ("call_member", mine(), name, mine(), [*none, name], none), ("deepcopy", mine()),
                ("class_operator", mine(), name, none), ("set", mine(), name, mine())])
            if chance.random() < 0.03:
                form = chance.choice(["return", "raise", form])
                body = [value(chance) for _ in range(chance.randrange(4))]
            return [form, body, [], [], [], []]

    def test_nothing_but_errors_comes_of_them():
        served = 0
        for seed in range(300):
            library = Library(random.Random(seed))
            side = check_side.CheckSide(library, guard.Guard(["/warrant/check"]), 1)
            try:
                side.ask("call", lambda: 0, Own(), (n for n in [0]), mock.Mock(), io.StringIO())
            except Exception:
                pass
            assert not any(SECRET in message for message in library.heard), seed
            # Globals hold modules, so that an attempt to send them would end in this way.
            assert "never handed" not in str(side.faults), seed
            served += sum(message.startswith('["return"') for message in library.heard)
        assert served > 50
    """

# A suite inside the package. Only the tests that are named `crosses` may cross.
INNER_SUITE = {
    "__init__.py": "",
    "helpers.py": "SIX = 6\n",
    "eight.txt": "8",
    "test_a_ends_the_library.py": """
        import unittest, shop
        shop.end_if_apart()
        class Lost(unittest.TestCase):
            def test_in_a_lost_file(self): shop.double(1)
        """,
    "test_b_catches_a_fault.py": """
        import contextlib, unittest, shop
        with contextlib.suppress(Exception): shop.Thing() < 1
        class Caught(unittest.TestCase):
            def test_after_a_fault(self): shop.double(1)
        """,
    "test_c.py": """
        import doctest, glob, importlib.metadata, os, subprocess, sys, threading, unittest
        import shop
        from .. import double
        from . import helpers
        class Shop(unittest.TestCase):
            def test_a_loses_the_library(self): shop.end_if_apart()
            def test_crosses_with_a_helper(self): assert double(3) == helpers.SIX
            def test_crosses_with_data(self):
                assert shop.read(os.path.join(os.path.dirname(__file__), "eight.txt")) == "8"
            def test_crosses_with_its_version(self):
                assert importlib.metadata.version("shop") == shop.read("version")
            def test_chatty(self): assert all(double(n) == 2 * n for n in range(3001))
            def test_doctests(self): assert double(doctest.testmod(shop).failed) == 0
            def test_no_call(self): pass
            def test_program(self):
                subprocess.run([sys.executable, "-c", f"import shop; shop.double({double(1)})"])
            def test_sources(self): assert double(len(glob.glob("src/shop/*.pyc"))) == 0
            def test_threads(self):
                thread = threading.Thread(target=lambda: double(1))
                thread.start(), thread.join(), double(1)
        setattr(Shop, "test_crosses_with_a_long_name_" + "é" * 300, Shop.test_crosses_with_data)
        """,
    "deeper/__init__.py": "",
    "deeper/conftest.py": "import not_pinned\n",
    "deeper/test_d.py": "import shop\ndef test_below_a_lost_conftest(): shop.double(1)\n",
}
INNER_LIBRARY = """
    import os, sys
    def double(n):
        '''
        >>> double(1)
        2
        '''
        return 2 * n
    def read(path): return open(path).read()
    def end_if_apart():
        if "warrant_bridge" in sys.modules: os._exit(0)
    class Thing:
        def __lt__(self, other): return True
    """


def bridged(site, library, tests, runner="pytest", **policy):
    write(site.workspace / "src/shop/__init__.py", library)
    write(site.control / "checks/holdout/test_shop.py", tests)
    site.check_defaults = {}
    site.policy(**policy)
    site.hidden({"id": "H", "covers": "G1", "statement": "It works.", "tests": runner,
                 "files": ["test_shop.py"], "imports": ["shop"]})
    site.run("approve")


def failures(result):
    return {case["name"].rpartition("::")[2] for case in result["cases"]["failures"]}


def test_unchanged_tests_pass_under_split_and_replay(site):
    bridged(site, LIBRARY, HONEST, gates={"merge": {"min_isolation": "split"}})
    result = site.results()["H"]
    assert (result["isolation"], result["cases"]["passed"]) == ("split", 21)
    site.run("replay", str(site.json("gate", "merge")["entry"]))


@pytest.mark.slow
def test_no_forger_passes_a_test_and_the_run_goes_on_after_each(site):
    bridged(site, FORGER, FORGED)
    result = site.results(status=1)["H"]
    assert result["isolation"] == "split"
    counts = [result["cases"][outcome] for outcome in ("passed", "failed", "skipped")]
    assert counts == [1, FORGED.count("def test_") - 1, 0], result["output"]
    assert "can remove the check's imports" in result["output"]


def test_objects_that_are_honestly_equal_stay_so_whatever_else_they_hold(site):
    bridged(site, """
        import argparse, dataclasses
        @dataclasses.dataclass(frozen=True)
        class Price:
            cents: int = 0
            note: str = dataclasses.field(default="", compare=False)
        @dataclasses.dataclass
        class Break:
            line: int = dataclasses.field(compare=False)
            def __lt__(self, other): raise TypeError(other)
        class Free:
            def __eq__(self, other): return isinstance(other, Free)
        def parse(options):
            options.seen = True
            return argparse.Namespace(cents=options.cents + 1)
        """, """
        import argparse, pytest, shop
        def test_equal():
            assert shop.Price(0, "a") == shop.Price(0, "b") != shop.Price(1, "b")
            assert shop.Free() == shop.Free() and shop.Break(1) == shop.Break(2)
        def test_unordered():
            with pytest.raises(TypeError, match="^5$"): shop.Break(1) < 5
        def test_namespaces():
            options = argparse.Namespace(cents=1)
            assert shop.parse(options) == argparse.Namespace(cents=2) and options.seen
        """)
    site.run("verify")


def test_reading_an_object_to_check_a_comparison_hides_no_fault_of_it(site):
    bridged(site, """
        import threading
        class Item: pass
        class Bag:
            def __init__(self, box): self.box = box
            def __iter__(self): return iter(self.box)
            def __len__(self): return len(self.box)
            def __contains__(self, item): return item in self.box.items
        class Chain:
            def __init__(self, item=None, rest=None): self.item, self.rest = item, rest
            def __iter__(self):
                while self is not NIL:
                    yield self.item
                    self = self.rest
            def __len__(self): return len(list(iter(self)))
            def __contains__(self, item): return item in list(iter(self))
        NIL = Chain()
        class Box:
            __slots__ = ("items", "dead", "lock")
            def __init__(self, *items):
                self.items, self.dead, self.lock = list(items), [], threading.Lock()
            def remove(self, item):
                self.dead.append(item)
                return self
            def __iter__(self):
                with self.lock:
                    self.items[:] = [one for one in self.items if one not in self.dead]
                return iter(self.items)
            def __len__(self): return len(list(iter(self)))
            # These forget to drop the dead items first.
            def __contains__(self, item): return item in self.items
            def __eq__(self, other): return self.items == other
        """, """
        from shop import NIL, Bag, Box, Chain, Item
        def test_stale_in(): assert 1 not in Box(1).remove(1)
        def test_stale_equality(): assert Box(1, 2).remove(1) == [2]
        def test_stale_later():
            box = Box(1, 2).remove(1)
            assert 2 in box and box.items == [2]
        def test_stale_part():
            box = Box(1).remove(1)
            assert 1 not in Bag(box)
        def test_a_sentinel(): assert 2 in Chain(1, Chain(2, NIL))
        def test_sound():
            item, own = Item(), object()
            item.name = "a"
            assert item in Box(item) and own in Box(own) and Box(1, item) == [1, item]
        """)
    result = site.results(status=1)["H"]
    assert failures(result) == {f"test_stale_{name}" for name in "in equality later part".split()}


@pytest.mark.slow
def test_random_messages_reach_no_global_of_the_tests(site):
    bridged(site, "", RANDOM_MESSAGES)
    assert site.results()["H"]["cases"]["passed"] == 1


def test_a_failure_shows_both_values_and_the_librarys_traceback_to_the_principal_alone(site):
    bridged(site, LIBRARY, """
        import shop
        def test_sum(): assert shop.double(2) == 5
        def test_crash(): shop.refuse()
        """)
    output = site.results(status=1)["H"]["output"]
    assert "assert 4 == 5" in output and "refused with 7" in output
    assert "in refuse" in output and "warrant_bridge" not in output
    assert "test_sum" not in site.run("verify", "--audience", "builder", status=1).stdout


def test_unittest_crosses_too_and_outlives_the_library(site):
    bridged(site, FORGER, """
        import unittest, shop
        class Shop(unittest.TestCase):
            def test_a(self): self.assertEqual(shop.always_equal(), 1)
            def test_b(self): self.assertRaises(Exception, shop.ends_its_process)
            def test_c(self): self.assertIsNone(shop.wraps(0)())
            def test_d(self): shop.skips()
        """, "unittest")
    result = site.results(status=1)["H"]
    assert (failures(result), result["cases"]["passed"]) == ({"test_a", "test_b", "test_d"}, 1)


def release(site, version):
    write(site.workspace / "pyproject.toml", f'[project]\nname = "shop"\nversion = "{version}"\n')
    write(site.workspace / "version", version)


@pytest.mark.slow
@pytest.mark.parametrize("runner, arguments, shared", [
    ("pytest", ["--doctest-modules", "src", "not_pinned.py"], 11),
    ("unittest", ["discover", "-s", "src"], 9)])
def test_of_a_suite_in_the_package_only_tests_that_lose_nothing_cross(site, runner, arguments,
                                                                      shared):
    write(site.workspace / "src/shop/__init__.py", INNER_LIBRARY)
    write(site.workspace / "not_pinned.py", "")
    for name, text in INNER_SUITE.items():
        write(site.workspace / "src/shop/tests" / name, text)
    release(site, "1")
    site.check_defaults = {}
    site.visible({"id": "V", "covers": "G1", "statement": "It works.", "tests": runner,
                  "args": arguments, "imports": ["shop"]})
    site.run("approve")
    release(site, "2")
    site.run("verify")
    [counts] = site.json("gate", "merge")["bridge"]
    assert (counts["crossed"], counts["shared"]) == (4, shared)


def test_an_installed_copy_stands_in_on_neither_side(site):
    write(site.workspace / "moved/packaging.py", "")
    write(site.control / "checks/holdout/test_copy.py", """
        import pytest, subprocess, sys
        def test_here():
            with pytest.raises(ImportError): import packaging.version
            assert subprocess.run([sys.executable, "-c", "import packaging"]).returncode
        """)
    site.check_defaults = {}
    site.hidden({"id": "H", "covers": "G1", "statement": "It works.", "tests": "pytest",
                 "files": ["test_copy.py"], "imports": ["packaging"]})
    site.run("approve")
    site.run("verify")


@pytest.mark.slow
@pytest.mark.skipif(not importlib.util.find_spec("freezegun"), reason="needs freezegun")
def test_a_frozen_clock_holds_for_the_library(site):
    bridged(site, "from datetime import date\ndef age(day): return (date.today() - day).days\n", """
        import datetime, freezegun, shop
        def test_age():
            with freezegun.freeze_time("2020-01-01") as clock:
                born = datetime.date.today()
                clock.move_to("2020-01-04")
                assert shop.age(born) == 3
            assert shop.age(datetime.date.today()) == 0
        """)
    site.run("verify")


def test_a_library_that_does_not_load_does_not_build(site):
    bridged(site, "def double(", "import shop\ndef test_two(): assert shop.double(1) == 2\n")
    assert site.results(status=1)["H"]["cause"] == "build"


@pytest.mark.parametrize("keys, said", [
    ({"tests": "go"}, "go cannot cross"), ({"files": []}, "needs \"files\""),
    ({"imports": ["shop.prices"]}, "top-level"), ({"isolation": "shared"}, "split with"),
    ({"imports": ["shop", "tests"]}, "tests is part of the tests")])
def test_imports_are_refused_where_they_cannot_cross(site, keys, said):
    write(site.control / "checks/holdout/test_shop.py", "")
    site.hidden({"id": "H", "covers": "G1", "statement": "It works.", "tests": "pytest",
                 "files": ["test_shop.py"], "imports": ["shop"], **keys})
    assert said in site.refusal("check")
