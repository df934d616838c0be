/* JSON that other programs have written (I-JSON, RFC 7493), and bytes in it as lowercase hex. */
#pragma once

#include "base/json.h"

enum { HASH_SIZE = 32, HASH_DIGITS = 2 * HASH_SIZE };

/* Reads one I-JSON value, however it is spaced. Its strings may hold NULs. An integer too long for
 * 64 bits arrives as a real, so it has no canonical form. */
MUST_CHECK bool ijson_parse(Pool *pool, const char *bytes, size_t size, json_t **value,
                            Error *error);
/* The value as a C string. Empty if it is no string, or if a NUL would cut it short. */
const char *ijson_word(const json_t *value);
/* The same of an object's member. */
const char *ijson_member(const json_t *object, const char *key);

bool ijson_is_hash(const char *text);
/* False unless `text` spells exactly `size` bytes. */
MUST_CHECK bool ijson_unhex(const char *text, unsigned char *bytes, size_t size);
