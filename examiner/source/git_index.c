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
    const char *work_tree;
    const char *git_folder;
    Map places; /* relative to the work tree */
    Map ways;   /* the folders above those */
} Repository;

typedef struct {
    const unsigned char *bytes;
    size_t size;
    size_t at;
    size_t id_size;
    uint64_t version;
    Buf name; /* of the latest entry */
} Reader;

typedef struct {
    Pool *pool;
    const char *top;
    Strings files;
    size_t path_bytes;
    uint64_t searched; /* bytes of names: a small index can spell out very many */
} Finds;

static uint64_t big_endian(const unsigned char *bytes, size_t size) {
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | bytes[i];
    return number;
}

/* From version 4 on, an entry starts its name by saying how much to drop of the one before. */
static bool drop_from_name(Reader *reader) {
    size_t dropped = 0;
    while (reader->at < reader->size && dropped <= reader->name.size) {
        const unsigned char byte = reader->bytes[reader->at++];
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

static bool read_entry(Reader *reader) {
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
    if (reader->version < PREFIXES_VERSION)
        reader->at = start + (reader->at - start + 7) / 8 * 8;
    return reader->name.size == (flags & NAME_LENGTH_BITS);
}

static bool lies_in_a_place(Finds *finds, const Repository *repository, char *name) {
    for (char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        const bool is_place = map_get(&repository->places, name) != NULL;
        const bool is_on_the_way = map_get(&repository->ways, name) != NULL;
        *slash = '/';
        finds->searched += (size_t)(slash - name);
        if (is_place || !is_on_the_way)
            return is_place;
    }
    return map_get(&repository->places, name) != NULL;
}

static bool add_entry(Finds *finds, const Repository *repository, const Reader *reader) {
    SCOPED_POOL(local);
    Error interrupted;
    finds->searched += reader->name.size;
    if (finds->searched > GIB || !interrupt_check(&interrupted))
        return false;
    if (!lies_in_a_place(finds, repository, reader->name.data) || !path_is_plain(reader->name.data))
        return true;
    const char *whole = path_join(local, repository->work_tree, reader->name.data);
    const char *path = pool_printf(finds->pool, "%s", path_below(whole, finds->top));
    VEC_PUSH(finds->pool, &finds->files, path);
    finds->path_bytes += strlen(path);
    return finds->path_bytes <= TREE_MOST_PATH_BYTES;
}

/* With no `finds`, it only tells whether the entries can be read with IDs of this size. */
static bool read_entries(Reader *reader, const Repository *repository, Finds *finds) {
    if (reader->size < HEADER_SIZE || memcmp(reader->bytes, "DIRC", 4) != 0)
        return false;
    reader->version = big_endian(reader->bytes + 4, 4);
    reader->at = HEADER_SIZE;
    buf_set_size(&reader->name, 0);
    if (reader->version < 2 || reader->version > PREFIXES_VERSION)
        return false;
    for (uint64_t left = big_endian(reader->bytes + 8, 4); left > 0; left--)
        if (!read_entry(reader) || (finds && !add_entry(finds, repository, reader)))
            return false;
    return true;
}

/* A split index keeps most of its entries in another file, which an extension names. */
static const char *shared_index(Pool *pool, const Reader *reader) {
    for (size_t at = reader->at; at + EXTENSION_HEADER_SIZE + reader->id_size <= reader->size;) {
        const unsigned char *content = reader->bytes + at + EXTENSION_HEADER_SIZE;
        if (memcmp(reader->bytes + at, "link", 4) == 0) {
            const char *id = digest_spell(pool, content, reader->id_size);
            return id[strspn(id, "0")] ? pool_printf(pool, "sharedindex.%s", id) : NULL;
        }
        at += EXTENSION_HEADER_SIZE + big_endian(reader->bytes + at + 4, 4);
    }
    return NULL;
}

static bool read_index(Finds *finds, const Repository *repository, const char *name,
                       const char **shared, Error *error) {
    SCOPED_POOL(local);
    const char *path = path_join(local, repository->git_folder, name);
    Buf index;
    if (!file_read(local, path, GIB, &index, error))
        return false;
    Reader reader = {.bytes = (const unsigned char *)index.data,
                     .size = index.size,
                     .id_size = SHA1_SIZE,
                     .name = buf_new(local)};
    /* The index does not say which hash it uses, but with the wrong one no name has its length. */
    if (!read_entries(&reader, repository, NULL))
        reader.id_size = SHA256_SIZE;
    if (!read_entries(&reader, repository, finds)) {
        if (!interrupt_check(error))
            return false;
        error_set(error, "%s is damaged or too large, so it is not known which files git tracks",
                  path);
        return FAIL_ADVISING(error, "Delete it, and `git reset` makes it again.");
    }
    *shared = shared_index(finds->pool, &reader);
    return true;
}

static bool read_repository(Finds *finds, const Repository *repository, Error *error) {
    SCOPED_POOL(local);
    const char *shared = NULL;
    if (!file_exists(path_join(local, repository->git_folder, "index")))
        return true;
    if (!read_index(finds, repository, "index", &shared, error))
        return false;
    return !shared || read_index(finds, repository, shared, &shared, error);
}

/* A linked work tree or a submodule has a file that names the folder. NULL if there is neither. */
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
    if (!file_read(pool, dot_git, PATH_MAX, &text, &unreadable) || !starts_with(text.data, PREFIX))
        return NULL;
    const char *named = text.data + strlen(PREFIX);
    return path_join(pool, folder, pool_copy(pool, named, strcspn(named, "\r\n")));
}

typedef struct {
    Pool *pool;
    Map by_folder;
    VEC(Repository *) all;
} Repositories;

/* The nearest one from `folder` upward, or NULL. */
static Repository *find_repository(Repositories *known, const char *folder) {
    Pool *pool = known->pool;
    for (; !same(folder, "/"); folder = path_parent(pool, folder)) {
        Repository *repository = map_get(&known->by_folder, folder);
        if (repository)
            return repository;
        const char *git_folder = git_folder_of(pool, folder);
        if (!git_folder)
            continue;
        repository = POOL_NEW(pool, Repository);
        *repository = (Repository){.work_tree = folder, .git_folder = git_folder};
        map_put(pool, &known->by_folder, folder, repository);
        VEC_PUSH(pool, &known->all, repository);
        return repository;
    }
    return NULL;
}

bool tracked_find(Pool *pool, const char *top, const Strings *places, Strings *files,
                  Error *error) {
    SCOPED_POOL(local);
    Repositories known = {.pool = local};
    Finds finds = {.pool = pool};
    if (!path_resolve(local, top, &finds.top, error))
        return false;
    EACH (place, *places) {
        const char *whole = path_join(local, finds.top, *place);
        const char *folder = path_parent(local, whole);
        Repository *repository = find_repository(&known, folder);
        if (!repository)
            continue;
        map_put(local, &known.by_folder, folder, repository);
        const char *below = path_below(whole, repository->work_tree);
        (void)map_add(local, &repository->places, below);
        do
            below = path_parent(local, below);
        while (map_add(local, &repository->ways, below));
    }
    EACH (repository, known.all)
        if (!read_repository(&finds, *repository, error))
            return false;
    *files = finds.files;
    return true;
}
