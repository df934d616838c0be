/* JSON at the edges: jansson holds the values, and the canonical form (RFC 8785, for integers only)
 * is ours.
 *
 * Values nest by giving themselves to their parent ("o" in a format, json_put, json_push); the
 * outermost one goes to a pool. Strings must be UTF-8: clean untrusted ones first. */
#pragma once

#include "base/buf.h"
#include "base/digest.h"
#include "base/error.h"
#include "base/vec.h"

#include <jansson.h>

/* The largest integer that every JSON reader takes exactly. */
#define JSON_MAX_INTEGER (((uint64_t)1 << 53) - 1)

json_t *json_own(Pool *pool, json_t *value);
/* json_pack that cannot fail. */
json_t *json_build(const char *format, ...);
void json_put(json_t *object, const char *key, json_t *value);
void json_push(json_t *array, json_t *value);
json_t *json_strings(const Strings *list);
json_t *json_count(uint64_t count);
/* A string, or null for NULL. */
json_t *json_text_or_null(const char *text);

MUST_CHECK bool json_write_canonical(Buf *out, json_t *value, Error *error);
/* The canonical form of a value that this program built. Frees the value. */
Buf json_canonical(Pool *pool, json_t *value);
/* The digest of that form. Frees the value. */
Digest json_digest(json_t *value);
/* Reads bytes that must be the canonical form of their own value. */
MUST_CHECK bool json_read_canonical(Pool *pool, const char *bytes, size_t size, json_t **value,
                                    Error *error);

/* Typed members. Each is false if the member is absent or of another form. */
MUST_CHECK bool json_get_text(const json_t *object, const char *key, const char **text);
MUST_CHECK bool json_get_count(const json_t *object, const char *key, uint64_t *count);
MUST_CHECK bool json_get_digest(const json_t *object, const char *key, Digest *digest);
MUST_CHECK bool json_get_strings(Pool *pool, const json_t *object, const char *key, Strings *list);
