#include "policy/json_decode.h"

#include "base/common_types.h"

#include <string.h>

bool decode_members(Pool *pool, json_t *object, const StoredMember *members, void *target) {
    if (!json_is_object(object))
        return false;
    for (const StoredMember *member = members; member->key; member++) {
        json_t *value = json_object_get(object, member->key);
        if (!value || json_is_null(value))
            continue;
        if (!member->decode(pool, member, value, (char *)target + member->offset))
            return false;
    }
    return true;
}

bool decode_text(Pool *pool, const StoredMember *member, json_t *value, void *slot) {
    (void)member;
    if (!json_is_string(value))
        return false;
    *(const char **)slot = pool_printf(pool, "%s", json_string_value(value));
    return true;
}

bool decode_name(Pool *pool, const StoredMember *member, json_t *value, void *slot) {
    if (!decode_text(pool, member, value, slot))
        return false;
    return is_identifier(json_string_value(value));
}

bool decode_texts(Pool *pool, const StoredMember *member, json_t *value, void *slot) {
    Strings list = {0};
    for (size_t i = 0; i < json_array_size(value); i++) {
        const char *text = NULL;
        if (!decode_text(pool, member, json_array_get(value, i), &text))
            return false;
        VEC_PUSH(pool, &list, text);
    }
    *(Strings *)slot = list;
    return json_is_array(value);
}

bool decode_digest(Pool *pool, const StoredMember *member, json_t *value, void *slot) {
    (void)pool;
    (void)member;
    return json_is_string(value) && digest_parse(json_string_value(value), slot);
}

bool decode_flag(Pool *pool, const StoredMember *member, json_t *value, void *slot) {
    (void)pool;
    (void)member;
    *(bool *)slot = json_is_true(value);
    return json_is_boolean(value);
}

bool decode_count(Pool *pool, const StoredMember *member, json_t *value, void *slot) {
    uint64_t *count = slot;
    (void)pool;
    if (member->names && term_find(member->names, json_string_value(value)) >= 0) {
        *count = UINT64_MAX;
        return true;
    }
    if (!json_is_integer(value) || json_integer_value(value) < 0)
        return false;
    *count = (uint64_t)json_integer_value(value);
    return member->most == 0 || *count <= member->most;
}

bool decode_term(Pool *pool, const StoredMember *member, json_t *value, void *slot) {
    const int term = term_find(member->names, json_string_value(value));
    (void)pool;
    _Static_assert(sizeof(Strength) == sizeof term, "an enum is stored as an int");
    memcpy(slot, &term, sizeof term);
    return term >= 0;
}

bool decode_either(Pool *pool, const StoredMember *member, json_t *value, void *slot) {
    const int term = term_find(member->names, json_string_value(value));
    (void)pool;
    *(bool *)slot = term == 1;
    return term >= 0;
}

bool decode_object(Pool *pool, const StoredMember *member, json_t *value, void *slot) {
    return decode_members(pool, value, member->members, slot);
}

bool decode_list(Pool *pool, const StoredMember *member, json_t *value, void *slot) {
    const size_t count = json_array_size(value);
    if (!json_is_array(value) || (member->most > 0 && count > member->most))
        return false;
    /* Every VEC has this layout. */
    const VEC(char) list = {
        .items = pool_alloc(pool, count, member->size), .count = count, .capacity = count};
    for (size_t i = 0; i < count; i++)
        if (!decode_members(pool, json_array_get(value, i), member->members,
                            list.items + i * member->size))
            return false;
    memcpy(slot, &list, sizeof list);
    return true;
}
