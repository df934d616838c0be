#include "extras/page/program/markup.h"

#include "base/text.h"

#include <string.h>

/* Cleaning leaves no character that XML forbids. */
static void add_text(Out *out, const char *text) {
    static const char SPECIAL[] = "&<>\"'";
    static const char *const ENTITIES[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    SCOPED_POOL(local);
    Buf clean = buf_new(local);
    text_add_clean(&clean, text, strlen(text), TEXT_LINES);
    for (const char *at = clean.data; *at;) {
        const size_t plain = strcspn(at, SPECIAL);
        out_inert(out, at, plain, SPELL_XML);
        at += plain;
        if (*at == '\0')
            break;
        buf_puts(&out->text, ENTITIES[strchr(SPECIAL, *at) - SPECIAL]);
        at++;
    }
}

void markup(Out *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    for (const char *at = format; *at;) {
        const size_t plain = strcspn(at, "%");
        buf_add(&out->text, at, plain);
        at += plain;
        if (starts_with(at, "%s")) {
            add_text(out, va_arg(arguments, const char *));
            at += strlen("%s");
        } else if (starts_with(at, "%zu")) {
            buf_printf(&out->text, "%zu", va_arg(arguments, size_t));
            at += strlen("%zu");
        } else if (*at) {
            die("markup has no such conversion");
        }
    }
    va_end(arguments);
}
