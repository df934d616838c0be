#include "examiner/source/commit.h"

#include "examiner/source/git.h"
#include "examiner/source/spool.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define HEX "0123456789abcdef"
#define LARGEST_PARSED (64 * MIB)
enum { MOST_TAGS = 16, LARGEST_LFS_POINTER = 1024, MODE_SUBMODULE = 0160000 };

typedef struct {
    const char *path; /* "" for the top */
    const char *id;
    FileKind kind;
} Member;

typedef struct {
    Pool *pool;
    Git *git;
    Spool spool;
    VEC(Member) folders;
    VEC(Member) files;
    TreeTally
        names; /* counted as they are met, since a few trees can name each other without end */
} Walk;

static bool load(Pool *pool, const Walk *walk, const GitObject *object, Buf *bytes, Error *error) {
    *bytes = buf_new(pool);
    if (object->size > LARGEST_PARSED)
        return FAIL(error, "%s: the %s %s is past the limit of 64 MiB", walk->spool.tree->path,
                    object->type, object->id);
    return git_read(walk->git, object, sink_into(bytes), error);
}

static bool expect(Pool *pool, const Walk *walk, const char *id, const char *type,
                   GitObject *object, Error *error) {
    return git_receive(pool, walk->git, id, object, error) &&
           ((same(object->id, id) && (!type || same(object->type, type))) ||
            FAIL(error, "%s: %s is not the object that it should be", walk->spool.tree->path, id));
}

/* A commit starts with its tree's ID, and a tag with its object's. */
static bool first_id(Walk *walk, const GitObject *object, const char *label, const char **id,
                     Error *error) {
    SCOPED_POOL(local);
    Buf bytes;
    if (!load(local, walk, object, &bytes, error))
        return false;
    if (!starts_with(bytes.data, label) ||
        strspn(bytes.data + strlen(label), HEX) != strlen(object->id))
        return FAIL(error, "%s: the %s %s is malformed", walk->spool.tree->path, object->type,
                    object->id);
    *id = pool_copy(walk->pool, bytes.data + strlen(label), strlen(object->id));
    return true;
}

static bool resolve(Walk *walk, const char *rev, GitObject *object, Error *error) {
    if (strpbrk(rev, "\r\n") || strlen(rev) > PATH_MAX)
        return FAIL(error, "--rev takes one revision");
    if (!git_ask(walk->git, rev, error) || !git_receive(walk->pool, walk->git, rev, object, error))
        return false;
    /* The builder could make a branch whose name is the start of another commit's ID. */
    if (git_reads_as_id(rev) && strncasecmp(object->id, rev, strlen(rev)) != 0)
        return FAIL(error,
                    "%s reads as a commit's ID, but is the name of a ref; give the whole ID, or "
                    "refs/heads/%s",
                    rev, rev);
    for (int i = 0; i < MOST_TAGS && same(object->type, "tag"); i++) {
        const char *id = NULL;
        if (!first_id(walk, object, "object ", &id, error) || !git_ask(walk->git, id, error) ||
            !expect(walk->pool, walk, id, NULL, object, error))
            return false;
    }
    return same(object->type, "commit") ||
           FAIL(error, "%s is a %s, not a commit", rev, object->type);
}

static bool add_member(Walk *walk, unsigned long mode, Member member, Error *error) {
    const Tree *tree = walk->spool.tree;
    if (!tree_tally(&walk->names, tree, &(TreeFile){.path = member.path}, error))
        return false;
    if (mode == MODE_SUBMODULE) {
        error_set(error, "%s: %s is a submodule, whose files are not in this commit", tree->path,
                  member.path);
        return FAIL_ADVISING(error, "Check it out, and examine the folder without --rev.");
    }
    member.kind = S_ISLNK(mode) ? FILE_LINK : mode & S_IXUSR ? FILE_EXECUTABLE : FILE_PLAIN;
    if (S_ISDIR(mode))
        VEC_PUSH(walk->pool, &walk->folders, member);
    else if (S_ISREG(mode) || S_ISLNK(mode))
        VEC_PUSH(walk->pool, &walk->files, member);
    else
        return FAIL(error, "%s: %s has the unknown mode %lo", tree->path, member.path, mode);
    return !S_ISDIR(mode) || spool_add_folder(&walk->spool, member.path, error);
}

/* Each entry is an octal mode, a space, a name, a NUL and the raw ID. */
static bool read_folder(Walk *walk, Member folder, Error *error) {
    SCOPED_POOL(local);
    const size_t id_size = strlen(folder.id) / 2;
    GitObject object;
    Buf bytes;
    if (!git_ask(walk->git, folder.id, error) ||
        !expect(local, walk, folder.id, "tree", &object, error) ||
        !load(local, walk, &object, &bytes, error))
        return false;
    for (size_t at = 0; at < bytes.size;) {
        char *name = NULL;
        const unsigned long mode = strtoul(bytes.data + at, &name, 8);
        const size_t id_at = at + strlen(bytes.data + at) + 1;
        if (*name++ != ' ' || id_at + id_size > bytes.size || strchr(name, '/') ||
            !strcasecmp(name, ".git"))
            return FAIL(error, "%s: the tree %s has an entry that git would not check out",
                        walk->spool.tree->path, folder.id);
        const Member member = {
            .path = pool_printf(walk->pool, "%s%s%s", folder.path, *folder.path ? "/" : "", name),
            .id = digest_spell(walk->pool, (const unsigned char *)bytes.data + id_at, id_size)};
        if (!add_member(walk, mode, member, error))
            return false;
        at = id_at + id_size;
    }
    return true;
}

static bool is_lfs_pointer(const Buf *bytes) {
    return starts_with(bytes->data, "version https://git-lfs.github.com/spec/v1\n") &&
           strstr(bytes->data, "\noid sha256:");
}

static bool receive_file(Walk *walk, const Member *member, Error *error) {
    SCOPED_POOL(local);
    const char *tree = walk->spool.tree->path;
    const Sink sink = spool_sink(&walk->spool);
    GitObject object;
    Buf bytes;
    if (!expect(local, walk, member->id, "blob", &object, error))
        return false;
    const TreeFile file = {.path = member->path, .size = object.size, .kind = member->kind};
    if (member->kind != FILE_LINK && object.size > LARGEST_LFS_POINTER)
        return spool_add(&walk->spool, file, NULL, error) &&
               git_read(walk->git, &object, sink, error);
    if (!load(local, walk, &object, &bytes, error))
        return false;
    if (member->kind == FILE_LINK)
        return spool_add(&walk->spool,
                         (TreeFile){member->path,
                                    strlen(bytes.data) == bytes.size ? bytes.data : "", 0,
                                    FILE_LINK, 0},
                         NULL, error);
    if (is_lfs_pointer(&bytes)) {
        error_set(error, "%s: %s is a Git LFS pointer, whose content is not in this commit", tree,
                  member->path);
        return FAIL_ADVISING(error, "Check it out, and examine the folder without --rev.");
    }
    return spool_add(&walk->spool, file, NULL, error) &&
           sink.write(sink.context, bytes.data, bytes.size, error);
}

static bool read_files(Walk *walk, Error *error) {
    for (size_t next = 0, asked = 0; next < walk->files.count; next++) {
        for (; asked < walk->files.count && asked < next + GIT_MOST_ASKED; asked++)
            if (!git_ask(walk->git, walk->files.items[asked].id, error))
                return false;
        if (!receive_file(walk, &walk->files.items[next], error))
            return false;
    }
    return true;
}

/* From here on the walk reads from the git that has merged. */
static bool merge(Walk *walk, const Project *project, Source source, const char **top,
                  Error *error) {
    Tree *tree = walk->spool.tree;
    const char *ignored = NULL;
    GitObject target;
    GitObject merged;
    if (!resolve(walk, source.into, &target, error) ||
        !first_id(walk, &target, "tree ", &ignored, error) ||
        !git_start(walk->pool, project, source, (GitMerge){tree->commit, target.id}, &walk->git,
                   error) ||
        !git_ask(walk->git, GIT_MERGED, error) ||
        !git_receive(walk->pool, walk->git, GIT_MERGED, &merged, error) ||
        !load(walk->pool, walk, &merged, &(Buf){0}, error))
        return false;
    if (!same(merged.id, *top))
        tree->into = pool_printf(walk->spool.pool, "%s", target.id);
    *top = merged.id;
    return true;
}

bool commit_list(Pool *pool, const Project *project, Source source, const Tree **tree,
                 Error *error) {
    SCOPED_POOL(local);
    const char *rev = source.rev ? source.rev : "HEAD";
    Walk walk = {.pool = local};
    Member top = {.path = ""};
    GitObject commit;
    if (!git_start(local, project, source, (GitMerge){0}, &walk.git, error) ||
        !spool_start(pool, project->cache.real,
                     pool_printf(pool, "%s at %s", source.workspace, rev), &walk.spool, error) ||
        !resolve(&walk, rev, &commit, error) || !first_id(&walk, &commit, "tree ", &top.id, error))
        return false;
    walk.spool.tree->repository = source.workspace;
    walk.spool.tree->commit = pool_printf(pool, "%s", commit.id);
    if (source.into && !merge(&walk, project, source, &top.id, error))
        return false;
    VEC_PUSH(local, &walk.folders, top);
    for (size_t i = 0; i < walk.folders.count; i++)
        if (!read_folder(&walk, walk.folders.items[i], error))
            return false;
    return read_files(&walk, error) && spool_finish(&walk.spool, tree, error);
}
