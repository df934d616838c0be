/* The files of a check folder, and the part of them that one check sees.
 *
 * Every file is hashed once, when the folder is opened. Whoever needs its bytes later gets them
 * through folder_read, which fails unless they are still the bytes that were hashed. */
#pragma once

#include "base/file_tree.h"
#include "base/json.h"
#include "base/map.h"

#define MANIFEST_FILE "checks.yaml"

typedef struct {
    const Tree *tree;
    const TreeFile *file;
    Digest digest; /* of a regular file */
} CheckFile;

/* The files that one name under a check's `files` stands for. Checks share their parts, so a
 * library that many checks name is listed, digested and stored only once. */
typedef struct {
    VEC(const CheckFile *) files; /* sorted by path */
    Digest digest;                /* of folder_part_json */
} Part;

/* All that one check sees. Its parts may overlap. */
typedef struct {
    VEC(const Part *) parts; /* sorted by digest, and distinct */
    Digest digest;           /* of folder_view_json */
} View;

#define EACH_FILE(file, view)                                                                      \
    EACH (part_, (view)->parts)                                                                    \
        EACH (file, (*part_)->files)

typedef struct {
    const Tree *tree;
    VEC(CheckFile) files; /* all but the manifest and the salt, sorted by path */
    Map parts;            /* by name */
} Folder;

MUST_CHECK bool folder_open(Pool *pool, const char *path, Folder **folder, Error *error);
/* Takes a subfolder's files away from the folder, and opens it as one of its own. */
MUST_CHECK bool folder_detach(Pool *pool, Folder *folder, const char *name, Folder **detached,
                              Error *error);
/* The files, subfolders and patterns that `names` lists; everything if it is NULL. */
MUST_CHECK bool folder_view(Pool *pool, Folder *folder, const Strings *names, const View **view,
                            Error *error);
/* Like folder_view, but of any tree, for the inputs of a step of setup. It hashes only the files
 * that are named, and a name may match nothing. */
MUST_CHECK bool folder_select(Pool *pool, const Tree *tree, const Strings *names, View *view,
                              Error *error);
/* Sends the file's bytes to `sink`, and then fails if they differ from those that were hashed. */
MUST_CHECK bool folder_read(const CheckFile *file, Sink sink, Error *error);
json_t *folder_view_json(const View *view);
json_t *folder_part_json(const Part *part);
