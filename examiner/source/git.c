#include "examiner/source/git.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "examiner/prepare/staging_folder.h"

#include <inttypes.h>
#include <openssl/evp.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    BLOCK_SIZE = 128 * 1024,
    LONGEST_LINE = 8192,
    PATIENCE_SECONDS = 30,
    SHA1_DIGITS = 40,
    SHA256_DIGITS = 64
};

static const char READING_OBJECTS[] = "exec git cat-file --batch";

struct Git {
    const char *workspace;
    bool is_merging; /* a merge may print nothing for a long time */
    GitCell *cell;
    Buf received;
    size_t used; /* how many bytes of `received` have been consumed */
};

static bool start_task(Pool *pool, const Project *project, Source source, GitTask task, Git **git,
                       Error *error) {
    GitCell *cell = NULL;
    if (!git_cell_start(pool, project, source, task, &cell, error))
        return false;
    *git = POOL_NEW(pool, Git);
    **git = (Git){.workspace = source.workspace,
                  .is_merging = task.merge.from != NULL,
                  .cell = cell,
                  .received = buf_new(pool)};
    return true;
}

bool git_start(Pool *pool, const Project *project, Source source, GitMerge merge, Git **git,
               Error *error) {
    return start_task(pool, project, source, (GitTask){.command = READING_OBJECTS, .merge = merge},
                      git, error);
}

bool git_start_with(Pool *pool, const Project *project, Source source, const Submodules *modules,
                    Git **git, Error *error) {
    return start_task(pool, project, source,
                      (GitTask){.command = READING_OBJECTS, .modules = *modules}, git, error);
}

/* Git has ended too early. Fails with the last line that it printed. */
static bool fail_with_gits_message(const Git *git, Error *error) {
    SCOPED_POOL(local);
    const JobHandle *job_handle = &git->cell->job_handle;
    if (shutdown(git->cell->stream, SHUT_RDWR) != 0)
        return FAIL(error, "lost git, reading %s", git->workspace);
    if (!sandbox_await(job_handle, error))
        return FAIL(error, "lost git, reading %s", git->workspace);

    Outcome outcome;
    sandbox_collect(job_handle, &outcome);
    if (outcome.cause == CAUSE_SANDBOX) {
        *error = outcome.detail;
        return stage_no_sandbox(error);
    }

    Buf output = buf_new(local);
    if (!sandbox_read_output(job_handle, &output, error))
        return false;
    const Strings lines = strings_split(local, output.data, '\n');
    const char *why = lines.count > 0 ? lines.items[lines.count - 1] : outcome.detail.text;
    return FAIL(error, "git cannot %s %s: %s", git->is_merging ? "merge in" : "read",
                git->workspace, why);
}

bool git_ask(Git *git, const char *name, Error *error) {
    SCOPED_POOL(local);
    const char *line = pool_printf(local, "%s\n", name);
    if (!fd_write(git->cell->stream, line, strlen(line)))
        return fail_with_gits_message(git, error);
    return true;
}

/* Reads more of git's output. It has a deadline, since a FIFO in the place of an object's file
 * would keep git waiting for ever. */
static bool receive_more(Git *git, Error *error) {
    Buf *received = &git->received;
    const uint64_t deadline = clock_ticks() + PATIENCE_SECONDS * UINT64_C(1000);
    struct pollfd event = {.fd = git->cell->stream, .events = POLLIN};
    while (poll(&event, 1, 100) <= 0) {
        if (!interrupt_check(error))
            return false;
        if (clock_ticks() > deadline && !git->is_merging)
            return FAIL(error, "git has read nothing of %s for %d seconds", git->workspace,
                        PATIENCE_SECONDS);
    }

    const size_t kept = received->size - git->used;
    memmove(received->data, received->data + git->used, kept);
    buf_set_size(received, kept);
    git->used = 0;
    const ssize_t size = read(git->cell->stream, buf_reserve(received, BLOCK_SIZE), BLOCK_SIZE);
    if (size <= 0) {
        buf_set_size(received, kept);
        return fail_with_gits_message(git, error);
    }
    buf_set_size(received, kept + (size_t)size);
    return true;
}

static bool receive_line(Pool *pool, Git *git, const char **line, Error *error) {
    for (;;) {
        const char *start = git->received.data + git->used;
        const size_t size = git->received.size - git->used;
        const char *end = memchr(start, '\n', size);
        if (end) {
            *line = pool_copy(pool, start, (size_t)(end - start));
            git->used += (size_t)(end - start) + 1;
            return true;
        }
        if (size > LONGEST_LINE)
            return FAIL(error, "git gave a malformed answer about %s", git->workspace);
        if (!receive_more(git, error))
            return false;
    }
}

bool git_run(Pool *pool, const Project *project, Source source, const char *command,
             const char **line, Error *error) {
    SCOPED_POOL(local);
    Git *git = NULL;
    if (!start_task(local, project, source, (GitTask){.command = command}, &git, error))
        return false;
    return receive_line(pool, git, line, error);
}

bool git_run_lines(Pool *pool, const Project *project, Source source, const char *command,
                   const Buf *input, Strings *lines, Error *error) {
    return git_run_lines_with(pool, project, source, &(Submodules){0}, command, input, lines,
                              error);
}

bool git_run_lines_with(Pool *pool, const Project *project, Source source,
                        const Submodules *modules, const char *command, const Buf *input,
                        Strings *lines, Error *error) {
    SCOPED_POOL(local);
    const GitTask task = {.command = command, .modules = *modules};
    Git *git = NULL;
    if (!start_task(local, project, source, task, &git, error))
        return false;
    if (input && !fd_write(git->cell->stream, input->data, input->size))
        return fail_with_gits_message(git, error);

    for (;;) {
        const char *line = NULL;
        if (!receive_line(pool, git, &line, error))
            return false;
        if (*line == '\0')
            return true;
        VEC_PUSH(pool, lines, line);
    }
}

bool git_receive(Pool *pool, Git *git, const char *name, GitObject *object, Error *error) {
    const char *line = NULL;
    const char *rest = "";
    if (!receive_line(pool, git, &line, error))
        return false;

    /* cat-file answers "ID TYPE SIZE", or else the name and a word such as "missing". */
    const Strings words = strings_split(pool, line, ' ');
    const size_t digits = strspn(line, "0123456789abcdef");
    const bool starts_with_id =
        (digits == SHA1_DIGITS || digits == SHA256_DIGITS) && line[digits] == ' ';
    const bool names_an_object = starts_with_id && words.count == 3;
    if (!names_an_object || !text_number(words.items[2], UINT64_MAX, &object->size, &rest)) {
        error_set(error, "%s: git says that %s is %s", git->workspace, name,
                  words.count > 0 ? words.items[words.count - 1] : "missing");
        return FAIL_ADVISING(
            error,
            "Check its spelling. Nothing is fetched for a partial clone, and objects that are "
            "borrowed from another repository are read only if sandbox.mounts names it.");
    }
    object->id = words.items[0];
    object->type = words.items[1];
    return true;
}

static void free_hash(void *context) {
    EVP_MD_CTX_free(context);
}

static bool cannot_hash(Error *error) {
    return FAIL(error, "OpenSSL cannot hash git's objects");
}

/* An object's ID is the hash of its type, its size and a NUL, followed by its content. */
static bool hash_header(EVP_MD_CTX *hash, const GitObject *object) {
    SCOPED_POOL(local);
    const EVP_MD *algorithm = strlen(object->id) == SHA1_DIGITS ? EVP_sha1() : EVP_sha256();
    const char *header = pool_printf(local, "%s %" PRIu64, object->type, object->size);
    if (EVP_DigestInit_ex2(hash, algorithm, NULL) != 1)
        return false;
    return EVP_DigestUpdate(hash, header, strlen(header) + 1) == 1;
}

bool git_read(Git *git, const GitObject *object, Sink sink, Error *error) {
    SCOPED_POOL(local);
    EVP_MD_CTX *hash = EVP_MD_CTX_new();
    pool_defer(local, free_hash, hash);
    if (!hash || !hash_header(hash, object))
        return cannot_hash(error);

    for (uint64_t left = object->size; left > 0;) {
        if (git->used == git->received.size && !receive_more(git, error))
            return false;
        const char *bytes = git->received.data + git->used;
        const size_t held = git->received.size - git->used;
        const size_t size = held < left ? held : left;
        if (EVP_DigestUpdate(hash, bytes, size) != 1)
            return cannot_hash(error);
        if (!sink.write(sink.context, bytes, size, error))
            return false;
        git->used += size;
        left -= size;
    }

    unsigned char raw[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    if (EVP_DigestFinal_ex(hash, raw, &size) != 1)
        return cannot_hash(error);
    if (!same(digest_spell(local, raw, size), object->id))
        return FAIL(error, "%s: the object %s was altered: it does not hash to its ID",
                    git->workspace, object->id);

    /* cat-file prints a newline after the content. */
    const char *end = NULL;
    return receive_line(local, git, &end, error);
}
