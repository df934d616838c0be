#include "builder/git/private_repo.h"

#include "base/path.h"
#include "builder/git/settings.h"
#include "examiner/sandbox/paths.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

PRINTF_LIKE(4, 5)
static bool put_text(Unpacker *unpacker, const char *path, Error *error, const char *format, ...) {
    SCOPED_POOL(local);
    Buf text = buf_new(local);
    va_list arguments;
    va_start(arguments, format);
    buf_vprintf(&text, format, arguments);
    va_end(arguments);
    return unpack_file(unpacker, path, FILE_PLAIN, &text, error);
}

/* Appends nothing if the file cannot be opened, as when it is absent or a link. */
static bool append_file(const char *folder, const char *path, Buf *content, Error *error) {
    SCOPED_FD int top = open(folder, O_PATH | O_CLOEXEC);
    SCOPED_FD int fd = fd_open_beneath(top, path, O_RDONLY | O_NONBLOCK);
    if (fd < 0)
        return true;
    if (!fd_read(fd, GIB, content))
        return FAIL_ERRNO(error, "cannot read %s/%s", folder, path);
    return true;
}

static bool copy_file(Unpacker *files, const char *folder, const char *path, Error *error) {
    SCOPED_POOL(local);
    Buf content = buf_new(local);
    if (!append_file(folder, path, &content, error))
        return false;
    if (content.size == 0)
        return true;
    return unpack_file(files, path, FILE_PLAIN, &content, error);
}

static bool put_config(Unpacker *files, const AgentGit *git, const char *author, Error *error) {
    SCOPED_POOL(local);
    const char *format = NULL;
    if (!plumbing_ask(local, git, "rev-parse --show-object-format", &format, error))
        return false;

    Buf config = buf_new(local);
    buf_puts(&config, "[core]\nrepositoryformatversion = 1\n[gc]\nauto = 0\n");
    buf_printf(&config, "[extensions]\nobjectformat = %s\n", format);
    if (author)
        buf_printf(&config, "[user]\nname = %s\nemail = %s@warrant.invalid\n", author, author);
    if (!settings_add_content(git, &config, error))
        return false;
    return unpack_file(files, "config", FILE_PLAIN, &config, error);
}

static bool put_excludes(Unpacker *files, const Stage *stage, const AgentGit *git, Error *error) {
    SCOPED_POOL(local);
    Buf patterns = buf_new(local);
    /* The last pattern that matches decides, and git ranks info/exclude above the global file. */
    if (!settings_add_ignored(stage, git, &patterns, error))
        return false;
    if (!append_file(git->real.common, "info/exclude", &patterns, error))
        return false;
    return unpack_file(files, "info/exclude", FILE_PLAIN, &patterns, error);
}

static bool put_settings(Unpacker *files, const Stage *stage, const AgentGit *git,
                         const char *author, Error *error) {
    if (!put_config(files, git, author, error))
        return false;
    if (!put_excludes(files, stage, git, error))
        return false;
    if (!copy_file(files, git->real.common, "info/attributes", error))
        return false;
    return copy_file(files, git->real.own, "info/sparse-checkout", error);
}

static bool put_head(Unpacker *files, const AgentGit *git, Error *error) {
    if (same(git->branch, "HEAD"))
        return put_text(files, "HEAD", error, "%s\n", git->head);
    return put_text(files, "HEAD", error, "ref: %s\n", git->branch);
}

static bool put_start_ids(Unpacker *files, const AgentGit *git, Error *error) {
    SCOPED_POOL(local);
    const Strings refs =
        strings_split(local, pool_printf(local, "%s\n%s", git->head, git->refs), '\n');
    Buf ids = buf_new(local);
    EACH (ref, refs)
        buf_printf(&ids, "%.*s\n", (int)strcspn(*ref, " "), *ref);
    return unpack_file(files, PRIVATE_START, FILE_PLAIN, &ids, error);
}

static bool put_index(Unpacker *files, const AgentGit *git, Error *error) {
    SCOPED_POOL(local);
    const char *shared_index = NULL;
    if (!copy_file(files, git->real.own, "index", error))
        return false;
    /* A split index keeps most of its entries in a second file. */
    if (!plumbing_ask(local, git, "rev-parse --shared-index-path", &shared_index, error))
        return false;
    if (*shared_index == '\0')
        return true;
    return copy_file(files, git->real.own, path_name(shared_index), error);
}

static bool put_state(Unpacker *files, const AgentGit *git, Error *error) {
    if (!put_head(files, git, error))
        return false;
    if (!put_text(files, "packed-refs", error, "%s%s", git->refs, *git->refs ? "\n" : ""))
        return false;
    /* Git recognises a repository only if it has the folder refs. */
    if (!put_text(files, "refs/.keep", error, "%s", ""))
        return false;
    if (!put_start_ids(files, git, error))
        return false;
    if (!put_index(files, git, error))
        return false;
    return copy_file(files, git->real.common, "shallow", error);
}

static void add_mount(Stage *stage, const char *source, const char *target, bool is_writable) {
    const LiveMount live = {.mount = {.source = source, .target = target, .in_home = ""},
                            .is_writable = is_writable};
    VEC_PUSH(stage->pool, &stage->plan.live, live);
}

/* Covers `dot_git` with a file that points to the private repository. */
static bool add_pointer_file(Stage *stage, const AgentGit *git, const char *dot_git, Error *error) {
    const char *pointer = pool_printf(stage->pool, "%s.file", git->stand_in.source);
    const char *text = pool_printf(stage->pool, "gitdir: %s\n", git->stand_in.target);
    add_mount(stage, pointer, dot_git, false);
    if (!file_create(pointer, text, strlen(text), 0644, error))
        return false;
    if (stage->owner != UNPACK_OWN && chown(pointer, stage->owner, stage->owner) != 0)
        return FAIL_ERRNO(error, "cannot hand over %s", pointer);
    return true;
}

static bool add_mounts(Stage *stage, const AgentGit *git, bool is_writable, Error *error) {
    const char *dot_git = path_join(stage->pool, git->work_tree, ".git");
    const bool is_folder = same(git->real.own, dot_git);
    add_mount(stage, git->objects.source, git->objects.target, false);
    if (is_folder) {
        add_mount(stage, git->stand_in.source, dot_git, is_writable);
        return true;
    }

    /* The kernel mounts only a file over a file, so the private repository goes elsewhere. */
    add_mount(stage, git->stand_in.source, git->stand_in.target, is_writable);
    return add_pointer_file(stage, git, dot_git, error);
}

/* To show the agent borrowed objects we would have to mount the repository that lends them, and
 * that could be any repository, even the control side's. */
static bool check_not_borrowing(const AgentGit *git, Error *error) {
    SCOPED_POOL(local);
    const char *list = path_join(local, git->objects.source, "info/alternates");
    struct stat status;
    if (stat(list, &status) != 0 || status.st_size == 0)
        return true;
    error_set(error, "%s borrows objects from another repository, which an agent is not shown",
              git->work_tree);
    return FAIL_ADVISING(error, "Run `git repack -a -d` there, then remove %s.", list);
}

bool private_git_prepare(Stage *stage, AgentGit *git, const char *author, Error *error) {
    SCOPED_POOL(local);
    Pool *pool = stage->pool;
    /* There may be several read-only repositories, so each gets a number. */
    const char *suffix = author ? "" : pool_printf(local, "-%zu", stage->plan.live.count);
    git->stand_in =
        (SandboxMount){.source = pool_printf(pool, "%s/git%s", stage->plan.folder, suffix),
                       .target = pool_printf(pool, CELL_OWN "/git%s", suffix),
                       .in_home = ""};
    git->objects = (SandboxMount){.source = path_join(pool, git->real.common, "objects"),
                                  .target = pool_printf(pool, CELL_OWN "/objects%s", suffix),
                                  .in_home = ""};

    const char *listing =
        "for-each-ref --format=%(objectname)%20%(refname) refs/heads refs/tags refs/remotes";
    if (!check_not_borrowing(git, error))
        return false;
    if (!plumbing_read_head(pool, git, error))
        return false;
    if (!plumbing_ask(pool, git, listing, &git->refs, error))
        return false;

    Unpacker *files = NULL;
    if (!unpack_start(local, git->stand_in.source, stage->owner, 0755, &files, error))
        return false;
    if (!put_text(files, "objects/info/alternates", error, "%s\n", git->objects.target))
        return false;
    if (!put_settings(files, stage, git, author, error))
        return false;
    if (!put_state(files, git, error))
        return false;
    return add_mounts(stage, git, author != NULL, error);
}
