/* The few kinds of mount from which the staging root and the cells are built. Each makes its own
 * mount point, and any folders above it. */
#pragma once

#include "base/error.h"

/* The kernel's MOUNT_ATTR_ values. */
typedef enum {
    MOUNT_READ_ONLY = 0x1,
    MOUNT_NO_SETUID = 0x2,
    MOUNT_NO_DEVICES = 0x4,
    MOUNT_NO_EXEC = 0x8,
    MOUNT_NO_LINKS = 0x200000,
    MOUNT_SEALED = MOUNT_READ_ONLY | MOUNT_NO_SETUID | MOUNT_NO_DEVICES,
} MountRules;

/* Shows a file or a folder, with all that is mounted in it, at `target`. */
MUST_CHECK bool mount_bind(const char *source, const char *target, unsigned rules, Error *error);
/* Adds rules to the one mount at `target`. */
MUST_CHECK bool mount_restrict(const char *target, unsigned rules, Error *error);
/* Mounts a new file system of this type, always with MS_NOSUID. */
MUST_CHECK bool mount_fresh(const char *type, const char *target, unsigned long flags,
                            const char *options, Error *error);
/* A disk in memory, which counts as full only once more than `size` bytes are on it. */
MUST_CHECK bool mount_disk(const char *target, uint64_t size, Error *error);
/* Shows the folders `lower`, topmost first between colons, with changes going to `disk`/upper. */
MUST_CHECK bool mount_overlay(const char *lower, const char *disk, const char *target,
                              Error *error);
MUST_CHECK bool mount_symlink(const char *text, const char *path, Error *error);

/* Puts an empty folder, or an unreadable file, over whatever is at `path`. */
MUST_CHECK bool mount_cover(const char *path, Error *error);

/* A private copy of the mounts at `source`, attached nowhere. Its IDs are mapped by the user
 * namespace `users`, unless that is -1. The cause is in errno. */
MUST_CHECK bool mount_copy(const char *source, int users, unsigned rules, int *tree);
MUST_CHECK bool mount_attach(int tree, const char *target, Error *error);

/* Makes the mount at `root` the root, with the old one at `old` inside it until mount_detach. */
MUST_CHECK bool mount_pivot(const char *root, const char *old, Error *error);
MUST_CHECK bool mount_detach(const char *old, Error *error);
