/* What extras add to warrant.yaml. An extra may have one key at the top, whose value only it
 * understands. Three keys further down are read by the core, and need an extra to take effect. */
#pragma once

#include "policy/baseline.h"
#include "policy/json_decode.h"
#include "policy/yaml_schema.h"

/* How an extra handles its key. The value is kept in the policy's `extra_values`, and is NULL there
 * if it has only its defaults. */
typedef struct PolicyKey {
    /* These two write the value to a slot of the type `const void *`. */
    ReadValue *read;
    DecodeValue *decode;
    /* The value as it is digested and stored. */
    json_t *(*json)(const void *value);
    /* Checks a principal's value against the rest of the baseline. May be NULL. */
    bool (*check)(const Reader *reader, const Baseline *baseline);
    /* Whether a stored value has all that its users take for granted. May be NULL. */
    bool (*is_whole)(const Baseline *baseline);
} PolicyKey;

ReadValue read_extra_key; /* Policy */
MUST_CHECK bool extra_keys_check(const Reader *reader, const Baseline *baseline);
void extra_keys_put(json_t *json, const Policy *policy);

/* Fails if the policy has a key, at any depth, whose extra was left out of this build. */
MUST_CHECK bool extra_keys_require(const Policy *policy, Error *error);
/* Likewise fails for the top-level keys of a stored policy, before it is decoded. */
MUST_CHECK bool extra_keys_require_stored(const json_t *stored, Error *error);
/* Call it once the rest of the baseline is decoded. False if a value is malformed. */
MUST_CHECK bool extra_keys_decode(Pool *pool, json_t *stored, Baseline *baseline);
