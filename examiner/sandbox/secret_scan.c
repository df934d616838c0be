#include "examiner/sandbox/secret_scan.h"

#include "base/file_tree.h"
#include "ledger/base64.h"

#include <ctype.h>
#include <string.h>

/* A shorter value, such as a user's name or a port, is in honest files by chance. */
enum { SHORTEST_SECRET = 8 };
enum { BASE64_BYTES = 3, BASE64_DIGITS = 4 };

typedef struct {
    const char *name;
    const char *text;
    size_t size;
} Spelling;

typedef struct {
    VEC(Spelling) spellings;
    size_t longest;
    Buf window; /* the latest bytes of a file, since a secret may lie across two blocks */
    const Spelling *found;
} Search;

static void add_spelling(Pool *pool, Search *search, Spelling spelling) {
    if (spelling.size < SHORTEST_SECRET)
        return;
    VEC_PUSH(pool, &search->spellings, spelling);
    if (spelling.size > search->longest)
        search->longest = spelling.size;
}

static void add_secret(Pool *pool, Search *search, const char *secret) {
    const char *name = pool_copy(pool, secret, strcspn(secret, "="));
    const char *value = secret + strlen(name) + 1;
    size_t size = strlen(value);
    while (size > 0 && isspace((unsigned char)value[size - 1]))
        size--;
    if (size < SHORTEST_SECRET)
        return;
    add_spelling(pool, search, (Spelling){name, value, size});
    /* npm, git and Docker keep "user:password" in base64, so the value may start at any of the
     * three bytes of a group. Only the groups that lie wholly inside the value have a known
     * spelling. */
    for (size_t skipped = 0; skipped < BASE64_BYTES; skipped++) {
        const size_t groups = (size - skipped) / BASE64_BYTES;
        const char *encoded = base64_encode(pool, value + skipped, groups * BASE64_BYTES);
        add_spelling(pool, search, (Spelling){name, encoded, groups * BASE64_DIGITS});
    }
}

static void look_in(Search *search, const char *bytes, size_t size) {
    EACH (spelling, search->spellings)
        if (!search->found && memmem(bytes, size, spelling->text, spelling->size))
            search->found = spelling;
}

static bool look_in_block(void *context, const void *bytes, size_t size, Error *error) {
    Search *search = context;
    Buf *window = &search->window;
    (void)error;
    if (window->size > search->longest) {
        memmove(window->data, window->data + window->size - search->longest, search->longest);
        buf_set_size(window, search->longest);
    }
    buf_add(window, bytes, size);
    look_in(search, window->data, window->size);
    return true;
}

static bool look_in_file(Search *search, const Tree *tree, const TreeFile *file, Error *error) {
    look_in(search, file->path, strlen(file->path));
    if (file->kind == FILE_LINK) {
        look_in(search, file->target, strlen(file->target));
        return true;
    }
    buf_set_size(&search->window, 0);
    return tree_read(tree, file, (Sink){look_in_block, search}, error);
}

bool secret_scan_refuse(const char *folder, const Strings *secrets, Error *error) {
    SCOPED_POOL(local);
    Search search = {.window = buf_new(local)};
    Tree *tree = NULL;
    EACH (secret, *secrets)
        add_secret(local, &search, *secret);
    if (search.spellings.count == 0)
        return true;
    if (!tree_list(local, folder, NULL, &tree, error))
        return FAIL_WITHIN(error, "cannot search the step's files for its secrets");
    EACH (file, tree->files) {
        if (!look_in_file(&search, tree, file, error))
            return FAIL_WITHIN(error, "cannot search the step's files for its secrets");
        if (search.found)
            return FAIL(error,
                        "the step left its secret %s in %s, where the builder's code could read "
                        "it. Write that file to $HOME, or remove it before the step ends",
                        search.found->name, file->path);
    }
    return true;
}
