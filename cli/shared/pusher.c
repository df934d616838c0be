#include "cli/shared/pusher.h"

#include "base/digest.h"
#include "base/file.h"

#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The variables in which servers name the pusher. Where a server gives both a name and a number,
 * the number is taken, since users can change their names. */
static const char *const VARIABLES[] = {
    "REMOTE_USER",     /* git-http-backend, or a line of authorized_keys */
    "GL_ID",           /* GitLab */
    "GITEA_PUSHER_ID", /* Gitea and Forgejo */
    "GL_USER",         /* gitolite */
};

/* Under ExposeAuthInfo, sshd names the key in a file. That tells apart those who share an account.
 */
static const char *name_by_key(Pool *pool) {
    const char *path = getenv("SSH_USER_AUTH");
    Buf methods;
    Error none;
    if (!path || !file_read(pool, path, MIB, &methods, &none))
        return NULL;
    const Strings lines = strings_split(pool, methods.data, '\n');
    EACH (line, lines) {
        const Strings words = strings_split(pool, *line, ' ');
        if (words.count < 3 || !same(words.items[0], "publickey"))
            continue;
        const Digest key = digest_of(words.items[2], strlen(words.items[2]));
        return pool_printf(pool, "key-%s", digest_short(pool, &key));
    }
    return NULL;
}

static const char *name_by_account(Pool *pool) {
    const struct passwd *account = getpwuid(getuid());
    if (account)
        return pool_printf(pool, "%s", account->pw_name);
    return pool_printf(pool, "%u", getuid());
}

const char *pusher_name(Pool *pool, const char *given) {
    for (size_t i = 0; i < LENGTH(VARIABLES); i++) {
        const char *name = getenv(VARIABLES[i]);
        if (name && *name)
            return name;
    }
    const char *key = name_by_key(pool);
    if (key)
        return key;
    return given ? given : name_by_account(pool);
}
