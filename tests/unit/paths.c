/* Path names, and the patterns that leave paths out. */
#include "tests/unit/support.h"

#include "base/path.h"

#include <stdio.h>
#include <unistd.h>

static const Example NORMALIZED[] = {
    {"/", "/"}, {"//a///b/", "/a/b"}, {"/a/./b/../c", "/a/c"}, {"/../..", "/"}, {"/...", "/..."}};

TEST_EACH(a_path_is_normalized_by_its_spelling, NORMALIZED) {
    ck_assert_str_eq(path_normalize(pool, NORMALIZED[row].given), NORMALIZED[row].expected);
}

TEST(a_path_is_within_a_folder_only_by_whole_names) {
    ck_assert(path_within("/a/b", "/a") && path_within("/a", "/a") && path_within("/a", "/"));
    ck_assert(!path_within("/ab", "/a") && !path_within("/a", "/a/b"));
    ck_assert_str_eq(path_below("/a/b/c", "/a"), "b/c");
    ck_assert_str_eq(path_below("/a", "/"), "a");
}

static void put_links(void) {
    put_file("work/file", "");
    put_file("workshop/file", "");
    put_file("safe/deep/file", "");
    put("work/out", FILE_LINK, "../safe");
    put("in", FILE_LINK, "work");
    put("absolute", FILE_LINK, here("work/file"));
    put("first", FILE_LINK, "second");
    put("second", FILE_LINK, "work/out");
    put("dangling", FILE_LINK, "work/not-yet");
    put("harmless", FILE_LINK, "safe/deep");
    put("loop", FILE_LINK, "loop");
}

static const Example RESOLVED[] = {{"first/deep", "safe/deep"},
                                   {"harmless/..", "safe"},
                                   {"in/not/yet", "work/not/yet"},
                                   {"in/new/", "work/new"}};

TEST_EACH(a_real_path_follows_links_and_keeps_what_is_not_there_yet, RESOLVED) {
    const char *real = NULL;
    put_links();
    ASSERT_OK(path_resolve(pool, RESOLVED[row].given, &real, why));
    ck_assert_str_eq(real, here(RESOLVED[row].expected));
}

TEST(a_pinned_path_stays_on_its_folder_and_is_refused_once_a_link_has_taken_its_place) {
    const char *pinned = NULL;
    put_file("repository/HEAD", "ours");
    put_file("control/HEAD", "hidden");
    ASSERT_OK(file_pin(pool, here("repository"), &pinned, why));
    ck_assert(rename("repository", "moved") == 0 && symlink("control", "repository") == 0);
    ck_assert_str_eq(content_of(path_join(pool, pinned, "HEAD")), "ours");
    ASSERT_REFUSED(file_pin(pool, here("repository"), &pinned, why), "cannot open");
}

TEST(a_detour_through_a_missing_folder_leaves_no_link_in_a_real_path) {
    const char *real = NULL;
    put_links();
    if (path_resolve(pool, "missing/../in", &real, why))
        ck_assert_str_eq(real, here("work"));
    else
        ASSERT_HAS(why->text, "missing/../in");
}

static const struct {
    const char *path;
    bool crosses;
} CROSSINGS[] = {
    {"work", true},           {"work/file", true},
    {"work/out/deep", true},  {"in/file", true},
    {"absolute", true},       {"first/deep/file", true},
    {"dangling", true},       {"harmless/../../work/file", true},
    {"loop", true},           {"work/sub/../../safe", true},
    {"safe/deep", false},     {"workshop/file", false},
    {"harmless/file", false}, {"harmless/../work", false},
    {"work/../safe", false},
};

TEST_EACH(a_path_crosses_a_folder_if_any_step_is_looked_up_there, CROSSINGS) {
    put_links();
    ck_assert_int_eq(path_crosses(here(CROSSINGS[row].path), here("work")), CROSSINGS[row].crosses);
}

/* Patterns are separated by line ends and paths by bars. A path that ends in a slash is a folder.
 */
static const struct {
    const char *patterns;
    const char *left_out;
    const char *kept;
} IGNORED[] = {
    {"*.log", "a.log|.log|x/y/a.log|a.log/", "a.logs|a.LOG"},
    {"target/", "target/|x/target/", "target|x/target"},
    {"/top", "top|top/", "x/top"},
    {"doc/api", "doc/api", "x/doc/api|doc/"},
    {"doc/*.md", "doc/a.md|doc/.md", "doc/x/a.md"},
    {"a?c", "abc", "ac|a/c"},
    {"[a-c].o\n[!a-c].x", "b.o|d.x", "d.o|b.x"},
    {"**/gen", "gen|x/y/gen", "xgen"},
    {"**/a/b", "a/b|a/a/b|x/a/b", "a/x/b"},
    {"a/**", "a/b|a/b/c", "a/|x/a/b"},
    {"a/**/", "a/b/|a/b/c/", "a/|a/b"},
    {"a/**/b", "a/b|a/x/b|a/x/y/b", "a/xb|b"},
    {"a/**/b/**/c", "a/b/c|a/x/b/y/b/c", "a/c|a/b/x"},
    {"x/a**b", "x/ab|x/a1b", "x/a/b"},
    {"*.log\n!keep.log", "a.log", "keep.log|x/keep.log"},
    {"!keep.log\n*.log", "keep.log", "keep"},
    {"/*\n!/src/", "a|b/|src", "src/|src/a"},
    {"#note\n\\#real\n\\!bang\n\\*", "#real|!bang|*", "#note|bang"},
    {"a  \nb\\ ", "a|b ", "a  |b"},
    {"caf*", "caf\xe9", "\xff"},
    {"!\n/\n \nz", "z", "a|a/"},
    {"", "node_modules/|x/__pycache__/|.pytest_cache/|.mypy_cache/|.ruff_cache/", "build/"},
    {"!venv", ".venv/|.DS_Store", "venv/|x/venv/"},
    {"!.git\n!.hg\n!*", ".git/|x/.git|.hg/|.svn/", ".gitignore|.github/"},
};

static void assert_ignored(const Ignore *ignore, const char *paths, bool expected) {
    const Strings list = strings_split(pool, paths, '|');
    EACH (path, list) {
        const size_t length = strlen(*path);
        const bool is_folder = (*path)[length - 1] == '/';
        const char *name = pool_copy(pool, *path, length - is_folder);
        ck_assert_msg(ignore_matches(ignore, name, is_folder) == expected, "\"%s\" is %s", *path,
                      expected ? "kept" : "left out");
    }
}

TEST_EACH(patterns_mean_what_they_do_to_git_after_the_defaults, IGNORED) {
    const Strings patterns = strings_split(pool, IGNORED[row].patterns, '\n');
    const Ignore ignore = ignore_compile(pool, &patterns);
    assert_ignored(&ignore, IGNORED[row].left_out, true);
    assert_ignored(&ignore, IGNORED[row].kept, false);
}
