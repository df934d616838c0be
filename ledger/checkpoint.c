#include "ledger/checkpoint.h"

#include "base/text.h"
#include "ledger/base64.h"
#include "ledger/merkle.h"

#include <inttypes.h>
#include <string.h>

#define PROOF_HEADING "c2sp.org/tlog-proof@v1"
#define SIGNATURE_MARK "\u2014 "
static const char ED25519 = 1;
enum { HINT_SIZE = 4, MOST_SIGNATURES = 100 };

static bool add_leaf(void *tree, const Ledger *ledger, const Line *line, Error *error) {
    (void)ledger;
    (void)error;
    merkle_add(tree, line->bytes, line->size);
    return true;
}

static const char *root_text(Pool *pool, const Merkle *tree, size_t count) {
    const RawDigest root = merkle_root(tree, count);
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

/* A note's signature begins with the first HINT_SIZE bytes of this, to say which key made it. */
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
    Merkle tree = merkle_new(local);

    if (!ledger_revisit(ledger, (LedgerVisitor){add_leaf, &tree}, error))
        return false;
    *checkpoint =
        (Checkpoint){.origin = origin,
                     .size = ledger->state.count,
                     .root = root_text(pool, &tree, ledger->state.count),
                     .verifier = pool_printf(pool, "%s+%s+%s", origin,
                                             digest_spell(local, hint.bytes, HINT_SIZE),
                                             base64_encode(local, typed.data, typed.size))};
    if (proved > 0) {
        const RawDigests path = merkle_path(&tree, proved - 1);
        EACH (hash, path)
            VEC_PUSH(pool, &checkpoint->path, base64_encode(pool, hash->bytes, sizeof hash->bytes));
        buf_printf(&text, PROOF_HEADING "\nindex %" PRIu64 "\n", proved - 1);
        EACH (hash, checkpoint->path)
            buf_printf(&text, "%s\n", *hash);
        buf_puts(&text, "\n");
    }
    add_note(&text, checkpoint, key);
    checkpoint->text = text.data;
    return true;
}

/* A note has no byte-order mark, and no line ends in blanks, but a file that was mailed may. */
static Strings lines_of(Pool *pool, const Buf *bytes) {
    Strings lines = {0};
    for (const char *at = bytes->data; *at;) {
        if (starts_with(at, "\ufeff"))
            at += strlen("\ufeff");
        const size_t length = strcspn(at, "\n");
        size_t kept = length;
        while (kept > 0 && strchr(" \t\r", at[kept - 1]))
            kept--;
        VEC_PUSH(pool, &lines, pool_copy(pool, at, kept));
        at += length + (at[length] == '\n');
    }
    return lines;
}

/* Takes a run of signature lines, or a run of other lines, up to a blank line. Then skips any blank
 * lines. */
static Strings take_lines(const Strings *lines, size_t *next, bool are_signatures) {
    Strings taken = {.items = lines->items + *next};
    while (*next < lines->count && lines->items[*next][0] != '\0' &&
           starts_with(lines->items[*next], SIGNATURE_MARK) == are_signatures) {
        taken.count++;
        ++*next;
    }
    while (*next < lines->count && lines->items[*next][0] == '\0')
        ++*next;
    return taken;
}

static bool take_note(Pool *pool, const Strings *lines, size_t *next, SignedNote *note) {
    Strings body = take_lines(lines, next, false);
    const char *rest = "";

    /* Skip blank lines, and the part of a proof that comes before its checkpoint. */
    while (*next < lines->count) {
        const bool is_blank = body.count == 0 && !starts_with(lines->items[*next], SIGNATURE_MARK);
        const bool is_proof = body.count > 0 && same(body.items[0], PROOF_HEADING);
        if (!is_blank && !is_proof)
            break;
        body = take_lines(lines, next, false);
    }
    *note = (SignedNote){.body = buf_new(pool), .signatures = take_lines(lines, next, true)};

    /* The body is the origin, the size and the root, and perhaps more lines. */
    if (body.count < 3)
        return false;
    if (note->signatures.count == 0 || note->signatures.count > MOST_SIGNATURES)
        return false;
    if (!text_number(body.items[1], JSON_MAX_INTEGER, &note->size, &rest))
        return false;
    if (*rest != '\0')
        return false;

    EACH (line, body)
        buf_printf(&note->body, "%s\n", *line);
    note->origin = body.items[0];
    note->root = body.items[2];
    return note->size > 0;
}

bool checkpoint_parse(Pool *pool, const char *file, const Buf *bytes, SignedNotes *notes,
                      Error *error) {
    *notes = (SignedNotes){.file = file};
    if (text_valid_length(bytes->data, bytes->size) != bytes->size)
        return FAIL(error, "%s is not UTF-8 text", file);
    const Strings lines = lines_of(pool, bytes);
    for (size_t next = 0; next < lines.count || notes->list.count == 0;) {
        const size_t start = next;
        SignedNote note;
        if (lines.count == 0 || !take_note(pool, &lines, &next, &note)) {
            error_set(error, "%s:%zu: that is not a checkpoint", file, start + 1);
            return FAIL_ADVISING(error, "`warrant checkpoint`, without --json, prints one.");
        }
        VEC_PUSH(pool, &notes->list, note);
        if (note.size > notes->largest)
            notes->largest = note.size;
    }
    return true;
}

bool checkpoint_load(Pool *pool, const char *path, SignedNotes *notes, Error *error) {
    Buf bytes;
    if (!file_read(pool, path, 4 * MIB, &bytes, error))
        return false;
    return checkpoint_parse(pool, path, &bytes, notes, error);
}

static bool has_signed(const Key *key, const SignedNote *note) {
    SCOPED_POOL(local);
    const char *start = pool_printf(local, SIGNATURE_MARK "%s ", note->origin);
    const RawDigest hint = key_hint(note->origin, key);
    Buf hinted;

    EACH (line, note->signatures) {
        if (!starts_with(*line, start))
            continue;
        if (!base64_decode(local, *line + strlen(start), &hinted))
            continue;
        const bool names_key = hinted.size == HINT_SIZE + KEY_SIGNATURE_SIZE &&
                               memcmp(hinted.data, hint.bytes, HINT_SIZE) == 0;
        if (!names_key)
            continue;
        const char *signature = base64_encode(local, hinted.data + HINT_SIZE, KEY_SIGNATURE_SIZE);
        if (key_verifies(key, &note->body, signature))
            return true;
    }
    return false;
}

/* The signer must be a key that could have signed the entry after the checkpoint's last one. */
static bool is_signed(const Ledger *ledger, const SignedNote *note) {
    EACH (member, ledger->registry)
        if (key_registry_find(&ledger->registry, key_id(member->key), ROLE_ANY, note->size + 1) &&
            has_signed(member->key, note))
            return true;
    return false;
}

static bool check_note(const Ledger *ledger, const Merkle *tree, const char *file,
                       const SignedNote *note, Error *error) {
    SCOPED_POOL(local);
    const uint64_t count = ledger->state.count;

    if (count > 0 && !same(note->origin, origin_of(local, ledger)))
        error_set(error, "the checkpoint %s is of another ledger: entry 1 differs", file);
    else if (note->size > count)
        error_set(error, "entry %" PRIu64 " is missing: the checkpoint %s has %" PRIu64 " entries",
                  count + 1, file, note->size);
    else if (!is_signed(ledger, note))
        error_set(error, "the checkpoint %s was altered, or no key of this ledger has signed it",
                  file);
    else if (!same(note->root, root_text(local, tree, note->size)))
        error_set(error, "the first %" PRIu64 " entries are not those of the checkpoint %s",
                  note->size, file);
    else
        return true;
    error->damage = true;
    return FAIL_ADVISING(error, "If the checkpoint is right, restore the ledger from a backup.");
}

bool checkpoint_check(const Ledger *ledger, const SignedNotes *notes, Error *error) {
    SCOPED_POOL(local);
    Merkle tree = merkle_new(local);
    if (!ledger_revisit(ledger, (LedgerVisitor){add_leaf, &tree}, error))
        return false;
    EACH (note, notes->list)
        if (!check_note(ledger, &tree, notes->file, note, error))
            return false;
    return true;
}
