/* XML as a tree of elements, each of which points to its bytes in the text. */
#pragma once

#include "base/buf.h"
#include "base/vec.h"

typedef struct XmlElement XmlElement;
struct XmlElement {
    const char *name; /* without a prefix */
    Buf text;         /* the text directly inside the element */
    const char *start;
    const char *content; /* where its start tag ends */
    const char *end;
    XmlElement *parent;
    VEC(XmlElement *) children;
};

/* The root; NULL if the text is not XML, or has a document type, which could define entities. */
const XmlElement *xml_parse(Pool *pool, const Buf *text);
/* The trimmed text of the last child of that name, or "". */
const char *xml_child_text(Pool *pool, const XmlElement *element, const char *name);
