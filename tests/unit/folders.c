/* Listing, reading and removing folders whose contents are someone else's. */
#include "tests/unit/support.h"

#include "base/temp_folder.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static bool list(const char *patterns, Tree **tree) {
    const Strings excluded = words(patterns);
    const Ignore ignore = ignore_compile(pool, &excluded);
    return tree_list(pool, "work", &ignore, tree, why);
}

static const char *paths_of(const Tree *tree) {
    Strings paths = {0};
    EACH (file, tree->files)
        VEC_PUSH(pool, &paths, file->path);
    return strings_join(pool, &paths, " ");
}

/* Deeper than any path can name. */
static void put_deep_folders(const char *path, int depth) {
    ck_assert_int_eq(mkdir(path, 0700), 0);
    SCOPED_FD int at = open(path, O_RDONLY | O_CLOEXEC);
    for (int i = 0; i < depth; i++) {
        ck_assert_int_eq(mkdirat(at, "one-level-more", 0700), 0);
        const int next = openat(at, "one-level-more", O_RDONLY | O_CLOEXEC);
        fd_close(&at);
        at = next;
    }
}

TEST(a_listing_is_sorted_by_bytes_and_follows_no_link) {
    const Strings paths = words("work/é work/a/b work/a0 work/a.b work/B outside/secret");
    Tree *tree = NULL;
    EACH (path, paths)
        put_file(*path, "");
    put("work/link", FILE_LINK, "../outside");
    ASSERT_OK(list("", &tree));
    ck_assert_str_eq(paths_of(tree), "B a.b a/b a0 link é");
    ck_assert_pstr_eq(tree->files.items[4].target, "../outside");
}

TEST(a_listing_names_what_it_leaves_out_and_ignores_the_builders_gitignore) {
    const Strings paths = words("work/.git/HEAD work/venv/a work/out/keep work/a.log work/code");
    Tree *tree = NULL;
    EACH (path, paths)
        put_file(*path, "");
    put_file("work/.gitignore", "code\n");
    ck_assert_int_eq(mkfifo("work/pipe", 0600), 0);
    ASSERT_OK(list("*.log out/ !out/keep", &tree));
    ck_assert_str_eq(paths_of(tree), ".gitignore code");
    ASSERT_LIST(tree->left_out, "a.log out pipe venv");
}

TEST(an_unreadable_folder_is_an_error_and_no_gap) {
    Tree *tree = NULL;
    put_file("work/closed/file", "");
    ck_assert_int_eq(chmod("work/closed", 0), 0);
    obey_file_modes();
    ASSERT_REFUSED(list("", &tree), "cannot read work/closed");
}

TEST(a_path_past_the_limit_is_refused) {
    Tree *tree = NULL;
    put_deep_folders("work", 300);
    ASSERT_REFUSED(list("", &tree), "4,000 bytes for a path");
}

TEST(a_file_too_large_for_a_tar_header_is_refused) {
    Tree *tree = NULL;
    put_file("work/sparse", "");
    ck_assert_int_eq(truncate("work/sparse", (off_t)(8 * GIB)), 0);
    ASSERT_REFUSED(list("", &tree), "8 GiB for one file, at sparse");
}

static const struct {
    FileKind kind;
    const char *content;
} SWAPPED[] = {{FILE_PLAIN, "longer"},
               {FILE_PLAIN, "s"},
               {FILE_EXECUTABLE, "mine"},
               {FILE_LINK, "../../outside/file"}};

static const Tree *listed_beside_a_secret(void) {
    Tree *tree = NULL;
    put_file("work/sub/file", "mine");
    put_file("outside/file", "ours");
    ASSERT_OK(list("", &tree));
    return tree;
}

static void assert_change_is_noticed(const Tree *tree) {
    Buf read = buf_new(pool);
    ASSERT_REFUSED(tree_read(tree, tree->files.items, sink_into(&read), why), "sub/file changed");
    ck_assert_uint_eq(read.size, 0);
}

TEST_EACH(a_file_swapped_after_listing_is_not_read, SWAPPED) {
    const Tree *tree = listed_beside_a_secret();
    put("work/sub/file", SWAPPED[row].kind, SWAPPED[row].content);
    assert_change_is_noticed(tree);
}

TEST(a_folder_swapped_for_a_link_is_not_entered) {
    const Tree *tree = listed_beside_a_secret();
    ck_assert_int_eq(rename("work/sub", "gone"), 0);
    put("work/sub", FILE_LINK, "../outside");
    assert_change_is_noticed(tree);
}

TEST(a_file_swapped_for_a_fifo_is_not_waited_for) {
    const Tree *tree = listed_beside_a_secret();
    ck_assert(unlink("work/sub/file") == 0 && mkfifo("work/sub/file", 0600) == 0);
    assert_change_is_noticed(tree);
}

TEST(removal_reaches_any_depth_with_few_descriptors) {
    put_deep_folders("junk", 600);
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64}), 0);
    ck_assert(temp_folder_remove("junk"));
    ck_assert(!file_exists("junk"));
}

static const struct {
    const char *folder;
    mode_t mode;
} CLOSED[] = {{"junk/a/b", 0}, {"junk/a", 0}, {"junk/a", 0500}, {"junk", 0500}, {"junk", 0}};

TEST_EACH(removal_works_whatever_the_modes, CLOSED) {
    put_file("junk/a/b/file", "");
    ck_assert_int_eq(chmod(CLOSED[row].folder, CLOSED[row].mode), 0);
    obey_file_modes();
    ck_assert(temp_folder_remove("junk"));
    ck_assert(!file_exists("junk"));
}

TEST(removal_follows_no_link) {
    put_file("outside/file", "kept");
    put("junk/a/link", FILE_LINK, "../../outside");
    put("link", FILE_LINK, "outside");
    ck_assert(temp_folder_remove("junk"));
    ck_assert(!temp_folder_remove("link"));
    ck_assert_str_eq(content_of("outside/file"), "kept");
}

TEST(a_new_scratch_folder_sweeps_only_abandoned_ones_and_ends_with_its_pool) {
    Pool brief = {0};
    const char *living = NULL;
    const char *made = NULL;
    ASSERT_OK(temp_folder_make(pool, here("tmp"), &living, why));
    put_file("tmp/run-killed/file", "");
    put_file("tmp/other/file", "");
    ASSERT_OK(temp_folder_make(&brief, here("tmp"), &made, why));
    made = buf_of(made).data;
    ck_assert(file_exists(made) && !file_exists("tmp/run-killed"));
    pool_release(&brief);
    ck_assert(!file_exists(made) && file_exists(living) && file_exists("tmp/other/file"));
}
