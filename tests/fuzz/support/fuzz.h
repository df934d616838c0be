/* What every fuzz target has: libFuzzer's entry point, a way to state an invariant, and files. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

/* Each target defines this. It is called with one input after another, and returns 0. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Ends the run with a find. So does die(), which no input may bring about. */
#define INVARIANT(condition) ((condition) ? (void)0 : fuzz_broken(__FILE__, __LINE__, #condition))
_Noreturn void fuzz_broken(const char *file, int line, const char *condition);

Buf fuzz_buf(Pool *pool, const void *bytes, size_t size);
bool fuzz_same(const Buf *left, const Buf *right);
/* The same text as a Windows editor saves it. */
Buf fuzz_with_crlf(Pool *pool, const Buf *text);
/* Whether the error starts with "FILE:LINE: ". */
bool fuzz_names_line(const Error *error, const char *file);

/* A folder that lasts as long as the process. It starts empty. */
const char *fuzz_folder(void);
/* Writes or replaces a file in that folder, and gives its path. */
const char *fuzz_file(Pool *pool, const char *name, const Buf *content);

enum { TAR_BLOCK = 512 };

/* A target whose inputs are tars defines the first of these to call the second. That mends the sums
 * of the headers, or nearly every change would be refused at that first test. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t fuzz_mutate_tar(uint8_t *data, size_t size, size_t room);
