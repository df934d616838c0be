/* Reads stored JSON into structs, by tables that say where each member goes.
 *
 * It checks only that each value has the right type and fits its struct member. What a principal
 * may write is decided by the readers of the YAML. So those can become stricter in a later release
 * without making an old ledger unreadable. */
#pragma once

#include "base/json.h"

typedef struct StoredMember StoredMember;

/* False if the value has another form. */
typedef bool DecodeValue(Pool *pool, const StoredMember *member, json_t *value, void *slot);

/* A table of members ends with a NULL key. */
struct StoredMember {
    const char *key;
    DecodeValue *decode;
    size_t offset;
    const StoredMember *members; /* of an object, or of each item of a list */
    size_t size;                 /* of such an item */
    uint64_t most;               /* of a count or of a list's items; 0 for any */
    const char *const *names;    /* of an enum's values; or the word that stands for no bound */
};

/* Spans of time are added to times, so they need some bound. */
#define MOST_SECONDS ((uint64_t)UINT32_MAX)
#define AT(type, member) .offset = offsetof(type, member)
#define LIST_OF(type, table) .members = (table), .size = sizeof(type)

/* Members that are absent or null leave `target` as it was. Members that the table lacks are
 * skipped. The caller notices those when the decoded value gives another digest. */
MUST_CHECK bool decode_members(Pool *pool, json_t *object, const StoredMember *members,
                               void *target);

DecodeValue decode_text;   /* const char * */
DecodeValue decode_name;   /* the same, for an identifier */
DecodeValue decode_texts;  /* Strings */
DecodeValue decode_digest; /* Digest */
DecodeValue decode_flag;   /* bool */
DecodeValue decode_count;  /* uint64_t; UINT64_MAX for one of `names` */
DecodeValue decode_term;   /* an enum */
DecodeValue decode_either; /* bool: true for the second of two `names` */
DecodeValue decode_object; /* what `members` describes */
DecodeValue decode_list;   /* a VEC of what `members` describes */
