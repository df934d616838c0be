/* Which cgroups count as delegated. */
#include "tests/unit/support.h"

#include "examiner/sandbox/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/xattr.h>

TEST(a_folder_is_delegated_by_its_mark_and_not_by_its_owner) {
    SCOPED_FD int folder = open(".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    ck_assert(!cgroup_is_delegated(folder));
    if (fsetxattr(folder, "user.delegate", "0", 1, 0) != 0) {
        ck_assert_int_eq(errno, ENOTSUP); /* this file system keeps no marks */
        return;
    }
    ck_assert(!cgroup_is_delegated(folder));
    ck_assert_int_eq(fsetxattr(folder, "user.delegate", "1", 1, 0), 0);
    ck_assert(cgroup_is_delegated(folder));
}
