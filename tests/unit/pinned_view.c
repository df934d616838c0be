/* Which files are pinned, and what a view does with them. */
#include "tests/unit/pinned_support.h"

#include "examiner/pinned/difference.h"
#include "examiner/reference/fingerprint.h"
#include "policy/policy_json.h"
#include "policy/policy_read.h"

static const struct {
    PinnedKind kind;
    const char *paths;
} KINDS[] = {
    {PINNED_TEST,
     "tests/helper.py a/test/b/data.json testing/test_a.py a/b_test.py app/tests.py test.py "
     "testall.py a_test.go a/testdata/go.mod src/a.test.ts a.spec.jsx lib/__tests__/a.js test.js "
     "src/__snapshots__/a.snap src/test/java/A.java src/tests.rs tests/a.rs test_a.c a_unittest.cc "
     "a.bats t/a.t test-a.sh test tests/fixtures/Makefile tests/a/package.json out.golden"},
    {PINNED_HARNESS,
     "conftest.py tests/conftest.py src/sitecustomize.py a.pth a/b.pyc "
     "a.DIST-INFO/entry_points.txt "
     "pytest.ini noxfile.py a/vitest.config.mts jest.config.js .mocharc.yml src/__mocks__/fs.js "
     ".npmrc .cargo/config.toml .mvn/maven.config go.work CTestCustom.cmake a/.gitignore .rgignore "
     ".flake8 eslint.config.js node_modules/@vitest/expect/a.js node_modules/.bin/a "
     "node_modules/a/node_modules/chai/a.js vendor/github.com/stretchr/testify/a.go "
     "vendor/conftest.py patches/vitest+1.0.0.patch patches/@jest__core@29.patch"},
    {PINNED_MIXED, "package.json a/pyproject.toml setup.cfg tox.ini Cargo.toml src/a.rs pom.xml "
                   "CMakeLists.txt tests/CMakeLists.txt a.cmake Makefile a.mk vite.config.ts "
                   "yarn.lock requirements-dev.txt requirements/a.txt run_tests.sh go.mod"},
    {PINNED_NOT, "latest.c src/contest.py click/testing.py testing.py pkg/testing/a.py pkg/test.py "
                 "cmd/test.go attest/a.js specs/a.md src/main/java/a/test/ATest.java README.md "
                 "node_modules/a/test/a.js node_modules/a/package.json vendor/a/a_test.go "
                 "src/fixtures.py src/_pytest/main.py patches/left-pad+1.0.0.patch"}};

TEST_EACH(a_name_tells_whether_a_file_is_pinned, KINDS) {
    const PinnedPatterns *patterns = patterns_of("");
    const Strings paths = words(KINDS[row].paths);
    EACH (path, paths)
        ck_assert_msg(pinned_kind(patterns, *path) == KINDS[row].kind, "%s", *path);
}

TEST(a_policy_adds_patterns_and_takes_some_back) {
    const PinnedPatterns *patterns = patterns_of("qa/ !qa/notes.md ./Makefile !src/test/ !*.pth");
    ck_assert_int_eq(pinned_kind(patterns, "a/qa/b.txt"), PINNED_TEST);
    ck_assert_int_eq(pinned_kind(patterns, "qa/notes.md"), PINNED_NOT);
    ck_assert_int_eq(pinned_kind(patterns, "Makefile"), PINNED_HARNESS);
    ck_assert_int_eq(pinned_kind(patterns, "a/Makefile"), PINNED_MIXED);
    ck_assert_int_eq(pinned_kind(patterns, "src/test/a.py"), PINNED_NOT);
    ck_assert_int_eq(pinned_kind(patterns, "weights.pth"), PINNED_NOT);
    ck_assert_int_eq(pinned_kind(patterns, "tests/a.py"), PINNED_TEST);
}

TEST(the_policy_holds_pinned_only_where_it_is_given) {
    const Buf text = buf_of("version: 1\ngates: {merge: {}}\npinned: [qa/, \"!qa/notes.md\"]\n");
    const Node *root = NULL;
    Policy policy;
    ASSERT_OK(yaml_parse(pool, POLICY_FILE, &text, &root, why));
    ASSERT_OK(policy_read(pool, POLICY_FILE, root, &policy, why));
    ASSERT_HAS(json_canonical(pool, policy_json(&policy)).data,
               "\"pinned\":[\"qa/\",\"!qa/notes.md\"]");
    policy.pinned.count = 0;
    ck_assert(!strstr(json_canonical(pool, policy_json(&policy)).data, "pinned"));
}

#define PROJECT "lib.py|tests/test_a.py|"

static const struct {
    const char *reference;
    const char *code;
    const char *put_back;
    const char *left_out;
    bool has_no_roster;
} VIEWS[] = {
    {PROJECT, "lib.py=new|tests/test_a.py=weak", "tests/test_a.py", "", false},
    {PROJECT "pytest.ini", "lib.py", "pytest.ini tests/test_a.py", "", false},
    {PROJECT, PROJECT "tests/test_b.py|tests/__init__.py|tests/lib.py|tests/data.json|new.py", "",
     "tests/__init__.py tests/lib.py tests/test_b.py", false},
    {PROJECT, PROJECT "conftest.py|src/sitecustomize.py|a.dist-info/entry_points.txt", "",
     "a.dist-info/entry_points.txt conftest.py src/sitecustomize.py", false},
    {PROJECT, PROJECT "pytest.py|unittest/__init__.py|src/json.py|_pytest->x|pkg/json.py", "",
     "_pytest pytest.py src/json.py unittest/__init__.py", false},
    {PROJECT "calendar.py", PROJECT "calendar/__init__.py", "", "", false},
    {PROJECT, PROJECT "node_modules/a/a.js|src/main/java/org/junit/Assert.java", "",
     "node_modules/a/a.js src/main/java/org/junit/Assert.java", false},
    {PROJECT "node_modules/a/a.js", PROJECT "node_modules/b/b.js", "", "", false},
    /* A new project keeps its tests, and its modules may have any name but a runner's. */
    {"README|tests/.gitkeep",
     "README|tests/.gitkeep|tests/test_a.py|queue.py|conftest.py|pytest.py", "",
     "conftest.py pytest.py", false},
    /* A path's kind changes. */
    {PROJECT, "lib.py|tests->other|other/a.py", "tests/test_a.py", "tests", false},
    {"a/b/test_a.py", "a->c|c/b/x", "a/b/test_a.py", "a", false},
    {PROJECT, "lib.py|tests/test_a.py/b.txt", "tests/test_a.py", "tests/test_a.py/b.txt", false},
    {PROJECT "package.json={}", PROJECT "package.json->x|x={}", "package.json", "", false},
    /* What a pinned file leads to. */
    {PROJECT "conftest.py->a/hooks.py|a->b|b/hooks.py", PROJECT "conftest.py->a/hooks.py|a->c",
     "a b/hooks.py", "", false},
    {"tests->qa|qa/a.py", "tests->qa|qa/a.py=weak", "qa/a.py", "", false},
    {PROJECT "tests/lib.py->../lib.py", PROJECT "tests/lib.py->../lib.py|lib.py=new", "", "",
     false},
    {PROJECT "Makefile=test:\n\tsh scripts/all.sh\n\t./tool.sh|scripts/all.sh|tool.sh",
     PROJECT "Makefile=test:\n\tsh scripts/all.sh\n\t./tool.sh|scripts/all.sh=true|tool.sh=new",
     "scripts/all.sh", "", false},
    {PROJECT "jest.config.js=['<rootDir>/a/setup.js']|a/setup.js",
     PROJECT "jest.config.js=['<rootDir>/a/setup.js']|a/setup.js=x", "a/setup.js", "", false},
    {"testing/test_a.py|testing/util.py|spec/a.go|spec/a_test.go",
     "testing/test_a.py|testing/util.py=new|spec/a.go=new|spec/a_test.go", "testing/util.py", "",
     false},
    {"testing/test_a.py", "testing/test_a.py|testing/__init__.py|testing/a.json", "",
     "testing/__init__.py", false},
    {"tests->qa|qa/a.sh|.cargo->c|c/a", "tests->qa|qa/a.sh|qa/b/c.sh|qa0.sh|.cargo->c|c/a|c/config",
     "", "c/config qa/b/c.sh", false},
    {PROJECT, PROJECT "tests/package.json={}|vendor/__mocks__/a.js", "",
     "tests/package.json vendor/__mocks__/a.js", false},
    {PROJECT "e2e/package.json={}", PROJECT "e2e/package.json={\"dependencies\": {\"b\": \"1\"}}",
     "", "", false},
    {PROJECT "Makefile", PROJECT "Makefile|makefile|new.mk", "", "makefile", false},
    {PROJECT "CMakeLists.txt", PROJECT "CMakeLists.txt|cmake/FindA.cmake", "", "cmake/FindA.cmake",
     true},
    /* Without a roster. */
    {PROJECT "Makefile=A=a", PROJECT "Makefile=A=a b", "Makefile", "", true},
    {PROJECT "Makefile=A=a", PROJECT "Makefile=A=a b", "", "", false},
    {PROJECT "Makefile", PROJECT "Makefile|GNUmakefile|local.mk|check/x|new/Makefile|new.c", "",
     "GNUmakefile check/x local.mk", true},
    {PROJECT "a/a.go", PROJECT "a/a.go|a/go.mod=module a|b/go.mod=module b", "", "a/go.mod", true},
    {PROJECT "run_tests.sh", PROJECT "run_tests.sh=true", "run_tests.sh", "", false},
    {PROJECT "scripts/check.sh", PROJECT "scripts/check.sh=true", "scripts/check.sh", "", true},
    {"README", "Makefile|run_tests.sh|tests/a.sh", "", "", true},
    /* A mixed file that is deleted comes back only for its test settings. */
    {PROJECT "setup.cfg=[tool:pytest]\na=b|a/setup.cfg=[metadata]\nname=a", PROJECT, "setup.cfg",
     "", false}};

TEST_EACH(a_view_puts_back_and_leaves_out, VIEWS) {
    const PinnedView view =
        view_of(VIEWS[row].reference, VIEWS[row].code, !VIEWS[row].has_no_roster);
    const Tree *reference = tree_of(VIEWS[row].reference);
    ASSERT_LIST(view.put_back, VIEWS[row].put_back);
    ASSERT_LIST(view.left_out, VIEWS[row].left_out);
    ck_assert_int_eq(view.patch.text[0] == '\0', view.put_back.count + view.left_out.count == 0);
    EACH (path, view.put_back)
        ck_assert_str_eq(text_in(view.tree, *path), text_in(reference, *path));
    EACH (path, view.left_out)
        ck_assert_ptr_null(tree_find(view.tree, *path));
}

TEST(tests_come_from_the_base_and_the_harness_from_the_reference) {
    const ViewOptions options = {
        .patterns = patterns_of(""),
        .code = tree_of("a.py=code|test_a.py=code|conftest.py=code|Makefile=code|a.mk=code"),
        .tests = tree_of("a.py=base|test_a.py=base|conftest.py=base|Makefile=base|a.mk=base"),
        .harness = tree_of("a.py=old|test_a.py=old|test_gone.py|conftest.py=old|Makefile=old"),
        .cache = here(".")};
    PinnedView view;
    Strings texts = {0};
    ASSERT_OK(pinned_view(pool, &options, &view, why));
    EACH (file, view.tree->files)
        VEC_PUSH(pool, &texts,
                 pool_printf(pool, "%s=%s", file->path, text_in(view.tree, file->path)));
    ASSERT_LIST(texts, "Makefile=old a.py=code conftest.py=old test_a.py=base");
}

#define MERGED                                                                                     \
    PROJECT "Makefile|GNUmakefile|setup.cfg=[tool:pytest]\na=b|new/setup.cfg=[tool:pytest]\na=b"

TEST(only_a_new_package_keeps_the_test_settings_that_were_merged_since_the_reference) {
    const ViewOptions options = {.patterns = patterns_of(""),
                                 .code = tree_of(MERGED),
                                 .tests = tree_of(MERGED),
                                 .harness = tree_of(PROJECT "Makefile"),
                                 .cache = here(".")};
    PinnedView view;
    ASSERT_OK(pinned_view(pool, &options, &view, why));
    ASSERT_LIST(view.left_out, "GNUmakefile");
    ASSERT_LIST(view.put_back, "setup.cfg");
    ck_assert(!strstr(text_in(view.tree, "setup.cfg"), "pytest"));
}

#define LEADS_ON PROJECT "Makefile=test:\n\tsh ci/a.sh|ci/a.sh|t/a.t|t/a.pm|a.py=>>> f(1)\n2\n|"

static const struct {
    const char *edit;
    bool matters;
} EDITS[] = {{"lib.py=new", false},         {"a.py=>>> f(1)\n2\n\nnew", false},
             {"tests/test_a.py=new", true}, {"ci/a.sh=new", true},
             {"t/a.pm=new", true},          {"a.py=>>> f(1)\n3\n", true}};

TEST_EACH(a_fingerprint_changes_with_all_that_a_view_depends_on, EDITS) {
    const Tree *edited = tree_of(pool_printf(pool, LEADS_ON "%s", EDITS[row].edit));
    Digest before;
    Digest after;
    ASSERT_OK(fingerprint_of(patterns_of(""), tree_of(LEADS_ON), &before, why));
    ASSERT_OK(fingerprint_of(patterns_of(""), edited, &after, why));
    ck_assert_int_eq(!digest_equal(&before, &after), EDITS[row].matters);
}

TEST(a_patch_names_what_was_put_back_and_nothing_else) {
    const Digest patch = view_of("test_a.py=1", "test_a.py=2|a.py=1", true).patch;
    ck_assert_str_eq(patch.text, view_of("test_a.py=1", "test_a.py=3|a.py=2", true).patch.text);
    ck_assert_str_ne(patch.text, view_of("test_a.py=4", "test_a.py=2|a.py=1", true).patch.text);
}

TEST(tests_that_cannot_be_put_back_are_named) {
    const PinnedView view = view_of(
        PROJECT "a.py=>>> f(1)\n2\n|b.py=>>> f(1)\n2\n|c.rs=/// ```\n/// f(1);\n/// ```\nfn f() {}|"
                "d.rs=#[cfg(test)] mod tests {}|e.rs=mod a { #[test] fn t() {} }|f.rs=fn f() {}",
        PROJECT "a.py=>>> f(1)\n3\n|b.py=>>> g()\n\n>>> f(1)\n2\n|c.rs=fn f() {}|e.rs=mod b {}",
        true);
    ASSERT_LIST(view.unpinned, "a.py c.rs d.rs e.rs");
    ASSERT_LIST(view.put_back, "");
}

TEST(the_changes_are_those_of_pinned_files) {
    const Tree *before = tree_of(PROJECT "tests/gone.txt|a.rs=fn a() {}|b.rs=#[test] fn b() {}");
    const Tree *after = tree_of(PROJECT "lib.py=new|pytest.py|a.rs=fn b() {}|b.rs=|"
                                        "Makefile=test:\n\tci/a.sh|ci/a.sh|ci/b.sh");
    PinnedChanges changes;
    Strings found = {0};
    ASSERT_OK(pinned_changes(pool, patterns_of(""), before, after, &changes, why));
    EACH (change, changes)
        VEC_PUSH(pool, &found,
                 pool_printf(pool, "%s%s%s", change->before ? "-" : "", change->after ? "+" : "",
                             change->path));
    ASSERT_LIST(found, "+Makefile -+b.rs +ci/a.sh +pytest.py -tests/gone.txt");
}

static const struct {
    const char *before;
    const char *after;
    const char *lines;
} DEPENDENCIES[] = {
    {"package.json={\"dependencies\": {\"a\": \"1\", \"b\": \"1\"}}",
     "package.json={\"dependencies\": {\"a\": \"2\", \"c\": \"1\"}, \"scripts\": {\"install\": "
     "\"x\"}}",
     "changed a 1 to 2 (package.json) added c 1 (package.json) "
     "added the install script install: x (package.json) removed b (package.json)"},
    {"",
     "package-lock.json={\"packages\": {\"\": {}, \"node_modules/a\": "
     "{\"version\": \"1\", \"resolved\": \"file:a.tgz\", \"hasInstallScript\": true}}}",
     "added a 1 from file:a.tgz with an install script (package-lock.json)"},
    {"", "pnpm-lock.yaml=packages:\n  '@a/b@1.0.0': {}", "added @a/b 1.0.0 (pnpm-lock.yaml)"},
    {"", "yarn.lock=a@^1, a@~1:\n  version \"1.2\"", "added a 1.2 (yarn.lock)"},
    {"pyproject.toml=project.dependencies = ['a>=1']|requirements.txt=b==1 # why",
     "pyproject.toml=[project]\ndependencies = ['a>=1', 'c']|requirements.txt=b==2|setup.py",
     "added c (pyproject.toml) changed b ==1 to ==2 (requirements.txt) "
     "added the install script setup.py"},
    {"go.mod=module m", "go.mod=require (\n\ta v1 // indirect\n)\nreplace a => ./a",
     "added a v1 (go.mod) added the override of a => ./a (go.mod)"},
    {"", "Cargo.toml=[dependencies.a]\nversion = '1'\npath = 'a'", "added a 1 path=a (Cargo.toml)"},
    {"",
     "pom.xml=<p><dependency><groupId>g</groupId><artifactId>a</artifactId><version>1</version>"
     "</dependency></p>",
     "added g:a 1 (pom.xml)"},
    {"package.json={}", "package.json={", "changed package.json, which cannot be read"}};

TEST_EACH(changes_of_dependencies_are_told, DEPENDENCIES) {
    Strings lines;
    ASSERT_OK(dependency_changes(pool, tree_of(DEPENDENCIES[row].before),
                                 tree_of(DEPENDENCIES[row].after), &lines, why));
    ASSERT_LIST(lines, DEPENDENCIES[row].lines);
}
