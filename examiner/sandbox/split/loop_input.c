#include "examiner/sandbox/split/loop_input.h"

#include "base/file.h"
#include "base/path.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* A pipe does not tell who has read from it, but bash tries to seek before each `read`. */
void loop_input_note_seek(Pool *pool, LoopInput *input, const FileUse *use) {
    SCOPED_POOL(local);
    if (same(path_name(syscall_watch_link(local, use, "exe")), "bash"))
        (void)map_add(pool, &input->pipes, syscall_watch_link(local, use, "fd/0"));
}

static bool is_partly_read(const LoopInput *input, const FileUse *use) {
    SCOPED_POOL(local);
    const char *name = syscall_watch_link(local, use, "fd/0");
    if (starts_with(name, "pipe:"))
        return map_get(&input->pipes, name) != NULL;
    if (*name != '/' || same(name, "/dev/null"))
        return false;

    /* A file has been read from if its offset is not 0. */
    const char *path = pool_printf(local, "/proc/%d/fdinfo/0", use->process);
    Buf fdinfo;
    Error ignored;
    if (!file_read(local, path, MIB, &fdinfo, &ignored))
        return false;
    return !starts_with(fdinfo.data, "pos:\t0\n");
}

static bool make_substitute(LoopInput *input) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    SCOPED_FD int writing_end = ends[1];
    input->substitute = ends[0];
    return fd_write(writing_end, "\n", 1);
}

bool loop_input_withhold(LoopInput *input, int listener, const FileUse *use, Error *error) {
    if (!is_partly_read(input, use))
        return true;
    if (input->substitute < 0 && !make_substitute(input))
        return FAIL_ERRNO(error, "cannot make a pipe");
    if (!syscall_watch_replace_input(listener, use, input->substitute))
        return FAIL_ERRNO(error, "cannot keep the check's input from the program");
    return true;
}

bool loop_input_check(const LoopInput *input, Error *error) {
    if (input->substitute < 0)
        return true;
    int unread = 0;
    if (ioctl(input->substitute, FIONREAD, &unread) == 0 && unread > 0)
        return true;
    return FAIL(error,
                "a program in the workspace's cell tried to read a standard input that the "
                "check had begun to read itself, such as a loop's list of cases.\n"
                "Give it an input of its own, as in `program </dev/null`. To hand it the rest "
                "on purpose, write `cat | program`.");
}
