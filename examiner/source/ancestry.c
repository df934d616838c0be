#include "examiner/source/ancestry.h"

#include "base/map.h"

#include <string.h>

#define PARENT "\nparent "
enum { MOST_ANCESTORS = 500 };

static bool read_commit(Git *git, const char *id, Buf *bytes) {
    GitObject commit;
    Error unknown;
    if (!git_ask(git, id, &unknown))
        return false;
    if (!git_receive(bytes->pool, git, id, &commit, &unknown))
        return false;
    if (!same(commit.id, id) || !same(commit.type, "commit") || commit.size > MIB)
        return false;
    return git_read(git, &commit, sink_into(bytes), &unknown);
}

static bool add_parents(Pool *pool, Git *git, const char *id, Map *seen, Strings *commits) {
    SCOPED_POOL(local);
    Buf bytes = buf_new(local);
    if (!read_commit(git, id, &bytes))
        return false;
    /* A commit's first line names its tree, and the lines of its parents come next. */
    for (const char *at = strchr(bytes.data, '\n'); at && starts_with(at, PARENT);
         at = strchr(at + 1, '\n')) {
        const char *start = at + strlen(PARENT);
        const char *parent = pool_copy(pool, start, strspn(start, "0123456789abcdef"));
        if (strlen(parent) != strlen(id))
            return false;
        if (map_add(pool, seen, parent))
            VEC_PUSH(pool, commits, parent);
    }
    return true;
}

bool ancestry_is_near(Git *git, const char *ancestor, const char *commit) {
    SCOPED_POOL(local);
    Strings commits = {0};
    Map seen = {0};
    VEC_PUSH(local, &commits, commit);
    (void)map_add(local, &seen, commit);

    /* A breadth-first search, in which `commits` is the queue. */
    for (size_t i = 0; !map_get(&seen, ancestor); i++) {
        if (i == commits.count || i == MOST_ANCESTORS)
            return false;
        if (!add_parents(local, git, commits.items[i], &seen, &commits))
            return false;
    }
    return true;
}
