/* The files of an intent, and the one text that is approved and stored for them all.
 *
 * That of a Markdown file is the file's own. That of a folder or a feature file has each file's
 * text after a line that gives its path. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/vec.h"

#define INTENT_LARGEST_FILE (4 * MIB)
/* In a folder of specs, the file for promises that belong to none of them. */
#define INTENT_OWN_FILE "intent.md"

typedef struct {
    const char *path; /* below the folder; "" for a Markdown file that is the whole intent */
    Buf text;
    size_t lines_before; /* in the text of them all */
} IntentFile;

typedef VEC(IntentFile) IntentFiles;

/* Without a byte-order mark, and with LF line ends: an editor's choice of those is no change. */
MUST_CHECK bool intent_files_normalize(Pool *pool, const char *file, const Buf *bytes, Buf *text,
                                       Error *error);
/* The text of the file or folder at `path`. */
MUST_CHECK bool intent_files_join(Pool *pool, const char *path, Buf *text, Error *error);
IntentFiles intent_files_split(Pool *pool, const Buf *text);

bool intent_files_is_gherkin(const char *path);
/* Whether its folder gives it its name, as with "001-login/spec.md". */
bool intent_files_is_named_by_folder(const char *path);
