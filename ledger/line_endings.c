#include "ledger/line_endings.h"

#include "base/digest.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

#include <inttypes.h>

#define ATTRIBUTES_FILE ".gitattributes"
/* Filters stay on, since one may encrypt the hidden checks. */
#define ATTRIBUTES "* -text -ident"
#define LARGEST_EXPLAINED (64 * MIB)

bool line_endings_protect(const char *folder, Error *error) {
    SCOPED_POOL(local);
    const char *path = path_join(local, folder, ATTRIBUTES_FILE);
    if (file_exists(path))
        return true;
    Buf text = buf_new(local);
    buf_puts(&text, "# These files are signed, so git must not convert them.\n" ATTRIBUTES "\n");
    return file_save(path, &text, 0644, DRAFT_REPLACE, error);
}

/* An entry never holds a CR, so the advice mends the ledger with sed, which keeps entries that are
 * not committed yet. An object may hold a CR, so the advice takes objects from git again; they
 * never change once written. */
bool line_endings_refuse(const char *folder, uint64_t seq, Error *error) {
    SCOPED_POOL(local);
    error_set(error,
              "%s/ledger.jsonl: entry %" PRIu64 " ends in CRLF: git (core.autocrlf) or an editor "
              "has converted the line endings",
              folder, seq);
    error->damage = true;
    return FAIL_ADVISING(error,
                         "Nothing is lost. This undoes it; then commit " ATTRIBUTES_FILE ": "
                         "(cd %s && sed -i 's/\\r$//' ledger.jsonl && "
                         "echo '" ATTRIBUTES "' >>" ATTRIBUTES_FILE " && "
                         "git ls-files -z objects snapshots | xargs -0r sh -c "
                         "'rm -f \"$@\" && git checkout-index -u \"$@\"' -)",
                         text_shell_quote(local, folder));
}

static Buf with_line_ending(Pool *pool, const Buf *text, const char *ending) {
    Buf converted = buf_new(pool);
    for (size_t i = 0; i < text->size; i++) {
        const bool starts_crlf = text->data[i] == '\r' && text->data[i + 1] == '\n';
        if (text->data[i] == '\n')
            buf_puts(&converted, ending);
        else if (!starts_crlf)
            buf_add(&converted, &text->data[i], 1);
    }
    return converted;
}

static bool has_name(const Buf *content, const char *path) {
    const Digest digest = digest_of(content->data, content->size);
    return same(digest_hex(&digest), path_name(path));
}

bool line_endings_explain(const char *path) {
    SCOPED_POOL(local);
    Buf content;
    Error unread;

    if (!file_read(local, path, LARGEST_EXPLAINED, &content, &unread))
        return false;
    const Buf with_lf = with_line_ending(local, &content, "\n");
    /* A list of chunks is named after its snapshot, and never holds a CR. */
    const char *kind = path_name(path_parent(local, path_parent(local, path)));
    if (same(kind, "snapshots"))
        return with_lf.size < content.size;
    const Buf with_crlf = with_line_ending(local, &content, "\r\n");
    return has_name(&with_lf, path) || has_name(&with_crlf, path);
}
