#include "ledger/checkpoint.h"

#include "base/text.h"
#include "ledger/base64.h"
#include "ledger/merkle.h"

#include <inttypes.h>
#include <string.h>

#define PROOF_HEADING "c2sp.org/tlog-proof@v1\n"
#define SIGNATURE_MARK "\u2014 "
static const char ED25519 = 1;
enum { HINT_SIZE = 4, MOST_SIGNATURES = 100 };

typedef struct {
    Pool *pool;
    Hasher *hasher;
    RawDigests leaves;
} Leaves;

static bool add_leaf(void *context, const Ledger *ledger, const Line *line, Error *error) {
    Leaves *tree = context;
    (void)ledger;
    (void)error;
    VEC_PUSH(tree->pool, &tree->leaves, merkle_leaf(tree->hasher, line->bytes, line->size));
    return true;
}

static bool read_leaves(Pool *pool, const Ledger *ledger, Leaves *tree, Error *error) {
    *tree = (Leaves){.pool = pool, .hasher = hasher_new(pool)};
    return ledger_revisit(ledger, (LedgerVisitor){add_leaf, tree}, error);
}

static const char *root_text(Pool *pool, const Leaves *tree, size_t count) {
    const RawDigest root = merkle_root(tree->hasher, tree->leaves.items, count);
    return base64_encode(pool, root.bytes, sizeof root.bytes);
}

static const char *origin_of(Pool *pool, const Ledger *ledger) {
    return pool_printf(pool, "warrant/%s", digest_hex(&ledger->state.first));
}

static Buf typed_key(Pool *pool, const Key *key) {
    Buf typed = buf_new(pool);
    buf_add(&typed, &ED25519, 1);
    buf_add(&typed, key_public_bytes(key), KEY_PUBLIC_SIZE);
    return typed;
}

/* Its first bytes tell which key a signature is of. */
static RawDigest key_hint(const char *name, const Key *key) {
    SCOPED_POOL(local);
    Hasher *hasher = hasher_new(local);
    const Buf typed = typed_key(local, key);
    hasher_add(hasher, name, strlen(name));
    hasher_add(hasher, "\n", 1);
    hasher_add(hasher, typed.data, typed.size);
    return hasher_finish_raw(hasher);
}

static void add_note(Buf *out, const Checkpoint *checkpoint, const Key *key) {
    SCOPED_POOL(local);
    const RawDigest hint = key_hint(checkpoint->origin, key);
    Buf body = buf_new(local);
    Buf hinted = buf_new(local);
    Buf signature;
    buf_printf(&body, "%s\n%" PRIu64 "\n%s\n", checkpoint->origin, checkpoint->size,
               checkpoint->root);
    if (!base64_decode(local, key_sign(local, key, &body), &signature))
        die("cannot sign");
    buf_add(&hinted, hint.bytes, HINT_SIZE);
    buf_add(&hinted, signature.data, signature.size);
    buf_printf(out, "%s\n" SIGNATURE_MARK "%s %s\n", body.data, checkpoint->origin,
               base64_encode(local, hinted.data, hinted.size));
}

bool checkpoint_make(Pool *pool, const Ledger *ledger, const Key *key, uint64_t proved,
                     Checkpoint *checkpoint, Error *error) {
    SCOPED_POOL(local);
    const char *origin = origin_of(pool, ledger);
    const RawDigest hint = key_hint(origin, key);
    const Buf typed = typed_key(local, key);
    Buf text = buf_new(pool);
    Leaves tree;
    if (!read_leaves(local, ledger, &tree, error))
        return false;
    *checkpoint =
        (Checkpoint){.origin = origin,
                     .size = tree.leaves.count,
                     .root = root_text(pool, &tree, tree.leaves.count),
                     .verifier = pool_printf(pool, "%s+%s+%s", origin,
                                             digest_spell(local, hint.bytes, HINT_SIZE),
                                             base64_encode(local, typed.data, typed.size))};
    if (proved > 0) {
        const RawDigests path = merkle_path(local, &tree.leaves, proved - 1);
        EACH (hash, path)
            VEC_PUSH(pool, &checkpoint->path, base64_encode(pool, hash->bytes, sizeof hash->bytes));
        buf_printf(&text, PROOF_HEADING "index %" PRIu64 "\n", proved - 1);
        EACH (hash, checkpoint->path)
            buf_printf(&text, "%s\n", *hash);
        buf_puts(&text, "\n");
    }
    add_note(&text, checkpoint, key);
    checkpoint->text = text.data;
    return true;
}

/* A note has no byte-order mark, carriage return or blank end, but a file that was mailed may. */
static char *tidied(Pool *pool, const Buf *bytes) {
    Buf text = buf_new(pool);
    for (const char *at = bytes->data + (starts_with(bytes->data, "\ufeff") ? 3 : 0); *at; at++)
        if (*at != '\r')
            buf_add(&text, at, 1);
    while (text.size > 0 && strchr(" \n", text.data[text.size - 1]))
        buf_set_size(&text, text.size - 1);
    return text.data;
}

bool checkpoint_parse(Pool *pool, const char *file, const Buf *bytes, SignedNote *note,
                      Error *error) {
    const char *text = tidied(pool, bytes);
    const char *gap = strstr(text, "\n\n");
    const char *rest = "";
    if (gap && starts_with(text, PROOF_HEADING)) {
        text = gap + 2;
        gap = strstr(text, "\n\n");
    }
    *note = (SignedNote){.file = file, .body = buf_new(pool)};
    if (text_valid_length(bytes->data, bytes->size) != bytes->size)
        return FAIL(error, "%s is not UTF-8 text", file);
    if (gap) {
        buf_add(&note->body, text, (size_t)(gap + 1 - text));
        note->signatures = strings_split(pool, gap, '\n');
    }
    const Strings lines = strings_split(pool, note->body.data, '\n');
    if (lines.count < 3 || note->signatures.count > MOST_SIGNATURES ||
        !text_number(lines.items[1], JSON_MAX_INTEGER, &note->size, &rest) || *rest != '\0' ||
        note->size == 0) {
        error_set(error, "%s is not a checkpoint", file);
        return FAIL_ADVISING(error, "`warrant checkpoint`, without --json, prints one.");
    }
    note->origin = lines.items[0];
    note->root = lines.items[2];
    return true;
}

bool checkpoint_load(Pool *pool, const char *path, SignedNote *note, Error *error) {
    Buf bytes;
    return file_read(pool, path, MIB, &bytes, error) &&
           checkpoint_parse(pool, path, &bytes, note, error);
}

static bool has_signed(const Key *key, const SignedNote *note) {
    SCOPED_POOL(local);
    const char *start = pool_printf(local, SIGNATURE_MARK "%s ", note->origin);
    const RawDigest hint = key_hint(note->origin, key);
    Buf hinted;
    EACH (line, note->signatures)
        if (starts_with(*line, start) && base64_decode(local, *line + strlen(start), &hinted) &&
            hinted.size == HINT_SIZE + KEY_SIGNATURE_SIZE &&
            memcmp(hinted.data, hint.bytes, HINT_SIZE) == 0 &&
            key_verifies(key, &note->body,
                         base64_encode(local, hinted.data + HINT_SIZE, KEY_SIGNATURE_SIZE)))
            return true;
    return false;
}

static bool is_signed(const Ledger *ledger, const SignedNote *note) {
    EACH (member, ledger->roster)
        if (roster_find(&ledger->roster, key_id(member->key), ROLE_ANY, note->size + 1) &&
            has_signed(member->key, note))
            return true;
    return false;
}

bool checkpoint_check(const Ledger *ledger, const SignedNote *note, Error *error) {
    SCOPED_POOL(local);
    const uint64_t count = ledger->state.count;
    Leaves tree;
    if (!read_leaves(local, ledger, &tree, error))
        return false;
    if (count > 0 && !same(note->origin, origin_of(local, ledger)))
        error_set(error, "the checkpoint %s is of another ledger: entry 1 differs", note->file);
    else if (note->size > count)
        error_set(error, "entry %" PRIu64 " is missing: the checkpoint %s has %" PRIu64 " entries",
                  count + 1, note->file, note->size);
    else if (!is_signed(ledger, note))
        error_set(error, "the checkpoint %s was altered, or no key of this ledger has signed it",
                  note->file);
    else if (!same(note->root, root_text(local, &tree, note->size)))
        error_set(error, "the first %" PRIu64 " entries are not those of the checkpoint %s",
                  note->size, note->file);
    else
        return true;
    error->damage = true;
    return FAIL_ADVISING(error, "If the checkpoint is right, restore the ledger from a backup.");
}
