/* Which helpers a principal's tests get from the reference, and which from the base. */
#include "tests/unit/pinned_support.h"

#include "examiner/pinned/test_helpers.h"

#define PY_CHECK "@cache\ndef check(a, b):\n    assert lib._old(a) == b\n"
#define PY "from lib import one\n" PY_CHECK
#define JS_CHECK "function check(a, b) {\n  assert.equal(a, b);\n}\n"
#define JS JS_CHECK "module.exports = {\n  check\n};\n"
#define GO_CHECK "func check(t *T) {\n\tt.Fail()\n}\n"
#define JAVA_CHECK "  static void check(int a) {\n    assertTrue(a > 0);\n  }\n"
#define JAVA "class Util {\n" JAVA_CHECK

static const struct {
    const char *path;
    const char *before;
    const char *after;
    bool stays;
} EDITS[] = {
    {"h.py", PY, "# Why.\n" PY "\ndef two():\n    return 2\nTHREE = 3\n", true},
    {"h.py", PY, "from lib import one, two\nimport os.path\n" PY_CHECK, true},
    {"h.py", PY, "from lib import one\n@cache\ndef two(\n    a,\n):\n    pass\n" PY_CHECK, true},
    {"h.py", PY, PY "from lib import (\n    two,\n)\n", true},
    {"h.py", "class A:\n    x = 1\n", "class A:\n    x = 1\n    def two(self):\n        pass",
     true},
    {"h.py", PY, "from lib import one\n@cache\ndef check(a, b):\n    assert lib._new(a) == b",
     true},
    {"h.js", JS,
     "const { two } = require('../lib');\n" JS_CHECK
     "/**\n * Why.\n */\nconst make = () => {\n  return two;\n};\n"
     "module.exports = {\n  check,\n  make\n};\nexports.three = 3;\n",
     true},
    {"h.ts", JS_CHECK, "import { two } from './a';\nexport async function f() {\n}\n" JS_CHECK,
     true},
    {"h.go", GO_CHECK, "func (a A) two() int {\n\treturn 2\n}\n" GO_CHECK, true},
    {"Util.java", JAVA "}", "import a.B;\n" JAVA "  public static B two() {\n  }\n}", true},
    {"h.h", "int one(void);\n", "#include <a.h>\nint one(void);\n#define TWO 2\nint *two(void);",
     true},
    {"h.sh", "is() { test \"$1\"; }\n", "is() { test \"$1\"; }\ntwo() { echo 2; }\n", true},

    {"h.py", PY, "from lib import one\n@cache\ndef check(a, b):\n    pass\n", false},
    {"h.py", PY, "from lib import one\n@cache\ndef check(a, b):\n    assert lib._old(a) == a",
     false},
    {"h.py", PY, "from lib import one\n@cache\ndef check(a, b):\n    assert lib._fake(a) == b",
     false},
    {"h.py", "def f():\n    assert a\n", "def f():\n    return\n    assert a\n", false},
    {"h.py", "def f():\n    assert a\n", "def f():\n    skip(1)\n    assert a\n", false},
    {"h.py", "def f():\n    assert a\n", "def f():\n    assert not a\n", false},
    {"h.py", "def f():\n    assert a\n", "def f():\n    # assert a\n", false},
    {"h.py", "if a:\n    b()\nc()\n", "if a:\n    b()\n    c()\n", false},
    {"h.py", PY, PY "def check(a, b):\n    pass\n", false},
    {"h.py", PY, PY "check = print\n", false},
    {"h.py", PY, PY "from fake import two as check\n", false},
    {"h.py", PY, PY "from fake import *\n", false},
    {"h.py", PY, PY "if True:\n    check = print\n", false},
    {"h.py", "class A:\n    x = 1\n", "class A:\n    x = 1\n    def __eq__(a, b):\n        1",
     false},
    {"h.js", JS, JS "module.exports.check = () => {};\n", false},
    {"h.js", JS, JS "beforeEach(() => {\n  skip();\n});\n", false},
    {"h.js", JS_CHECK, "function check(a, b) {\n/*\n  assert.equal(a, b);\n*/\n}\n", false},
    {"h.go", GO_CHECK, GO_CHECK "func init() {\n}\n", false},
    {"expected.txt", "1\n", "1\n# 2\n", false}};

static Strings put_back(const char *reference, const char *base) {
    Strings paths;
    ASSERT_OK(
        helpers_to_put_back(pool, patterns_of(""), tree_of(reference), tree_of(base), &paths, why));
    strings_sort(&paths);
    return paths;
}

TEST_EACH(a_helper_stays_only_if_it_was_extended_or_follows_a_renaming, EDITS) {
    const char *path = EDITS[row].path;
    const Strings paths =
        put_back(pool_printf(pool, "lib.py=def _old(a)|tests/%s=%s", path, EDITS[row].before),
                 pool_printf(pool, "lib.py=def _new(a)|tests/%s=%s", path, EDITS[row].after));
    ck_assert_uint_eq(paths.count, !EDITS[row].stays);
}

static const struct {
    const char *reference;
    const char *base;
    const char *paths;
} TREES[] = {
    {"tests/h.py", "tests/h.py|tests/new.py|tests/h.js|tests/new.json", ""},
    {"tests/h.py", "tests/h.py|tests/h/__init__.py", "tests/h/__init__.py"},
    {"tests/h/index.js", "tests/h.js", "tests/h.js tests/h/index.js"},
    {"a_test.go=" GO_CHECK, "b_test.go=" GO_CHECK "|c_test.go|d/b_test.go=" GO_CHECK,
     "a_test.go b_test.go"},
    {"test/ATest.java=1|test/Util.java", "test/ATest.java=2|test/BTest.java|test/Util.java", ""},
    {"test/ATest.java=1|test/Util.java=1", "test/ATest.java=2|test/BTest.java|test/Util.java=2",
     "test/ATest.java test/BTest.java test/Util.java"}};

TEST_EACH(new_files_stay_unless_they_displace_a_helper_or_break_its_build, TREES) {
    const Strings paths = put_back(TREES[row].reference, TREES[row].base);
    ASSERT_LIST(paths, TREES[row].paths);
}
