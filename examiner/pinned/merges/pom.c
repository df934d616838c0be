/* Merges Maven's pom.xml. The builder's bytes are kept, but for the elements that are test
 * settings. */
#include "examiner/pinned/defaults.h"
#include "examiner/pinned/formats/xml.h"
#include "examiner/pinned/merges/merge.h"
#include "examiner/pinned/name_list.h"

#include <string.h>

#define TEST_PLUGINS                                                                               \
    "*surefire* *failsafe* jacoco* *checkstyle* *pmd* *spotbugs* spotless* *${* "                  \
    "exec-maven-plugin "                                                                           \
    "*antrun* gmaven* groovy-maven-plugin"
#define TEST_PROPERTIES                                                                            \
    "skip* *.skip surefire* failsafe* junit* jacoco* groups excludedGroups argLine jvm "           \
    "enableAssertions forkCount maven.main.skip *ncludesFile *xcludesFile"

typedef struct {
    Merge *merge;
    Map used_properties; /* the properties that the pinned settings use */
} PomMerge;

static bool has_parent(const XmlElement *element, const char *names) {
    return element->parent && name_among(element->parent->name, names);
}

static bool is_in_compiler_plugin(Pool *pool, const XmlElement *element) {
    for (; element; element = element->parent)
        if (same(element->name, "plugin"))
            return name_among(xml_child_text(pool, element, "artifactId"),
                              "maven-compiler-plugin maven-resources-plugin");
    return false;
}

static bool is_setting(const PomMerge *pom, const XmlElement *element) {
    SCOPED_POOL(local);
    const char *name = element->name;
    if (has_parent(element, "properties"))
        return mentions_tests(name) || name_among(name, TEST_PROPERTIES) ||
               map_get(&pom->used_properties, name);
    if (same(name, "plugin"))
        return name_among(xml_child_text(local, element, "artifactId"), TEST_PLUGINS);
    if (same(name, "dependency")) {
        const char *group = xml_child_text(local, element, "groupId");
        const bool is_unknown = strstr(group, "${") && !same(group, "${project.groupId}");
        return is_unknown || name_among(group, JAVA_RUNNERS " org.apache.maven.surefire");
    }

    if (is_in_compiler_plugin(local, element)) {
        const bool runs_for_tests =
            same(name, "execution") && mentions_tests(xml_child_text(local, element, "id"));
        return runs_for_tests || name_among(name, "skip test*");
    }

    if (has_parent(element, "build"))
        return name_among(name, "test* directory extensions");
    return has_parent(element, "project profile") &&
           name_among(name, "repositories pluginRepositories");
}

static bool holds_setting(const PomMerge *pom, const XmlElement *element) {
    if (is_setting(pom, element))
        return true;
    EACH (child, element->children)
        if (holds_setting(pom, *child))
            return true;
    return false;
}

static void note_properties(PomMerge *pom, const XmlElement *element, bool is_in_setting) {
    Pool *pool = pom->merge->pool;
    if (is_setting(pom, element))
        is_in_setting = true;
    for (const char *at = strstr(element->text.data, "${"); at && is_in_setting;
         at = strstr(at + 1, "${"))
        (void)map_add(pool, &pom->used_properties, pool_copy(pool, at + 2, strcspn(at + 2, "$}")));
    EACH (child, element->children)
        note_properties(pom, *child, is_in_setting);
}

static const char *key_of(Pool *pool, const XmlElement *element) {
    if (!name_among(element->name, "plugin dependency profile execution"))
        return element->name;
    return pool_printf(pool, "%s %s %s %s", element->name, xml_child_text(pool, element, "id"),
                       xml_child_text(pool, element, "artifactId"),
                       xml_child_text(pool, element, "classifier"));
}

static void add_bytes(Buf *out, const char *start, const char *end) {
    buf_add(out, start, (size_t)(end - start));
}

/* Writes a pinned element that the builder's file lacks. Only its settings are written, and the
 * children that identify it. */
static void write_lost(const PomMerge *pom, const XmlElement *element) {
    Buf *out = &pom->merge->out;
    const bool names_parent = name_among(element->name, "id activation groupId artifactId version");
    if (names_parent || is_setting(pom, element)) {
        add_bytes(out, element->start, element->end);
    } else if (holds_setting(pom, element)) {
        buf_printf(out, "<%s>", element->name);
        EACH (child, element->children)
            write_lost(pom, *child);
        buf_printf(out, "</%s>", element->name);
    }
}

/* Writes the end of `own`, from `copied` on, after those settings of `pinned` that are still in
 * `waiting`. */
static void write_ending(const PomMerge *pom, const XmlElement *own, const XmlElement *pinned,
                         const Map *waiting, const char *copied) {
    SCOPED_POOL(local);
    Buf *out = &pom->merge->out;
    const bool is_empty = own->end == own->content;
    const char *closer =
        is_empty ? own->end - strlen("/>") : memrchr(copied, '<', (size_t)(own->end - copied));
    add_bytes(out, copied, closer);

    /* An element such as <a/> has to be opened before anything can go into it. */
    const size_t before = out->size;
    if (is_empty)
        buf_puts(out, ">");
    EACH (child, pinned->children)
        if (map_get(waiting, key_of(local, *child)) == *child && holds_setting(pom, *child))
            write_lost(pom, *child);
    if (is_empty && out->size > before + 1) {
        buf_printf(out, "</%s>", own->name);
        return;
    }
    /* An empty element that has gained nothing stays as it was written. */
    if (is_empty)
        buf_set_size(out, before);
    add_bytes(out, closer, own->end);
}

/* `pinned` is the matching element of the pinned file, or NULL. */
static void write_merged(const PomMerge *pom, const XmlElement *own, const XmlElement *pinned) {
    SCOPED_POOL(local);
    static const XmlElement NONE = {0};
    Buf *out = &pom->merge->out;
    if (!pinned)
        pinned = &NONE;

    /* The pinned children that have no match yet. Backwards, so that the first with a key wins. */
    Map waiting = {0};
    for (size_t left = pinned->children.count; left > 0; left--) {
        XmlElement *child = pinned->children.items[left - 1];
        map_put(local, &waiting, key_of(local, child), child);
    }

    const char *copied = own->start;
    EACH (child, own->children) {
        const char *key = key_of(local, *child);
        const XmlElement *match = map_get(&waiting, key);
        map_put(local, &waiting, key, NULL);
        add_bytes(out, copied, (*child)->start);
        copied = (*child)->end;
        /* Whether a profile is on decides whether its settings hold. */
        const bool is_switch =
            same((*child)->name, "activation") && pinned->name && holds_setting(pom, pinned);
        const bool is_pinned =
            is_switch || is_setting(pom, *child) || (match && is_setting(pom, match));
        if (!is_pinned)
            write_merged(pom, *child, match);
        else if (match)
            add_bytes(out, match->start, match->end);
    }
    write_ending(pom, own, pinned, &waiting, copied);
}

/* A text that identifies the project's parent, or "" if it has none. */
static const char *parent_of(Pool *pool, const XmlElement *root) {
    const char *parent = "";
    EACH (child, root->children)
        if (same((*child)->name, "parent"))
            parent = pool_printf(pool, "%s %s", xml_child_text(pool, *child, "artifactId"),
                                 xml_child_text(pool, *child, "relativePath"));
    return parent;
}

/* A new module keeps the runners that it asks for: it holds no pinned test. */
bool merge_pom(Merge *merge) {
    PomMerge pom = {.merge = merge};
    if (merge->is_added)
        return merge_keep(merge);

    const XmlElement *pinned = xml_parse(merge->pool, &merge->pinned);
    const XmlElement *own = xml_parse(merge->pool, &merge->own);
    if (pinned && merge->own.size == 0)
        return !holds_setting(&pom, pinned);
    if (!own || !pinned)
        return false;

    /* A parent that is added or moved could bring any setting. */
    if (!same(parent_of(merge->pool, own), parent_of(merge->pool, pinned)))
        return false;

    /* A property can be made of others, so repeat until none is added. */
    for (size_t known = SIZE_MAX; known != pom.used_properties.count;) {
        known = pom.used_properties.count;
        note_properties(&pom, pinned, false);
    }

    add_bytes(&merge->out, merge->own.data, own->start);
    write_merged(&pom, own, pinned);
    buf_puts(&merge->out, own->end);
    return true;
}
