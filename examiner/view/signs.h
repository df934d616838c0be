/* What a snapshot shows of which of its files a build made. The builder can forge these signs, or
 * hide them, so none lets a check read what setup wrote. */
#pragma once

#include "base/file.h"
#include "base/ignore.h"
#include "base/index.h"

typedef struct {
    Pool *pool;
    const char *snapshot;
    Ignore bookkeeping;
    Index targets; /* of make or ninja */
    bool has_sources;
    Index source_stems;
} Signs;

typedef struct GitIgnore GitIgnore;

/* What holds for all below one folder. */
typedef struct {
    const GitIgnore *ignored;
    bool is_a_tools; /* a build tool has marked it, or a folder above it, as its own */
} FolderSigns;

/* Reads the lists that build.sh has left in the folder `lists`, if it is there. */
MUST_CHECK bool signs_read_targets(Signs *signs, const char *lists, Error *error);
/* The signs of the snapshot's folder `path`, which holds `names`, given those of its parent. */
FolderSigns signs_of_folder(const Signs *signs, FolderSigns parent, const char *path,
                            const Strings *names);
/* Whether the snapshot's `path` is a product that a check might run. */
MUST_CHECK bool signs_show_product(Signs *signs, const FolderSigns *folder, const char *path,
                                   bool *is_product, Error *error);
