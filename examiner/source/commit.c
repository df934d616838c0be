#include "examiner/source/commit.h"

#include "base/path.h"
#include "examiner/source/ancestry.h"
#include "examiner/source/lfs.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define HEX "0123456789abcdef"
#define LARGEST_PARSED (64 * MIB)
enum { MOST_TAGS = 16, DEEPEST_SUBMODULE = 16, MODE_SUBMODULE = 0160000 };

/* The repository itself, or a submodule. Each has its own .gitattributes files. */
typedef struct {
    const char *path; /* "" for the repository itself */
    const char *commit;
    LfsNotes lfs;
} Module;

/* An entry of a git tree. */
typedef struct {
    const char *path; /* from the repository's top, which is "" */
    const char *id;
    FileKind kind;
    Module *module;
} TreeMember;

typedef struct {
    Pool *pool;
    const Project *project;
    Source source;
    Repository repository;
    const char *subfolder; /* the workspace's path in the repository, or "" */
    bool has_subfolder;    /* the commit has been found to contain it */
    Git *git;
    Spool spool;
    VEC(TreeMember) folders; /* still to be read */
    VEC(TreeMember) files;   /* still to be read */
    VEC(Module *) modules;
    /* Names are counted as they are met, since a few trees that each name the next many times
     * expand to billions of paths. */
    TreeTally names;
    uint64_t attribute_bytes;
} Walk;

/* The part of `path` after `folder`, which is "" for the top. NULL if the path is not below it. */
static const char *relative_to(const char *path, const char *folder) {
    const size_t length = strlen(folder);
    if (length == 0)
        return path;
    return starts_with(path, folder) && path[length] == '/' ? path + length + 1 : NULL;
}

static bool is_attributes(const char *path) {
    return same(path_name(path), ATTRIBUTES_FILE);
}

static bool load_object(Pool *pool, const Walk *walk, const GitObject *object, Buf *bytes,
                        Error *error) {
    *bytes = buf_new(pool);
    if (object->size > LARGEST_PARSED)
        return FAIL(error, "%s: the %s %s is past the limit of 64 MiB", walk->spool.tree->path,
                    object->type, object->id);
    return git_read(walk->git, object, sink_into(bytes), error);
}

/* Receives the object that was asked for by `id`. A `type` of NULL accepts any type. */
static bool receive_expected(Pool *pool, const Walk *walk, const char *id, const char *type,
                             GitObject *object, Error *error) {
    if (!git_receive(pool, walk->git, id, object, error))
        return false;
    const bool has_right_type = !type || same(object->type, type);
    if (!same(object->id, id) || !has_right_type)
        return FAIL(error, "%s: %s is not the object that it should be", walk->spool.tree->path,
                    id);
    return true;
}

/* Reads the ID that follows `label` at the start of an object. A commit starts with "tree ID", and
 * a tag with "object ID". */
static bool read_leading_id(Walk *walk, const GitObject *object, const char *label, const char **id,
                            Error *error) {
    SCOPED_POOL(local);
    Buf bytes;
    if (!load_object(local, walk, object, &bytes, error))
        return false;
    if (!starts_with(bytes.data, label) ||
        strspn(bytes.data + strlen(label), HEX) != strlen(object->id))
        return FAIL(error, "%s: the %s %s is malformed", walk->spool.tree->path, object->type,
                    object->id);
    *id = pool_copy(walk->pool, bytes.data + strlen(label), strlen(object->id));
    return true;
}

static bool resolve_commit(Walk *walk, const char *rev, GitObject *object, Error *error) {
    if (strpbrk(rev, "\r\n") || strlen(rev) > PATH_MAX)
        return FAIL(error, "--rev takes one revision");
    if (!git_ask(walk->git, rev, error))
        return false;
    if (!git_receive(walk->pool, walk->git, rev, object, error))
        return false;

    /* The builder could make a branch whose name is the start of another commit's ID. */
    if (git_reads_as_id(rev) && strncasecmp(object->id, rev, strlen(rev)) != 0)
        return FAIL(error,
                    "%s reads as a commit's ID, but is the name of a ref; give the whole ID, or "
                    "refs/heads/%s",
                    rev, rev);

    /* An annotated tag can point at another tag. */
    for (int i = 0; i < MOST_TAGS && same(object->type, "tag"); i++) {
        const char *id = NULL;
        if (!read_leading_id(walk, object, "object ", &id, error))
            return false;
        if (!git_ask(walk->git, id, error))
            return false;
        if (!receive_expected(walk->pool, walk, id, NULL, object, error))
            return false;
    }
    if (!same(object->type, "commit"))
        return FAIL(error, "%s is a %s, not a commit", rev, object->type);
    return true;
}

static void add_module(Walk *walk, const char *path, const char *commit) {
    Module *module = POOL_NEW(walk->pool, Module);
    *module = (Module){.path = path, .commit = commit};
    VEC_PUSH(walk->pool, &walk->modules, module);
}

static FileKind kind_of_mode(unsigned long mode) {
    if (S_ISLNK(mode))
        return FILE_LINK;
    return mode & S_IXUSR ? FILE_EXECUTABLE : FILE_PLAIN;
}

/* Queues a member to be read. Outside the workspace's folder we need only the folders that lead to
 * it and their .gitattributes files, which apply to the files inside too. */
static bool add_member(Walk *walk, unsigned long mode, TreeMember member, Error *error) {
    const Tree *tree = walk->spool.tree;
    const char *inside = relative_to(member.path, walk->subfolder);
    const bool is_folder = S_ISDIR(mode) || mode == MODE_SUBMODULE;
    const bool is_subfolder = same(member.path, walk->subfolder);
    const bool leads_there = is_subfolder || relative_to(walk->subfolder, member.path);
    if (!tree_tally(&walk->names, tree, &(TreeFile){.path = member.path}, error))
        return false;
    if (!inside && is_folder && !leads_there)
        return true;
    if (!inside && !is_folder && !is_attributes(member.path))
        return true;

    walk->has_subfolder |= is_folder && is_subfolder;
    member.kind = kind_of_mode(mode);
    if (mode == MODE_SUBMODULE)
        add_module(walk, member.path, member.id);
    else if (S_ISDIR(mode))
        VEC_PUSH(walk->pool, &walk->folders, member);
    else if (S_ISREG(mode) || S_ISLNK(mode))
        VEC_PUSH(walk->pool, &walk->files, member);
    else
        return FAIL(error, "%s: %s has the unknown mode %lo", tree->path, member.path, mode);

    if (is_folder && inside)
        return spool_add_folder(&walk->spool, inside, error);
    return true;
}

/* Reads one git tree. Each entry is an octal mode, a space, a name, a NUL and the raw ID. */
static bool read_folder(Walk *walk, TreeMember folder, Error *error) {
    SCOPED_POOL(local);
    const size_t id_size = strlen(folder.id) / 2;
    GitObject object;
    Buf bytes;
    if (!git_ask(walk->git, folder.id, error))
        return false;
    if (!receive_expected(local, walk, folder.id, "tree", &object, error))
        return false;
    if (!load_object(local, walk, &object, &bytes, error))
        return false;

    for (size_t at = 0; at < bytes.size;) {
        char *after_mode = NULL;
        const unsigned long mode = strtoul(bytes.data + at, &after_mode, 8);
        const char *name = after_mode + 1;
        const size_t id_at = at + strlen(bytes.data + at) + 1;
        const bool is_well_formed = *after_mode == ' ' && id_at + id_size <= bytes.size;
        if (!is_well_formed || strchr(name, '/') || strcasecmp(name, ".git") == 0)
            return FAIL(error, "%s: the tree %s has an entry that git would not check out",
                        walk->spool.tree->path, folder.id);
        const TreeMember member = {
            .path = pool_printf(walk->pool, "%s%s%s", folder.path, *folder.path ? "/" : "", name),
            .id = digest_spell(walk->pool, (const unsigned char *)bytes.data + id_at, id_size),
            .module = folder.module};
        if (!add_member(walk, mode, member, error))
            return false;
        at = id_at + id_size;
    }
    return true;
}

/* Passes a file on to the spool, and keeps its first bytes, which may be a Git LFS pointer. */
typedef struct {
    Sink spool;
    Buf start;
} FileCopy;

static bool copy_bytes(void *context, const void *bytes, size_t size, Error *error) {
    FileCopy *copy = context;
    const size_t room = LFS_LARGEST_POINTER - copy->start.size;
    buf_add(&copy->start, bytes, size < room ? size : room);
    return copy->spool.write(copy->spool.context, bytes, size, error);
}

static bool copy_file(Walk *walk, const TreeMember *member, const GitObject *object, TreeFile file,
                      Error *error) {
    SCOPED_POOL(local);
    Module *module = member->module;
    FileCopy copy = {.spool = spool_sink(&walk->spool), .start = buf_new(local)};
    const size_t place = walk->spool.tree->files.count;
    if (!spool_add(&walk->spool, file, NULL, error))
        return false;
    if (!git_read(walk->git, object, (Sink){copy_bytes, &copy}, error))
        return false;

    lfs_note_file(walk->pool, &module->lfs, relative_to(member->path, module->path), place,
                  &copy.start);
    return true;
}

static bool note_attributes(Walk *walk, const TreeMember *member, const Buf *bytes, Error *error) {
    Module *module = member->module;
    walk->attribute_bytes += bytes->size;
    if (walk->attribute_bytes > LARGEST_PARSED)
        return FAIL(error, "%s: its " ATTRIBUTES_FILE " files are past the limit of 64 MiB",
                    walk->spool.tree->path);
    lfs_note_attributes(walk->pool, &module->lfs, relative_to(member->path, module->path), bytes);
    return true;
}

static bool receive_file(Walk *walk, const TreeMember *member, Error *error) {
    SCOPED_POOL(local);
    const Sink sink = spool_sink(&walk->spool);
    GitObject object;
    Buf bytes;
    if (!receive_expected(local, walk, member->id, "blob", &object, error))
        return false;
    TreeFile file = {.path = relative_to(member->path, walk->subfolder),
                     .size = object.size,
                     .kind = member->kind};
    if (member->kind != FILE_LINK && !is_attributes(member->path))
        return copy_file(walk, member, &object, file, error);

    /* A link's target and a .gitattributes file are needed whole, in memory. */
    if (!load_object(local, walk, &object, &bytes, error))
        return false;
    if (is_attributes(member->path) && !note_attributes(walk, member, &bytes, error))
        return false;

    const bool is_outside_workspace = file.path == NULL;
    if (is_outside_workspace)
        return true;
    if (member->kind != FILE_LINK) {
        if (!spool_add(&walk->spool, file, NULL, error))
            return false;
        return sink.write(sink.context, bytes.data, bytes.size, error);
    }

    /* A target that contains a NUL becomes the empty one, which the spool refuses. */
    file.size = 0;
    file.target = strlen(bytes.data) == bytes.size ? bytes.data : "";
    return spool_add(&walk->spool, file, NULL, error);
}

/* Asks for several files ahead, so that git does not wait for us between them. */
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

/* Reads all that is queued. Reading a folder queues its members in turn. */
static bool read_members(Walk *walk, Error *error) {
    for (size_t i = 0; i < walk->folders.count; i++)
        if (!read_folder(walk, walk->folders.items[i], error))
            return false;
    if (!read_files(walk, error))
        return false;
    walk->folders.count = 0;
    walk->files.count = 0;
    return true;
}

static Submodules find_submodules(Pool *pool, const Walk *walk) {
    Strings paths = {0};
    for (size_t i = 1; i < walk->modules.count; i++)
        VEC_PUSH(pool, &paths, walk->modules.items[i]->path);
    return submodules_find(pool, &walk->repository, &paths);
}

static bool enter_submodule(Walk *walk, Module *module, Error *error) {
    TreeMember top = {.path = module->path, .module = module};
    GitObject commit;
    if (!git_ask(walk->git, module->commit, error))
        return false;
    if (!receive_expected(walk->pool, walk, module->commit, "commit", &commit, error)) {
        error_add_context(error, "the submodule %s", module->path);
        return FAIL_ADVISING(error,
                             "Run `git submodule update --init --recursive` at that commit. Into "
                             "a bare repository, `git fetch URL %s` from the submodule's own.",
                             module->commit);
    }
    if (!read_leading_id(walk, &commit, "tree ", &top.id, error))
        return false;
    VEC_PUSH(walk->pool, &walk->folders, top);
    return true;
}

/* Reads the modules from number `first` on. Their own submodules are appended to walk->modules. */
static bool read_submodules(Walk *walk, size_t first, Error *error) {
    SCOPED_POOL(local);
    const Submodules modules = find_submodules(local, walk);
    if (!git_start_with(local, walk->project, walk->source, &modules, &walk->git, error))
        return false;
    for (size_t i = first; i < walk->modules.count; i++)
        if (!enter_submodule(walk, walk->modules.items[i], error))
            return false;
    return read_members(walk, error);
}

static bool read_all_modules(Walk *walk, const char *top, Error *error) {
    add_module(walk, "", walk->spool.tree->commit);
    VEC_PUSH(walk->pool, &walk->folders,
             (TreeMember){.path = "", .id = top, .module = walk->modules.items[0]});
    if (!read_members(walk, error))
        return false;

    /* Each round reads one more level of submodules. */
    for (size_t done = 1, depth = 0; done < walk->modules.count; depth++) {
        const size_t first = done;
        done = walk->modules.count;
        if (depth == DEEPEST_SUBMODULE)
            return FAIL(error, "%s: its submodules lie more than %d deep", walk->spool.tree->path,
                        DEEPEST_SUBMODULE);
        if (!read_submodules(walk, first, error))
            return false;
    }

    const Submodules modules = find_submodules(walk->pool, walk);
    EACH (module, walk->modules)
        if (!lfs_fill(walk->project, walk->source, &modules.folders, &(*module)->lfs, &walk->spool,
                      error))
            return false;
    return true;
}

/* Replaces `top` with the tree of the commit merged into source.into. After a real merge, walk->git
 * is the git that merged, since only it has the new objects. */
static bool merge_into_target(Walk *walk, const char **top, Error *error) {
    const Source source = walk->source;
    Tree *tree = walk->spool.tree;
    const char *ignored = NULL;
    GitObject target;
    GitObject merged;
    if (!resolve_commit(walk, source.into, &target, error))
        return false;
    /* Reading the commit checks it against its ID. */
    if (!read_leading_id(walk, &target, "tree ", &ignored, error))
        return false;
    /* A fast-forward leaves the tree as it is. Skip the merge, which packs the whole history. */
    if (ancestry_is_near(walk->git, target.id, tree->commit))
        return true;

    const GitMerge commits = {.from = tree->commit, .into = target.id};
    if (!git_start(walk->pool, walk->project, source, commits, &walk->git, error))
        return false;
    if (!git_ask(walk->git, GIT_MERGED, error))
        return false;
    if (!git_receive(walk->pool, walk->git, GIT_MERGED, &merged, error))
        return false;
    if (!load_object(walk->pool, walk, &merged, &(Buf){0}, error))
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
    Walk walk = {.pool = local, .project = project, .source = source, .subfolder = ""};
    const char *top = NULL;
    GitObject commit;
    if (!repository_find_around(local, project, source.workspace, &walk.repository, error))
        return false;
    walk.has_subfolder = same(source.workspace, walk.repository.top);
    if (!walk.has_subfolder)
        walk.subfolder = path_below(source.workspace, walk.repository.top);

    if (!git_start(local, project, source, (GitMerge){0}, &walk.git, error))
        return false;
    const char *name = pool_printf(pool, "%s at %s", source.workspace, rev);
    if (!spool_start(pool, project->cache.real, name, &walk.spool, error))
        return false;
    if (!resolve_commit(&walk, rev, &commit, error))
        return false;
    if (!read_leading_id(&walk, &commit, "tree ", &top, error))
        return false;

    walk.spool.tree->repository = source.workspace;
    walk.spool.tree->commit = pool_printf(pool, "%s", commit.id);

    if (source.into && !merge_into_target(&walk, &top, error))
        return false;
    if (!read_all_modules(&walk, top, error))
        return false;
    if (!walk.has_subfolder && !source.may_be_new)
        return FAIL(error, "%s at %s has no folder %s", walk.repository.top, rev, walk.subfolder);
    return spool_finish(&walk.spool, tree, error);
}
