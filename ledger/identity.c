#include "ledger/identity.h"

#include "base/file.h"
#include "base/path.h"
#include "ledger/entry.h"

#include <string.h>
#include <unistd.h>

enum { FIRST_READ = 4096 };

LedgerIdentity identity_of_lines(const char *lines, size_t size) {
    const char *first_end = memchr(lines, '\n', size);
    if (!first_end)
        return (LedgerIdentity){0};
    const char *second = first_end + 1;
    const char *second_end = memchr(second, '\n', size - (size_t)(second - lines));
    if (!second_end)
        return (LedgerIdentity){0};
    return (LedgerIdentity){.first = digest_of(lines, (size_t)(first_end - lines)),
                            .digest = digest_of(second, (size_t)(second_end - second))};
}

LedgerIdentity identity_read(const char *folder) {
    SCOPED_POOL(local);
    SCOPED_FD int fd = -1;
    LedgerIdentity identity = {0};
    Buf start = buf_new(local);
    Error absent;

    if (!file_open(path_join(local, folder, "ledger.jsonl"), &fd, &absent))
        return identity;
    while (identity.digest.text[0] == '\0' && start.size <= IDENTITY_ENTRY * (ENTRY_LONGEST + 1)) {
        const size_t room = start.size + FIRST_READ;
        const ssize_t size = read(fd, buf_reserve(&start, room), room);
        if (size <= 0)
            break;
        buf_set_size(&start, start.size + (size_t)size);
        identity = identity_of_lines(start.data, start.size);
    }
    return identity;
}
