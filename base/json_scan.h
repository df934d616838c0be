/* Walks the members of canonical JSON where it lies, without building values. It is for the bulk
 * of a ledger, which is too long to parse at each gate.
 *
 * It follows the structure, so text inside a string or a nested value is never taken for a member.
 * It stops at whatever is malformed, and does not check what it skips. */
#pragma once

#include "base/digest.h"

/* The bytes of one value, or of what is left of an object or an array. */
typedef struct {
    const char *start;
    const char *end;
} JsonSpan;

/* Each takes the next member or item off an object or an array. False at its end. A key has no
 * quotes. */
bool json_scan_member(JsonSpan *object, JsonSpan *key, JsonSpan *value);
bool json_scan_item(JsonSpan *array, JsonSpan *value);
/* Returns a span from the value of the member `key` to the end of `object`, or an empty span if
 * there is no such member. The value is not walked, so its size costs nothing. */
JsonSpan json_scan_find(JsonSpan object, const char *key);

bool json_span_is(JsonSpan span, const char *text);
/* These are false, and leave an empty text or 0, if the value has another form or does not fit.
 * Escapes stay as they are spelled. */
bool json_span_text(JsonSpan value, char *text, size_t room);
bool json_span_digest(JsonSpan value, Digest *digest);
bool json_span_count(JsonSpan value, uint64_t *count);
