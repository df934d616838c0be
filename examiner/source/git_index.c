#include "examiner/source/git_index.h"

#include "base/digest.h"
#include "base/file_tree.h"
#include "base/interrupt.h"
#include "base/map.h"
#include "base/path.h"

#include <limits.h>
#include <string.h>

/* The format is that of gitformat-index(5). */
enum {
    HEADER_SIZE = 12,
    EXTENSION_HEADER_SIZE = 8,
    STATUS_SIZE = 40,
    SHA1_SIZE = 20,
    SHA256_SIZE = 32,
    FLAG_EXTENDED = 0x4000,
    NAME_LENGTH_BITS = 0xfff,
    PREFIXES_VERSION = 4,
};

typedef struct {
    const char *top;
    const char *git_folder;
    Map places;    /* the paths to search, relative to `top` */
    Map ancestors; /* the folders above the places */
} WorkTree;

typedef struct {
    const unsigned char *bytes;
    size_t size;
    size_t at;
    size_t id_size;
    uint64_t version;
    Buf name; /* of the latest entry */
} IndexReader;

typedef struct {
    Pool *pool;
    const char *top;
    Strings files;
    size_t path_bytes;
    uint64_t searched; /* bytes of names so far: a small index can expand to very many */
} Search;

static uint64_t big_endian(const unsigned char *bytes, size_t size) {
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | bytes[i];
    return number;
}

/* From version 4 on, an entry's name starts with a variable-length number: how many bytes to drop
 * from the end of the previous name. */
static bool drop_from_name(IndexReader *reader) {
    size_t dropped = 0;
    while (reader->at < reader->size && dropped <= reader->name.size) {
        const unsigned char byte = reader->bytes[reader->at];
        reader->at++;
        dropped = dropped << 7 | (byte & 0x7f);
        if (byte & 0x80) {
            dropped++;
        } else if (dropped <= reader->name.size) {
            buf_set_size(&reader->name, reader->name.size - dropped);
            return true;
        }
    }
    return false;
}

static bool read_entry(IndexReader *reader) {
    const size_t start = reader->at;
    const size_t flags_at = start + STATUS_SIZE + reader->id_size;
    if (flags_at + 4 > reader->size)
        return false;

    const uint64_t flags = big_endian(reader->bytes + flags_at, 2);
    reader->at = flags_at + (flags & FLAG_EXTENDED ? 4 : 2);
    if (reader->version < PREFIXES_VERSION)
        buf_set_size(&reader->name, 0);
    else if (!drop_from_name(reader))
        return false;

    const unsigned char *name = reader->bytes + reader->at;
    const unsigned char *end = memchr(name, '\0', reader->size - reader->at);
    if (!end)
        return false;
    buf_add(&reader->name, name, (size_t)(end - name));
    reader->at += (size_t)(end - name) + 1;
    /* Before version 4, each entry is padded to a multiple of eight bytes. */
    if (reader->version < PREFIXES_VERSION)
        reader->at = start + (reader->at - start + 7) / 8 * 8;
    return reader->name.size == (flags & NAME_LENGTH_BITS);
}

/* Cuts `name` at each slash in turn, and restores it. */
static bool lies_in_a_place(Search *search, const WorkTree *tree, char *name) {
    for (char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        const bool is_place = map_get(&tree->places, name) != NULL;
        const bool is_ancestor = map_get(&tree->ancestors, name) != NULL;
        *slash = '/';
        search->searched += (size_t)(slash - name);
        if (is_place || !is_ancestor)
            return is_place;
    }
    return map_get(&tree->places, name) != NULL;
}

/* Adds the latest entry if it lies in a place. False at a limit or an interrupt. */
static bool add_entry(Search *search, const WorkTree *tree, const IndexReader *reader) {
    SCOPED_POOL(local);
    Error interrupted;
    search->searched += reader->name.size;
    if (search->searched > GIB || !interrupt_check(&interrupted))
        return false;
    if (!lies_in_a_place(search, tree, reader->name.data) || !path_is_plain(reader->name.data))
        return true;

    const char *whole = path_join(local, tree->top, reader->name.data);
    const char *path = pool_printf(search->pool, "%s", path_below(whole, search->top));
    VEC_PUSH(search->pool, &search->files, path);
    search->path_bytes += strlen(path);
    return search->path_bytes <= TREE_MOST_PATH_BYTES;
}

/* If `search` is NULL, this only tests whether the entries can be read with reader->id_size. */
static bool read_entries(IndexReader *reader, const WorkTree *tree, Search *search) {
    if (reader->size < HEADER_SIZE || memcmp(reader->bytes, "DIRC", 4) != 0)
        return false;
    reader->version = big_endian(reader->bytes + 4, 4);
    reader->at = HEADER_SIZE;
    buf_set_size(&reader->name, 0);
    if (reader->version < 2 || reader->version > PREFIXES_VERSION)
        return false;
    for (uint64_t left = big_endian(reader->bytes + 8, 4); left > 0; left--) {
        if (!read_entry(reader))
            return false;
        if (search && !add_entry(search, tree, reader))
            return false;
    }
    return true;
}

/* A split index keeps most of its entries in another file, which its "link" extension names. Gives
 * that file's name, or NULL. */
static const char *shared_index(Pool *pool, const IndexReader *reader) {
    for (size_t at = reader->at; at + EXTENSION_HEADER_SIZE + reader->id_size <= reader->size;) {
        const unsigned char *content = reader->bytes + at + EXTENSION_HEADER_SIZE;
        if (memcmp(reader->bytes + at, "link", 4) == 0) {
            const char *id = digest_spell(pool, content, reader->id_size);
            const bool is_all_zeros = id[strspn(id, "0")] == '\0';
            if (is_all_zeros)
                return NULL;
            return pool_printf(pool, "sharedindex.%s", id);
        }
        at += EXTENSION_HEADER_SIZE + big_endian(reader->bytes + at + 4, 4);
    }
    return NULL;
}

static bool read_index(Search *search, const WorkTree *tree, const char *name, const char **shared,
                       Error *error) {
    SCOPED_POOL(local);
    const char *path = path_join(local, tree->git_folder, name);
    Buf index;
    if (!file_read(local, path, GIB, &index, error))
        return false;
    IndexReader reader = {.bytes = (const unsigned char *)index.data,
                          .size = index.size,
                          .id_size = SHA1_SIZE,
                          .name = buf_new(local)};
    /* The index does not say which hash it uses. With the wrong size of ID, names do not have the
     * lengths that their entries state. */
    if (!read_entries(&reader, tree, NULL))
        reader.id_size = SHA256_SIZE;
    if (!read_entries(&reader, tree, search)) {
        if (!interrupt_check(error))
            return false;
        error_set(error, "%s is damaged or too large, so it is not known which files git tracks",
                  path);
        return FAIL_ADVISING(error, "Delete it, and `git reset` makes it again.");
    }
    *shared = shared_index(search->pool, &reader);
    return true;
}

static bool read_work_tree(Search *search, const WorkTree *tree, Error *error) {
    SCOPED_POOL(local);
    const char *shared = NULL;
    if (!file_exists(path_join(local, tree->git_folder, "index")))
        return true;
    if (!read_index(search, tree, "index", &shared, error))
        return false;
    if (!shared)
        return true;
    return read_index(search, tree, shared, &shared, error);
}

/* The git folder of the work tree whose top is `folder`, or NULL. In a linked work tree or a
 * submodule, .git is a file that names that folder. */
static const char *git_folder_of(Pool *pool, const char *folder) {
    static const char PREFIX[] = "gitdir: ";
    const char *dot_git = path_join(pool, folder, ".git");
    struct stat status;
    Error unreadable;
    Buf text;
    if (stat(dot_git, &status) != 0)
        return NULL;
    if (S_ISDIR(status.st_mode))
        return dot_git;
    if (!file_read(pool, dot_git, PATH_MAX, &text, &unreadable))
        return NULL;
    if (!starts_with(text.data, PREFIX))
        return NULL;

    const char *named = text.data + strlen(PREFIX);
    return path_join(pool, folder, pool_copy(pool, named, strcspn(named, "\r\n")));
}

typedef struct {
    Pool *pool;
    Map by_folder;
    VEC(WorkTree *) all;
} WorkTrees;

/* The nearest work tree from `folder` upward, or NULL. */
static WorkTree *find_work_tree(WorkTrees *known, const char *folder) {
    Pool *pool = known->pool;
    for (; !same(folder, "/"); folder = path_parent(pool, folder)) {
        WorkTree *tree = map_get(&known->by_folder, folder);
        if (tree)
            return tree;
        const char *git_folder = git_folder_of(pool, folder);
        if (!git_folder)
            continue;
        tree = POOL_NEW(pool, WorkTree);
        *tree = (WorkTree){.top = folder, .git_folder = git_folder};
        map_put(pool, &known->by_folder, folder, tree);
        VEC_PUSH(pool, &known->all, tree);
        return tree;
    }
    return NULL;
}

static void add_place(Pool *pool, WorkTree *tree, const char *place) {
    (void)map_add(pool, &tree->places, place);
    for (const char *above = path_parent(pool, place);; above = path_parent(pool, above)) {
        const bool is_new = map_add(pool, &tree->ancestors, above);
        if (!is_new)
            return;
    }
}

bool git_index_find_tracked(Pool *pool, const char *top, const Strings *places, Strings *files,
                            Error *error) {
    SCOPED_POOL(local);
    WorkTrees known = {.pool = local};
    Search search = {.pool = pool};
    if (!path_resolve(local, top, &search.top, error))
        return false;

    /* Group the places by work tree, so that each index is read only once. */
    EACH (place, *places) {
        const char *whole = path_join(local, search.top, *place);
        const char *folder = path_parent(local, whole);
        WorkTree *tree = find_work_tree(&known, folder);
        if (!tree)
            continue;
        map_put(local, &known.by_folder, folder, tree);
        add_place(local, tree, path_below(whole, tree->top));
    }

    EACH (tree, known.all)
        if (!read_work_tree(&search, *tree, error))
            return false;
    *files = search.files;
    return true;
}
