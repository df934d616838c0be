#include "examiner/pinned/dependency_list.h"

#include "examiner/pinned/formats/lines.h"
#include "examiner/pinned/formats/xml.h"
#include "examiner/pinned/merges/node.h"
#include "examiner/pinned/name_list.h"

#include <string.h>

static void add_dependency(DependencyList *listing, const char *name, const char *version) {
    Strings *versions = map_get(&listing->versions, name);
    if (!versions) {
        versions = POOL_NEW(listing->pool, Strings);
        map_put(listing->pool, &listing->versions, name, versions);
        VEC_PUSH(listing->pool, &listing->names, name);
    }
    VEC_PUSH(listing->pool, versions, version);
}

/* Any value as one line of text. */
static const char *spelled(Pool *pool, json_t *value) {
    Strings parts = {0};
    const char *key = NULL;
    json_t *item = NULL;
    if (json_is_string(value))
        return json_string_value(value);
    if (json_is_boolean(value))
        return json_is_true(value) ? "true" : "false";

    json_object_foreach (value, key, item) {
        const char *part = spelled(pool, item);
        if (!same(key, "version"))
            part = pool_printf(pool, "%s=%s", key, part);
        VEC_PUSH(pool, &parts, part);
    }

    for (size_t i = 0; i < json_array_size(value); i++)
        VEC_PUSH(pool, &parts, spelled(pool, json_array_get(value, i)));
    return strings_join(pool, &parts, " ");
}

static void add_requirement(DependencyList *listing, const char *requirement) {
    Pool *pool = listing->pool;
    const char *line =
        line_trimmed(pool, pool_copy(pool, requirement, strcspn(requirement, "#\\")));
    const size_t length = strcspn(line, " \t@;<>=!~[(");
    if (*line && !starts_with(line, "--hash"))
        add_dependency(listing, pool_copy(pool, line, length), line_trimmed(pool, line + length));
}

/* `holder` is a table from names to versions, a list of requirements, or a text with a requirement
 * on each line. */
static void add_all(DependencyList *listing, const char *prefix, json_t *holder) {
    Pool *pool = listing->pool;
    const Strings lines =
        strings_split(pool, json_is_string(holder) ? spelled(pool, holder) : "", '\n');
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (holder, name, value)
        add_dependency(listing, pool_printf(pool, "%s%s", prefix, name), spelled(pool, value));
    for (size_t i = 0; i < json_array_size(holder); i++)
        add_requirement(listing, spelled(pool, json_array_get(holder, i)));
    EACH (line, lines)
        add_requirement(listing, *line);
}

typedef struct {
    const char *file;
    const char *prefix;                    /* goes before each name that is found there */
    const char *keys[SETTING_DEEPEST + 1]; /* for each level, a list as in name_list.h */
} Place;

static const Place PLACES[] = {
    {"package.json", "", {NODE_DEPENDENCY_KEYS}},
    {"package.json", "the override of ", {"overrides resolutions"}},
    {"package.json", "the override of ", {"pnpm", "overrides patchedDependencies"}},
    {"pnpm-workspace.yaml", "", {"catalog"}},
    {"pnpm-workspace.yaml", "", {"catalogs", "*"}},
    {"pnpm-workspace.yaml", "the override of ", {"overrides patchedDependencies"}},
    {"pyproject.toml", "", {"project build-system", "dependencies requires"}},
    {"pyproject.toml", "", {"project", "optional-dependencies", "*"}},
    {"pyproject.toml", "", {"dependency-groups", "*"}},
    {"pyproject.toml", "", {"tool", "uv poetry", "*dependencies"}},
    {"pyproject.toml", "", {"tool", "poetry", "group", "*", "dependencies"}},
    {"pyproject.toml", "the source of ", {"tool", "uv", "sources"}},
    {"setup.cfg", "", {"options", "*_require*"}},
    {"setup.cfg", "", {"options.extras_require", "*"}},
    {"Cargo.toml", "", {"*dependencies"}},
    {"Cargo.toml", "", {"workspace", "dependencies"}},
    {"Cargo.toml", "", {"target", "*", "*dependencies"}},
    {"Cargo.toml", "the override of ", {"patch", "*"}},
    {"Cargo.toml", "the override of ", {"replace"}}};

static void add_from(DependencyList *listing, const Place *place, size_t level, json_t *holder) {
    const char *key = NULL;
    json_t *value = NULL;
    if (!place->keys[level]) {
        add_all(listing, place->prefix, holder);
        return;
    }
    json_object_foreach (holder, key, value)
        if (name_among(key, place->keys[level]))
            add_from(listing, place, level + 1, value);
}

static void list_install_scripts(DependencyList *listing, json_t *manifest) {
    const char *name = NULL;
    json_t *script = NULL;
    json_object_foreach (json_object_get(manifest, "scripts"), name, script)
        if (name_among(name, NODE_INSTALL_SCRIPTS))
            add_dependency(listing, pool_printf(listing->pool, "the install script %s:", name),
                           spelled(listing->pool, script));
}

/* The address is part of what a principal accepts: the same version can come from anywhere. */
static const char *with_origin(Pool *pool, const char *version, const char *origin) {
    const bool is_usual = *origin == '\0' || starts_with(origin, "registry");
    return is_usual ? version : pool_printf(pool, "%s from %s", version, origin);
}

static void list_npm_lock(DependencyList *listing, json_t *lock) {
    const char *folder = NULL;
    json_t *package = NULL;
    json_t *packages = json_object_get(lock, "packages");

    /* The first version of the lock has only "dependencies", whose keys are names. */
    json_t *entries = packages ? packages : json_object_get(lock, "dependencies");
    json_object_foreach (entries, folder, package) {
        const char *name = folder;
        while (strstr(name, "node_modules/"))
            name = strstr(name, "node_modules/") + strlen("node_modules/");
        const char *version = with_origin(listing->pool, member_text(package, "version"),
                                          member_text(package, "resolved"));
        if (json_is_true(json_object_get(package, "hasInstallScript")))
            version = pool_printf(listing->pool, "%s with an install script", version);
        if (name != folder || !packages)
            add_dependency(listing, name, version);
    }
}

static void list_pnpm_lock(DependencyList *listing, json_t *lock) {
    const char *key = NULL;
    json_t *package = NULL;
    json_object_foreach (json_object_get(lock, "packages"), key, package) {
        const char *specifier = key + (*key == '/');
        const char *name = node_package_name(listing->pool, specifier);
        const char *version = specifier + strlen(name) + (specifier[strlen(name)] == '@');
        const char *origin = member_text(json_object_get(package, "resolution"), "tarball");
        add_dependency(listing, name, with_origin(listing->pool, version, origin));
    }
}

static void list_yarn_lock(DependencyList *listing, json_t *lock) {
    Pool *pool = listing->pool;
    const char *specifier = NULL;
    json_t *entry = NULL;
    json_object_foreach (lock, specifier, entry) {
        const Strings words = line_words(pool, json_string_value(entry), " \n\"");
        const bool has_address = words.count >= 4 && same(words.items[2], "resolved");
        if (words.count >= 2 && !same(specifier, "__metadata"))
            add_dependency(listing, node_package_name(pool, specifier),
                           with_origin(pool, words.items[1], has_address ? words.items[3] : ""));
    }
}

static void list_toml_lock(DependencyList *listing, json_t *lock) {
    json_t *package = NULL;
    size_t i = 0;
    json_array_foreach (json_object_get(lock, "package"), i, package) {
        const char *origin = spelled(listing->pool, json_object_get(package, "source"));
        add_dependency(listing, member_text(package, "name"),
                       with_origin(listing->pool, member_text(package, "version"), origin));
    }
}

static void list_go_mod(DependencyList *listing, const Buf *text) {
    Pool *pool = listing->pool;
    const Strings lines = strings_split(pool, text->data, '\n');
    const char *block = NULL;
    EACH (line, lines) {
        const char *code = line_before(pool, *line, "//");
        const Strings words = line_words(pool, code, " \t\r\"()");
        const size_t first = block ? 0 : 1;
        if (strchr(code, ')'))
            block = NULL;
        else if (strchr(code, '('))
            block = words.count > 0 ? words.items[0] : NULL;
        if (words.count < first + 2)
            continue;
        const char *verb = block ? block : words.items[0];
        const Strings rest = {.items = words.items + first + 1, .count = words.count - first - 1};
        const char *prefix = same(verb, "replace") ? "the override of " : "";
        if (name_among(verb, "require replace"))
            add_dependency(listing, pool_printf(pool, "%s%s", prefix, words.items[first]),
                           strings_join(pool, &rest, " "));
    }
}

static void list_pom(DependencyList *listing, const XmlElement *element) {
    Pool *pool = listing->pool;
    if (name_among(element->name, "dependency plugin parent"))
        add_dependency(listing,
                       pool_printf(pool, "%s:%s", xml_child_text(pool, element, "groupId"),
                                   xml_child_text(pool, element, "artifactId")),
                       xml_child_text(pool, element, "version"));
    if (element->parent && same(element->parent->name, "properties") &&
        name_among(element->name, "*[vV]ersion*"))
        add_dependency(listing, pool_printf(pool, "${%s}", element->name),
                       line_trimmed(pool, element->text.data));
    EACH (child, element->children)
        list_pom(listing, *child);
}

typedef struct {
    const char *names;
    const Format *format;
    /* Adds what PLACES cannot describe. It may be NULL. */
    void (*list)(DependencyList *listing, json_t *root);
} DependencyReader;

static const DependencyReader READERS[] = {
    {"package.json", &FORMAT_JSON, list_install_scripts},
    {"package-lock.json npm-shrinkwrap.json", &FORMAT_JSON, list_npm_lock},
    {"pnpm-lock.yaml", &FORMAT_YAML, list_pnpm_lock},
    {"pnpm-workspace.yaml", &FORMAT_YAML, NULL},
    {"yarn.lock", &FORMAT_YARN, list_yarn_lock},
    {"pyproject.toml Cargo.toml", &FORMAT_TOML, NULL},
    {"uv.lock poetry.lock Cargo.lock", &FORMAT_TOML, list_toml_lock},
    {"setup.cfg", &FORMAT_INI, NULL}};

bool dependency_list_read(DependencyList *listing, const char *name, const Buf *text) {
    Pool *pool = listing->pool;
    for (const DependencyReader *reader = READERS; reader < READERS + LENGTH(READERS); reader++) {
        if (!name_among(name, reader->names))
            continue;
        json_t *root = reader->format->parse(pool, text);
        for (size_t i = 0; i < LENGTH(PLACES); i++)
            if (same(PLACES[i].file, name))
                add_from(listing, &PLACES[i], 0, root);
        if (reader->list)
            reader->list(listing, root);
        return root != NULL;
    }

    if (same(name, "go.mod")) {
        list_go_mod(listing, text);
    } else if (same(name, "pom.xml")) {
        const XmlElement *root = xml_parse(pool, text);
        if (!root)
            return false;
        list_pom(listing, root);
    } else {
        const Strings lines = strings_split(pool, without_byte_order_mark(text->data), '\n');
        EACH (line, lines)
            add_requirement(listing, *line);
    }
    return strlen(text->data) == text->size;
}
