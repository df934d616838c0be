/* The files of an intent, and the single text that is approved and stored for them all.
 *
 * If the intent is one Markdown file, that text is the file's own. For a folder or a feature file,
 * it has each file's text after a marker line that gives the file's path. */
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
    size_t lines_before; /* how many lines of the joined text come before it */
} IntentFile;

typedef VEC(IntentFile) IntentFiles;

/* Removes a byte-order mark and turns line ends into LF, so that an editor's choice of those needs
 * no new approval. Fails unless the bytes are UTF-8. */
MUST_CHECK bool intent_files_normalize(Pool *pool, const char *file, const Buf *bytes, Buf *text,
                                       Error *error);
/* Reads the joined text of the file or folder at `path`. */
MUST_CHECK bool intent_files_join(Pool *pool, const char *path, Buf *text, Error *error);
IntentFiles intent_files_split(Pool *pool, const Buf *text);

bool intent_files_is_gherkin(const char *path);
/* Whether the spec takes its name from its folder, as "001-login/spec.md" does. */
bool intent_files_is_named_by_folder(const char *path);
