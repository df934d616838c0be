/* What the rows of runner.h share when they plan a run. */
#pragma once

#include "examiner/runners/runner.h"

/* Declares `name` as a string with the text of one of Warrant's source files, which the assembler
 * includes. */
#define RUNNER_EMBED(name, path)                                                                   \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection");        \
    extern const char(name)[] __attribute__((visibility("hidden")))

/* Options for a check that runs in `folder` of the tree, with no arguments, given files or secret
 * yet. */
RunnerOptions runner_options_new(Pool *pool, const Tree *tree, const char *folder);
bool runner_has(const RunnerOptions *options, const char *path);
/* Empty for a file that is absent, a link, or too large to be source code. */
MUST_CHECK bool runner_load(Pool *pool, const RunnerOptions *options, const char *path, Buf *text,
                            Error *error);
/* For `detect`: whether the file can be read, and has `word` in it. */
bool runner_mentions(const RunnerOptions *options, const char *path, const char *word);

/* Twelve lowercase letters that nobody in a cell can foresee. */
const char *runner_fresh_name(Pool *pool, RunnerOptions *options);
void runner_add_file(Pool *pool, RunnerFiles *files, const char *path, const char *text);
/* The pattern of fnmatch that matches only `text`. */
const char *runner_literal(Pool *pool, const char *text);
/* The folder of a path, ready to have a name put after it: "" or "a/b/". */
const char *runner_folder_of(Pool *pool, const char *path);
/* The folder, in that form, that has the most of `paths`; or `otherwise` if there are none. */
const char *runner_commonest_folder(Pool *pool, const Strings *paths, const char *otherwise);
