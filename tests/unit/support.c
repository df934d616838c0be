#include "tests/unit/support.h"

#include "base/path.h"
#include "policy/project_load.h"

#include <errno.h>
#include <sys/capability.h>
#include <sys/stat.h>
#include <unistd.h>

static uint64_t random_state;

Buf buf_of(const char *text) {
    Buf buf = buf_new(pool);
    buf_puts(&buf, text);
    return buf;
}

Strings words(const char *text) {
    return strings_split(pool, text, ' ');
}

const char *repeated(const char *text, size_t times) {
    Buf buf = buf_new(pool);
    for (size_t i = 0; i < times; i++)
        buf_puts(&buf, text);
    return buf.data;
}

const char *replaced(const char *text, const char *old, const char *new) {
    const char *at = strstr(text, old);
    ck_assert_msg(at, "there is no \"%s\" to replace", old);
    return pool_printf(pool, "%.*s%s%s", (int)(at - text), text, new, at + strlen(old));
}

void random_seed(int seed) {
    random_state = (uint64_t)seed;
}

/* A linear congruential generator, of which only the high bits are any good. */
size_t random_below(size_t bound) {
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(((random_state >> 32) * bound) >> 32);
}

bool one_in(size_t chances) {
    return random_below(chances) == 0;
}

size_t *random_order(size_t count) {
    size_t *order = pool_alloc(pool, count, sizeof *order);
    for (size_t i = 0; i < count; i++) {
        const size_t other = random_below(i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    return order;
}

const char *here(const char *path) {
    const char *folder = NULL;
    ASSERT_OK(path_resolve(pool, ".", &folder, why));
    return *path ? path_join(pool, folder, path) : folder;
}

void put(const char *path, FileKind kind, const char *content) {
    ASSERT_OK(folder_make(path_parent(pool, path), 0755, why));
    ck_assert(unlink(path) == 0 || errno == ENOENT);
    if (kind == FILE_LINK)
        ck_assert_int_eq(symlink(content, path), 0);
    else
        ASSERT_OK(
            file_create(path, content, strlen(content), kind == FILE_PLAIN ? 0644 : 0755, why));
}

void put_file(const char *path, const char *content) {
    put(path, FILE_PLAIN, content);
}

const char *content_of(const char *path) {
    Buf content;
    ASSERT_OK(file_read(pool, path, 16 * MIB, &content, why));
    return content.data;
}

void obey_file_modes(void) {
    cap_t none = cap_init();
    ck_assert_int_eq(cap_set_proc(none), 0);
    ck_assert_int_eq(cap_free(none), 0);
}

void put_project(const char *policy, const char *visible, const char *hidden) {
    put_file("warrant.yaml", policy);
    put_file("intent.md", THREE_PROMISES);
    if (visible)
        put_file("checks/public/checks.yaml", visible);
    if (hidden)
        put_file("checks/holdout/checks.yaml", hidden);
}

bool load_project(Baseline *baseline) {
    Project *project = POOL_NEW(pool, Project);
    const bool loaded =
        project_open(pool, here(""), project, why) && project_load(pool, project, why);
    *baseline = project->baseline;
    return loaded;
}
