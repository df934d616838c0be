#include "examiner/source/leak_scan.h"

#include "base/path.h"
#include "examiner/source/git.h"
#include "examiner/source/repository.h"
#include "examiner/source/source.h"

#include <errno.h>
#include <inttypes.h>
#include <openssl/evp.h>
#include <string.h>
#include <unistd.h>

static Buf with_line_ends(Pool *pool, const Buf *text, const char *line_end) {
    Buf changed = buf_new(pool);
    for (size_t at = 0; at < text->size; at++)
        if (text->data[at] == '\n')
            buf_puts(&changed, line_end);
        else if (!starts_with(text->data + at, "\r\n"))
            buf_add(&changed, text->data + at, 1);
    return changed;
}

/* Each secret as it is, with LF line endings, and with CRLF. */
static Secrets all_spellings(Pool *pool, const Secrets *secrets) {
    Secrets all = {0};
    EACH (secret, *secrets) {
        VEC_PUSH(pool, &all, *secret);
        VEC_PUSH(pool, &all, (Secret){secret->name, with_line_ends(pool, &secret->text, "\n")});
        VEC_PUSH(pool, &all, (Secret){secret->name, with_line_ends(pool, &secret->text, "\r\n")});
    }
    return all;
}

typedef struct {
    const char *workspace;
    size_t largest; /* the size of the largest secret */
} Search;

/* Ignored folders are searched too. They may hold more bytes than a snapshot can, or belong to
 * another user, so we skip files that are too large to be a secret and whatever we may not read. */
static bool need_not_search(const void *context, const char *path, bool is_folder) {
    SCOPED_POOL(local);
    const Search *search = context;
    const char *whole = path_join(local, search->workspace, path);
    struct stat status;
    if (ignore_is_version_control(path_name(path)))
        return true;
    if (access(whole, is_folder ? R_OK | X_OK : R_OK) != 0 && errno == EACCES)
        return true;
    if (is_folder || lstat(whole, &status) != 0)
        return false;
    return (size_t)status.st_size > search->largest;
}

static bool refuse_file(const Tree *tree, const TreeFile *file, const Secrets *secrets,
                        Error *error) {
    SCOPED_POOL(local);
    Buf bytes = {0};
    EACH (secret, *secrets) {
        if (file->kind == FILE_LINK || file->size != secret->text.size)
            continue;
        if (!bytes.data && !tree_load(local, tree, file, &bytes, error))
            return false;
        if (memcmp(bytes.data, secret->text.data, bytes.size) == 0)
            return FAIL(error, "%s cannot be hidden: it is in the workspace, as %s", secret->name,
                        file->path);
    }
    return true;
}

static bool refuse_files(const Project *project, const char *workspace, bool is_archive,
                         const Secrets *secrets, Error *error) {
    SCOPED_POOL(local);
    const Tree *tree = NULL;
    Tree *folder = NULL;
    Search search = {.workspace = workspace};
    EACH (secret, *secrets)
        if (secret->text.size > search.largest)
            search.largest = secret->text.size;

    if (is_archive) {
        if (!source_list(local, project, (Source){.workspace = workspace}, &tree, error))
            return false;
    } else {
        if (!tree_list_filtered(local, workspace, (TreeFilter){need_not_search, &search}, &folder,
                                error))
            return false;
        tree = folder;
    }
    EACH (file, tree->files)
        if (!refuse_file(tree, file, secrets, error))
            return false;
    return true;
}

static const char *blob_id(Pool *pool, const EVP_MD *hash, const Buf *text) {
    SCOPED_POOL(local);
    unsigned char raw[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    Buf object = buf_new(local);
    buf_printf(&object, "blob %zu%c", text->size, '\0');
    buf_add(&object, text->data, text->size);
    if (EVP_Digest(object.data, object.size, raw, &size, hash, NULL) != 1)
        die("cannot hash");
    return digest_spell(pool, raw, size);
}

/* Git is asked by ID, so that no hidden text enters a cell that reads the builder's files. */
static bool refuse_objects(const Project *project, const char *workspace, const Secrets *secrets,
                           Error *error) {
    SCOPED_POOL(local);
    const EVP_MD *const hashes[] = {EVP_sha1(), EVP_sha256()};
    Buf ids = buf_new(local);
    Strings answers = {0};
    EACH (secret, *secrets)
        for (size_t i = 0; i < LENGTH(hashes); i++)
            buf_printf(&ids, "%s\n", blob_id(local, hashes[i], &secret->text));

    const size_t count = secrets->count * LENGTH(hashes);
    const char *command =
        pool_printf(local, "head -n %zu >ids; git cat-file --batch-check <ids; echo", count);
    Repository repository;
    if (!repository_find_around(local, project, workspace, &repository, error))
        return false;
    const Submodules modules = submodules_find(local, &repository, &(Strings){0});
    if (!git_run_lines_with(local, project, (Source){.workspace = workspace}, &modules, command,
                            &ids, &answers, error))
        return false;

    if (answers.count != count)
        return FAIL(error, "%s: git does not tell which objects it has", workspace);
    for (size_t i = 0; i < count; i++)
        if (!strstr(answers.items[i], " missing"))
            return FAIL(error,
                        "%s cannot be hidden: the workspace's repository has it, in a commit, a "
                        "stash, the index or a submodule",
                        secrets->items[i / LENGTH(hashes)].name);
    return true;
}

bool leak_scan_refuse(const Project *project, const char *workspace, const Secrets *secrets,
                      Error *error) {
    SCOPED_POOL(local);
    const Secrets spellings = all_spellings(local, secrets);
    struct stat status;
    if (secrets->count == 0)
        return true;

    /* A workspace inside a bare repository names a folder of its commits, and does not exist on
     * disk. */
    const bool exists = stat(workspace, &status) == 0;
    const bool is_archive = exists && S_ISREG(status.st_mode);
    if (exists && !refuse_files(project, workspace, is_archive, &spellings, error))
        return false;
    if (is_archive || !repository_nearest_top(local, workspace))
        return true;
    return refuse_objects(project, workspace, &spellings, error);
}
