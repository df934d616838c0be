#include "base/error.h"

#include "base/buf.h"

#include <errno.h>
#include <string.h>

/* A text that is too long loses its middle, because its start says where the error happened and its
 * end says why. */
static void store_text(char slot[static ERROR_TEXT_SIZE], const Buf *text) {
    static const char gap[] = " [...] ";
    const size_t half = (ERROR_TEXT_SIZE - sizeof gap) / 2;
    if (text->size < ERROR_TEXT_SIZE) {
        memcpy(slot, text->data, text->size + 1);
        return;
    }
    char *next = mempcpy(slot, text->data, half);
    next = mempcpy(next, gap, sizeof gap - 1);
    memcpy(next, text->data + text->size - half, half + 1);
}

/* The text is built aside, since `cause` or an argument may be the old content of `slot`. */
PRINTF_LIKE(3, 0)
static void compose(char slot[static ERROR_TEXT_SIZE], const char *cause, const char *format,
                    va_list arguments) {
    const int saved = errno;
    Pool pool = {0};
    Buf text = buf_new(&pool);
    buf_vprintf(&text, format, arguments);
    if (cause[0] != '\0')
        buf_printf(&text, ": %s", cause);
    store_text(slot, &text);
    pool_release(&pool);
    errno = saved;
}

static void clear_details(Error *error) {
    error->advice[0] = '\0';
    error->damage = false;
    error->is_no = false;
    error->lacks_extra = false;
    error->lost_race = false;
    error->for_builder = false;
}

void error_set(Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    compose(error->text, "", format, arguments);
    va_end(arguments);
    clear_details(error);
}

void error_set_errno(Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    compose(error->text, strerror(errno), format, arguments);
    va_end(arguments);
    clear_details(error);
}

void error_add_context(Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    compose(error->text, error->text, format, arguments);
    va_end(arguments);
    error->for_builder = false;
}

void error_set_advice(Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    compose(error->advice, "", format, arguments);
    va_end(arguments);
    error->for_builder = false;
}
