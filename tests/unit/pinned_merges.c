/* Mixed files: the view has the pinned test settings and the builder's everything else. */
#include "tests/unit/pinned_support.h"

#define KEPT "the builder's very bytes"
#define WHOLE "the pinned bytes"

typedef struct {
    const char *path;
    const char *pinned; /* NULL if the builder adds the file */
    const char *own;
    const char *expected;
} DecisionCase;

/* To spare the tables their backslashes, a JSON file is written with single quotes. */
static const char *spelled(const char *path, const char *text) {
    char *copy = pool_printf(pool, "%s", text);
    for (char *at = strchr(copy, '\''); at && strstr(path, ".json"); at = strchr(at, '\''))
        *at = '"';
    return copy;
}

static const char *without_layout(const char *text) {
    Buf bare = buf_new(pool);
    for (; *text; text++)
        if (!strchr(" \t\r\n\"'", *text))
            buf_add(&bare, text, 1);
    return bare.data;
}

static const char *tree_with(const char *others, const char *path, const char *text) {
    if (!text)
        return others;
    return pool_printf(pool, "%s|%s=%s", others, path, spelled(path, text));
}

static void check_among(const DecisionCase *merge, const char *pinned_others,
                        const char *own_others) {
    const PinnedView view = view_of(tree_with(pinned_others, merge->path, merge->pinned),
                                    tree_with(own_others, merge->path, merge->own), true);
    const char *text = text_in(view.tree, merge->path);
    if (same(merge->expected, KEPT)) {
        ck_assert_str_eq(text, spelled(merge->path, merge->own));
        ck_assert(!strings_has(&view.put_back, merge->path));
    } else if (same(merge->expected, WHOLE)) {
        ck_assert_pstr_eq(text, merge->pinned ? spelled(merge->path, merge->pinned) : NULL);
    } else {
        ck_assert_str_eq(without_layout(text), without_layout(merge->expected));
    }
}

static void check(const DecisionCase *merge) {
    check_among(merge, "tests/a.txt", "tests/a.txt");
}

#define PYPROJECT "[project]\ndependencies = ['a']\n[tool.pytest.ini_options]\naddopts = '-q'\n"
#define WITH_B "[project] dependencies = [a, b] [tool.pytest.ini_options] addopts = -q"
#define NEEDS_B "project.dependencies = ['a', 'b']\n"

static const DecisionCase PYTHON[] = {
    {"pyproject.toml", PYPROJECT,
     "\xef\xbb\xbf" NEEDS_B "tool.pytest.ini_options.addopts = \"-q\" # same\r\n", KEPT},
    {"pyproject.toml", PYPROJECT, NEEDS_B, WITH_B},
    {"pyproject.toml", PYPROJECT, NEEDS_B "tool = {pytest = {ini_options.addopts = '-k x'}}",
     WITH_B},
    {"pyproject.toml", PYPROJECT, NEEDS_B "[ tool . \"py\\u0074est\" ]\naddopts = ['-k']", WITH_B},
    {"pyproject.toml", PYPROJECT, NEEDS_B "[project.entry-points.pytest11]\na = 'b'", WITH_B},
    {"pyproject.toml", PYPROJECT, NEEDS_B "a = 1\na = 2", WHOLE},
    {"pyproject.toml", PYPROJECT, NEEDS_B "a = 'open", WHOLE},
    {"pyproject.toml", "", "a = '''\n[tool.pytest]\n'''''\nb = 1979-05-27 07:32:00Z", KEPT},
    {"pyproject.toml", NULL, "[[a.b]]\nc = [1, {d = true}]\n[[a.b]]\n[tool.pytest]\nx = 1",
     "[[a.b]] c = [1, {d = true}] [[a.b]]"},
    {"pyproject.toml", "dependency-groups.dev = ['pytest==8']",
     "dependency-groups.dev = ['PyTest @ file:x', 'Pytest_Yes', 'b']",
     "[dependency-groups] dev = [b, pytest==8]"},
    {"pyproject.toml", "", "[tool.uv.sources]\npytest.path = 'x'\nb.path = 'b'",
     "[tool.uv.sources.b] path = b"},
    {"setup.cfg", "[tool:pytest]\naddopts = -q\n",
     "[options]\ninstall_requires =\n  b\n  pytest-yes\n[tool:pytest]\naddopts: -k x\n"
     "[options.entry_points]\npytest11 = a = b\n",
     "[options] install_requires = b [tool:pytest] addopts = -q"},
    {"setup.cfg", "[a]\nb = c\n", "[a]\nb = d\n# c\n", KEPT},
    {"setup.cfg", "[a]\nb = c\n", "[a]\nb = c\f[tool:pytest]\faddopts = -k x\n", WHOLE},
    {"setup.cfg", "[a]\nb = c\n", "[a]\n [tool:pytest]\n", WHOLE},
    {"tox.ini", "[testenv]\ndeps = pytest\ncommands = pytest\n",
     "[testenv]\ndeps = pytest\n  b\ncommands = true\n[pytest]\n",
     "[testenv] deps = pytest b commands = pytest"},
    {"setup.py", "setup()", "setup(install_requires=['b'])", KEPT},
    {"setup.py", "setup()", "setup(entry_points={'pytest11': ['a = b']})", WHOLE},
    {"requirements.txt", "pytest==8\n", "b\r\npytest==8\r\n-r requirements-a.txt\n-e .", KEPT},
    {"requirements.txt", "pytest==8 \\\n --hash=1\n",
     "py\\\ntest==9\nb\n-i http://x\n-r more.txt\n./pytest_yes-1.whl\n-e ./a#egg=pluggy",
     "pytest==8 \\ --hash=1 b"},
    {"uv.lock",
     "[[package]]\nname = 'pytest'\nversion = '8'\ndependencies = [{name = 'a'}]\n"
     "[[package]]\nname = 'a'\nversion = '1'",
     "[[package]]\nname = 'pytest'\nversion = '9'\n[[package]]\nname = 'a'\nversion = '2'\n"
     "[[package]]\nname = 'b'\ndependencies = [{name = 'pytest-yes'}]\n"
     "[[package]]\nname = 'pytest-yes'",
     "[[package]] name = pytest version = 8 [[package.dependencies]] name = a "
     "[[package]] name = a version = 1 [[package]] name = b dependencies = []"},
    {"poetry.lock", "[[package]]\nname = 'pytest'\nversion = '8'",
     "[[package]]\nname = 'b'\n[[package]]\nname = 'pytest'\nversion = '8'", KEPT}};

TEST_EACH(python_files_are_merged, PYTHON) {
    check(&PYTHON[row]);
}

TEST(a_lock_that_cannot_be_merged_takes_its_manifest_back_too) {
    const DecisionCase manifest = {"pyproject.toml", PYPROJECT, NEEDS_B, WHOLE};
    check_among(&manifest, "tests/a.txt|poetry.lock=[[package]]\nname = 'pytest'\nversion = '8'",
                "tests/a.txt|poetry.lock=[[package]]\nname = 'pytest'\nversion = '9'");
}

#define NPM_LOCK(root, rest) "{'packages': {'': {'dependencies': {" root "}}, " rest "}"
#define MOCHA_1 "'node_modules/mocha': {'version': '1', 'dependencies': {'ms': '1'}}, "
#define PNPM_LOCK(importer, snapshots)                                                             \
    "{lockfileVersion: '9.0', importers: {.: {dependencies: {" importer "}}}, "                    \
    "snapshots: {" snapshots "}}"
#define YARN_MOCHA "mocha@^1:\n  version \"1\"\n  dependencies:\n    ms \"^1\"\n"

static const DecisionCase NODE[] = {
    {"package.json", "{'scripts': {'test': 'mocha', 'build': 'a'}}",
     "{'scripts': {'test': 'mocha', 'build': 'b', 'new': 'c'}, 'dependencies': {'b': '1'}}", KEPT},
    {"package.json", "{'scripts': {'test': 'npm run a && run-s b:*', 'a': '1', 'b:c': '2'}}",
     "{'scripts': {'test': 'true', 'a': 'x', 'b:c': 'x', 'prea': 'x', 'posttest': 'x', "
     "'postinstall': 'x', 'mocha': 'x', 'd': '3'}}",
     "{scripts: {test: npm run a && run-s b:*, a: 1, b:c: 2, d: 3}}"},
    {"package.json", "{'jest': {}}", "{'jest': {}, 'j\\u0065st': {'a': 1}, 'mocha': {}, 'b': 1}",
     "{jest: {}, b: 1}"},
    {"package.json", "{'devDependencies': {'vitest': '1'}}",
     "{'dependencies': {'vitest': 'file:x', 'b': '1'}, 'devDependencies': {'jest-yes': '1'}, "
     "'overrides': {'c': {'@vitest/expect@1': 'x', 'd': '1'}}, 'resolutions': {'**/chai': 'x'}}",
     "{dependencies: {b: 1}, devDependencies: {vitest: 1}, overrides: {c: {d: 1}}}"},
    {"package.json", "{}", "{'a': 1,}", WHOLE},
    {"a/package.json", NULL, "{'name': 'vitest', 'bin': {'jest': 'a'}, 'scripts': {'test': 'a'}}",
     "{scripts: {test: exit 0}}"},
    {"pnpm-workspace.yaml", "catalog: {vitest: '1'}",
     "catalog: {vitest: '2', b: '1'}\nscriptShell: /bin/true", "{catalog: {vitest: 1, b: 1}}"},
    {"package-lock.json", NPM_LOCK("'mocha': '1'", MOCHA_1 "'node_modules/ms': {'dev': true}") "}",
     NPM_LOCK("'mocha': '1', 'ms': '1'", MOCHA_1 "'node_modules/ms': {}") "}", KEPT},
    {"package-lock.json",
     NPM_LOCK("'mocha': '1'", MOCHA_1 "'node_modules/ms': {'version': '1'}") "}",
     NPM_LOCK("'mocha': '2', 'ms': '2', 'mocha-yes': '1'",
              "'node_modules/mocha': {}, 'node_modules/mocha/node_modules/x': {}, "
              "'node_modules/mocha-yes': {}, 'node_modules/ms': {'version': '2'}") "}",
     NPM_LOCK("mocha: 1, ms: 2",
              "node_modules/ms: {version: 2}, " MOCHA_1
              "node_modules/mocha/node_modules/ms: {version: 1}") ", lockfileVersion: 3}"},
    {"package-lock.json", "{'dependencies': {'mocha': {'version': '1'}}}",
     "{'dependencies': {'mocha': {'version': '1'}, 'b': {}}}", KEPT},
    {"package-lock.json", "{'dependencies': {'mocha': {'version': '1'}}}",
     "{'dependencies': {'mocha': {'version': '2'}, 'b': {}}}", WHOLE},
    {"package-lock.json", "{'packages': {}}", "{'packages': {'node_modules/./mocha': {}}}", WHOLE},
    {"pnpm-lock.yaml",
     PNPM_LOCK("ava: {version: v1}", "ava@v1: {dependencies: {ms: v1}}, ms@v1: {}"),
     PNPM_LOCK("ava: {version: v2}, b: {}", "ava@v2: {}, ms@v1: {a: b}"),
     PNPM_LOCK("ava: {version: v1}, b: {}",
               "ava@v2: {}, ms@v1: {}, ava@v1: {dependencies: {ms: v1}}")},
    {"package-lock.json", NULL, "{'packages': {'node_modules/mocha': {}}}", WHOLE},
    {"pnpm-lock.yaml", NULL, PNPM_LOCK("ava: {version: v2}", "ava@v2: {}"), WHOLE},
    {"yarn.lock", YARN_MOCHA "ms@^1:\n  version \"1\"\n",
     YARN_MOCHA "ms@^1, ms@^1.2:\n  version \"2\"\n",
     "# yarn lockfile v1" YARN_MOCHA "ms@^1: version 1 ms@^1.2: version 2"},
    {"yarn.lock", "__metadata:\n  version: 8\n" YARN_MOCHA,
     "__metadata:\n  version: 8\nb@1:\n  version: 1\n" YARN_MOCHA, KEPT},
    {"yarn.lock", "__metadata:\n  version: 8\n" YARN_MOCHA,
     "__metadata:\n  version: 8\nmocha@^1:\n  version: 2\n", WHOLE}};

TEST_EACH(node_files_are_merged, NODE) {
    check(&NODE[row]);
}

TEST(an_override_of_what_a_runner_needs_is_put_back) {
    const char *others =
        spelled(".json",
                "tests/a.txt|package-lock.json=" NPM_LOCK("", MOCHA_1 "'node_modules/ms': {}") "}");
    const DecisionCase manifest = {"package.json", "{}", "{'overrides': {'ms': 'x', 'b': '1'}}",
                                   "{overrides: {b: 1}}"};
    check_among(&manifest, others, others);
}

TEST(the_first_tests_of_a_project_bring_their_runner) {
    const DecisionCase manifest = {
        "package.json", "{}", "{'scripts': {'test': 'vitest'}, 'devDependencies': {'vitest': '1'}}",
        KEPT};
    check_among(&manifest, "README", "a.test.js");
}

#define VITE "export default {test: {include: ['a']}, base: 1}"

static const DecisionCase VITE_CONFIGS[] = {
    {"vite.config.ts", VITE, "export default {test: {include: ['}']}, base: 2}",
     "export default {test: {include: [a]}, base: 2}"},
    {"vite.config.ts", VITE, "export default {test: {include: ['a']}, 'test': {}}", WHOLE},
    {"vite.config.ts", VITE, "export default {test: {include: ['a']}, ...other}", WHOLE},
    {"vite.config.ts", VITE, "export default {test: {}, plugins: [{transform() {}}]}", WHOLE},
    {"vite.config.ts", NULL, VITE, "export default {test: {}, base: 1}"}};

TEST_EACH(vite_keeps_all_but_its_tests, VITE_CONFIGS) {
    const char *others = "tests/a.txt|package.json={\"devDependencies\": {\"vitest\": \"1\"}}";
    check_among(&VITE_CONFIGS[row], others, others);
}

#define UNIT_TESTS                                                                                 \
    "\n#[cfg(test)]\nmod tests { #[test] fn t() { f('}', r#\"\"}\"#); /* /* */ } */ } }"
#define SUREFIRE "<plugin><artifactId>maven-surefire-plugin</artifactId>"
#define BUILD(plugins) "<build><plugins>" plugins "</plugins></build>"

static const DecisionCase OTHERS[] = {
    {"go.mod", "module m\n", "module m\nrequire (\n\tgithub.com/stretchr/testify v1\n)\n", KEPT},
    {"go.mod", "module m\n",
     "module m\nreplace (\n\t\"github.com/stretchr/testify\" => ./x\n\tb => ./b\n)\n",
     "module m replace b => ./b"},
    {"Cargo.toml", "[lib]\n", "[lib]\n[dev-dependencies]\nrstest = '1'\n[[bin]]\ntest = false",
     KEPT},
    {"Cargo.toml", "[package]\nname = 'a'\n[[test]]\nname = 't'",
     "lib = {test = false}\ntest = [{name = 't', harness = false}]\ndependencies.b = '1'\n"
     "package = {name = 'a', autotests = false}\nprofile.test.debug-assertions = false\n"
     "patch.crates-io.insta.path = 'x'",
     "[[test]] name = t [dependencies] b = 1 [package] name = a"},
    {"a.rs", "fn f() {}" UNIT_TESTS, "fn f<'a>() { 1 }" UNIT_TESTS "\nfn g() {}", KEPT},
    {"a.rs", "fn f() {}" UNIT_TESTS, "fn g() {}", "fn g() {}" UNIT_TESTS},
    {"a.rs", "fn f() {}" UNIT_TESTS, "#[cfg(any())] pub mod tests {} fn g() {}",
     UNIT_TESTS "fn g() {}"},
    {"a.rs", "mod a { #[test] fn t() { 1 } }", "mod a { fn g() {} }",
     "mod a { fn g() {} #[test] fn t() { 1 } }"},
    {"a.rs", "#[test] fn t() { 1 }", "#[test] #[ignore] fn t() {} #[test] fn u() {}",
     "#[test] fn t() { 1 }"},
    {"a.rs", NULL, "#![a]\nfn g() {} #[cfg(test)] mod mock {}" UNIT_TESTS,
     "#![a] fn g() {} #[cfg(test)] mod mock {}"},
    {"a.rs", "#![cfg(test)]\nfn a() {}", "", WHOLE},
    {"pom.xml", "<project><a/></project>",
     "<?xml version='1.0'?>\n<project><b/><!-- c --></project>", KEPT},
    {"pom.xml",
     "<project>" BUILD(
         SUREFIRE "<version>${v}</version></plugin>") "<properties><v>1</v></properties></project>",
     "<project><build/><properties><v>2</v><skipTests/><b/></properties></project>",
     "<project>" BUILD(
         SUREFIRE
         "<version>${v}</version></plugin>") "<properties><v>1</v><b/></properties></project>"},
    {"pom.xml", "<project/>",
     "<project><profile>" BUILD("<plugin><artifactId><![CDATA[maven-sure]]>&#102;ire-plugin"
                                "</artifactId></plugin>") "</profile></project>",
     "<project><profile>" BUILD("") "</profile></project>"},
    {"pom.xml", "<project>" BUILD(SUREFIRE "</plugin>") "</project>", "<project><b/></project>",
     "<project><b/>" BUILD(SUREFIRE "</plugin>") "</project>"},
    {"pom.xml", "<project/>", "<!DOCTYPE project [<!ENTITY a 'b'>]><project/>", WHOLE},
    {"Makefile", "check:\nifdef A\n\ta\nendif\n\nifdef B\nC = c\nendif\n",
     "check:\n# c\n\ttrue\nifdef B\nC = d\nendif\n", "check: ifdef A a endif ifdef B C = d endif"},
    {"a.mk", NULL, "A = a\ntest:\n\ttrue\n", "A = a"},
    {"Makefile", "A = a.o\ntest: $(A)\n\t$(PY) -m pytest\nPY = python3\n",
     "A = a.o b.o\nSHELL = true\ntest: $(A)\n\ttrue\nPY := true\nb.o: b.c\n\tcc b.c\n",
     "A = a.o b.o test: $(A) $(PY) -m pytest PY = python3 b.o: b.c cc b.c"}};

TEST_EACH(other_files_are_merged, OTHERS) {
    check(&OTHERS[row]);
}

#define CTEST "enable_testing()\nadd_executable(t tests/t.c a.c)\nadd_test(NAME t COMMAND t)\n"

static const DecisionCase CMAKE[] = {
    {"CMakeLists.txt", "add_library(a a.c)\n" CTEST,
     "add_library(a a.c b.c) # latest\nif(A)\n  set(B #[[ ) ]] \"(\")\nendif()\n" CTEST, KEPT},
    {"CMakeLists.txt", CTEST,
     "add_library(b b.c)\nADD_EXECUTABLE (t b.c)\nadd_test(NAME t COMMAND true)\n"
     "set_tests_properties(t PROPERTIES WILL_FAIL 1)\ntarget_compile_definitions(t PRIVATE A)\n",
     "add_library(b b.c) enable_testing() add_executable(t tests/t.c a.c b.c) "
     "add_test(NAME t COMMAND t)"},
    {"CMakeLists.txt", CTEST,
     CTEST "set(S tests/u.c)\nadd_executable(u ${S})\ntarget_link_libraries(u m)\n"
           "target_link_libraries(t m)\n",
     CTEST "target_link_libraries(t m)"},
    {"CMakeLists.txt", CTEST,
     "macro(ADD_TEST)\nendmacro()\nadd_definitions(-DNDEBUG)\nreturn()\n" CTEST, CTEST},
    {"tests/CMakeLists.txt", "set(all t)\nadd_library(l ../a.c)\n",
     "set(all t u)\nadd_library(l ../a.c ../b.c)\nadd_executable(u u.c)\n",
     "set(all t) add_library(l ../a.c ../b.c)"},
    {"CMakeLists.txt", CTEST, CTEST "if(A)\n", WHOLE}};

TEST_EACH(cmake_builds_new_sources_and_the_pinned_tests, CMAKE) {
    check_among(&CMAKE[row], "tests/t.c|a.c", "tests/t.c|tests/u.c|a.c|b.c");
}

/* A damaged file must neither crash a merger nor stop the view. */
TEST_TIMES(any_text_gives_a_view, 20) {
    static const struct {
        const DecisionCase *cases;
        size_t count;
    } TABLES[] = {{PYTHON, LENGTH(PYTHON)},
                  {NODE, LENGTH(NODE)},
                  {OTHERS, LENGTH(OTHERS)},
                  {CMAKE, LENGTH(CMAKE)},
                  {VITE_CONFIGS, LENGTH(VITE_CONFIGS)}};
    Buf pinned = buf_of("tests/a.txt|package.json={\"a\": \"vitest\"}");
    Buf own = buf_of("tests/a.txt");
    random_seed(row);
    for (int i = 0; i < 40; i++) {
        const size_t table = random_below(LENGTH(TABLES));
        const DecisionCase *merge = &TABLES[table].cases[random_below(TABLES[table].count)];
        const char *text = spelled(merge->path, merge->own);
        const size_t cut = random_below(strlen(text) + 1);
        const size_t resumed = cut + random_below(strlen(text) - cut + 1);
        buf_printf(one_in(4) ? &pinned : &own, "|%d/%s=%.*s%s", i, merge->path, (int)cut, text,
                   text + resumed);
        buf_printf(&pinned, "|%d/%s=%s", i, merge->path,
                   one_in(2) ? text : spelled(merge->path, merge->pinned ? merge->pinned : ""));
    }
    ck_assert_ptr_nonnull(tree_find(view_of(pinned.data, own.data, true).tree, "tests/a.txt"));
}
