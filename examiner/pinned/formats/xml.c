#include "examiner/pinned/formats/xml.h"

#include "examiner/pinned/formats/lines.h"

#include <expat.h>
#include <string.h>

/* Each element's siblings may be searched, so the time grows with the square of the number of
 * elements. */
enum { DEEPEST = 64, MOST_ELEMENTS = 20000, MOST_BYTES = 1 << 20 };

typedef struct {
    Pool *pool;
    XML_Parser parser;
    const char *text;
    XmlElement *open;
    XmlElement *root;
    size_t depth;
    size_t elements;
} Reading;

static const char *event_start(const Reading *reading) {
    return reading->text + XML_GetCurrentByteIndex(reading->parser);
}

static void start_element(void *context, const char *name, const char **attributes) {
    Reading *reading = context;
    XmlElement *element = POOL_NEW(reading->pool, XmlElement);
    const char *colon = strrchr(name, ':');
    (void)attributes;
    *element = (XmlElement){.name = pool_printf(reading->pool, "%s", colon ? colon + 1 : name),
                            .text = buf_new(reading->pool),
                            .start = event_start(reading),
                            .parent = reading->open};
    element->content = element->start + XML_GetCurrentByteCount(reading->parser);
    if (reading->open)
        VEC_PUSH(reading->pool, &reading->open->children, element);
    else
        reading->root = element;
    reading->open = element;
    reading->depth++;
    reading->elements++;
    if (reading->depth > DEEPEST || reading->elements > MOST_ELEMENTS)
        (void)XML_StopParser(reading->parser, XML_FALSE);
}

static void end_element(void *context, const char *name) {
    Reading *reading = context;
    XmlElement *element = reading->open;
    const int length = XML_GetCurrentByteCount(reading->parser);
    (void)name;
    /* An element such as <a/> has no end tag, so it ends where its start tag does. */
    element->end = length > 0 ? event_start(reading) + length : element->content;
    reading->open = element->parent;
    reading->depth--;
}

static void add_text(void *context, const char *text, int length) {
    const Reading *reading = context;
    buf_add(&reading->open->text, text, (size_t)length);
}

const XmlElement *xml_parse(Pool *pool, const Buf *text) {
    if (text->size > MOST_BYTES || strlen(text->data) != text->size ||
        strstr(text->data, "<!DOCTYPE"))
        return NULL;
    Reading reading = {.pool = pool, .parser = XML_ParserCreate(NULL), .text = text->data};
    if (!reading.parser)
        die("out of memory");
    XML_SetUserData(reading.parser, &reading);
    XML_SetElementHandler(reading.parser, start_element, end_element);
    XML_SetCharacterDataHandler(reading.parser, add_text);
    const enum XML_Status status = XML_Parse(reading.parser, text->data, (int)text->size, XML_TRUE);
    XML_ParserFree(reading.parser);
    return status == XML_STATUS_OK ? reading.root : NULL;
}

const char *xml_child_text(Pool *pool, const XmlElement *element, const char *name) {
    for (size_t left = element->children.count; left > 0; left--) {
        const XmlElement *child = element->children.items[left - 1];
        if (same(child->name, name))
            return line_trimmed(pool, child->text.data);
    }
    return "";
}
