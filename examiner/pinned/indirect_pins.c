#include "examiner/pinned/indirect_pins.h"

#include "base/map.h"
#include "base/path.h"
#include "examiner/pinned/defaults.h"
#include "examiner/pinned/formats/lines.h"
#include "examiner/pinned/merges/makefile.h"
#include "examiner/pinned/merges/node.h"
#include "examiner/pinned/name_list.h"

#include <string.h>

enum { MOST_LINKS = 40 };

/* A program that a test command runs is pinned only in these folders. Elsewhere it is most often
 * the program under test. */
#define TOOL_FOLDERS "script scripts tools ci .ci hack .github build-aux"
#define SAMPLE_FILES "doc/* docs/* example/* examples/*"
#define LAUNCHERS                                                                                  \
    "sh bash pipefail node tsx ts-node python python3 perl . source exec $(*) ${*} -* *=*"
#define NODE_SETTINGS "package.json jest.*config.* vite*.config.* .mocharc* ava.config.* .taprc"

typedef struct {
    Pool *pool;
    const PinnedPatterns *patterns;
    const Tree *tree;
    IndirectPins *pins;
    Map seen;
} Search;

static void pin_file(Search *search, const TreeFile *file, PinnedKind kind) {
    const PinnedKind own = pinned_kind(search->patterns, file->path);
    const bool is_pinned = own == PINNED_TEST || own == PINNED_HARNESS;
    if (is_pinned || pinned_is_taken_back(search->patterns, file->path))
        return;
    if (map_add(search->pool, &search->seen, file->path))
        VEC_PUSH(search->pool, &search->pins->files,
                 (IndirectPin){.path = file->path, .kind = kind});
}

/* Notes that `folder` is pinned whole. Returns false if that was noted before. */
static bool note_folder(Search *search, const char *folder, PinnedKind kind) {
    if (map_get(&search->pins->folders, folder))
        return false;
    PinnedKind *kept = POOL_NEW(search->pool, PinnedKind);
    *kept = kind;
    map_put(search->pool, &search->pins->folders, pool_printf(search->pool, "%s", folder), kept);
    return true;
}

/* The path of `name` in `folder`, or NULL if that leaves the tree. */
static const char *step_into(Pool *pool, const char *folder, const char *name) {
    const bool is_top = same(folder, ".");
    if (same(name, "."))
        return folder;
    if (same(name, ".."))
        return is_top ? NULL : path_parent(pool, folder);
    if (is_top)
        return name;
    return path_join(pool, folder, name);
}

/* Resolves the path `way` from the folder `at`, and pins each link on the way. Returns NULL if the
 * path leaves the tree or has too many links. */
static const char *follow_path(Search *search, Pool *pool, const char *at, const char *way,
                               PinnedKind kind, int *links) {
    const Strings names = strings_split(pool, way, '/');
    if (*way == '/')
        return NULL;

    for (size_t i = 0; at && i < names.count; i++) {
        const char *next = step_into(pool, at, names.items[i]);
        const TreeFile *link = next ? tree_find(search->tree, next) : NULL;
        if (link && link->kind == FILE_LINK) {
            pin_file(search, link, kind);
            (*links)++;
            if (*links > MOST_LINKS)
                return NULL;
            next = follow_path(search, pool, at, link->target, kind, links);
        }
        at = next;
    }
    return at;
}

/* The file that a word of a command names, or NULL. `folder` is where a relative name starts, or
 * NULL if the command starts outside of the tree. */
static const TreeFile *file_named(const Search *search, Pool *pool, const char *folder,
                                  const char *word) {
    if (name_among(word, "$WARRANT_WORKSPACE/* ${WARRANT_WORKSPACE}/*")) {
        folder = ".";
        word = strchr(word, '/') + 1;
    }
    if (!folder || *word == '/')
        return NULL;
    return tree_find(search->tree,
                     path_normalize(pool, pool_printf(pool, "/%s/%s", folder, word)) + 1);
}

/* Tests borrow helpers from the documentation's samples, which are not the code under test. */
static void pin_sample(Search *search, const TreeFile *link) {
    SCOPED_POOL(local);
    if (pinned_kind(search->patterns, link->path) != PINNED_TEST || *link->target == '/')
        return;
    const TreeFile *file = file_named(search, local, path_parent(local, link->path), link->target);
    if (file && file->kind != FILE_LINK && name_among(file->path, SAMPLE_FILES))
        pin_file(search, file, PINNED_TEST);
}

/* A link's own name decides whether its target is pinned, and not the folder that it lies in: a
 * link such as tests/lib leads to the code under test. */
static void pin_target(Search *search, const TreeFile *link) {
    SCOPED_POOL(local);
    const PinnedKind kind = pinned_kind_of_name(search->patterns, link->path);
    int links = 0;
    if (kind == PINNED_NOT || pinned_kind(search->patterns, link->path) == PINNED_NOT ||
        name_among(link->path, "*.rs"))
        return;

    const PinnedKind given = kind == PINNED_TEST ? PINNED_TEST : PINNED_HARNESS;
    const char *target =
        follow_path(search, local, path_parent(local, link->path), link->target, given, &links);
    const TreeFile *file = target ? tree_find(search->tree, target) : NULL;

    /* If link and target are both mixed files, the target is merged under its own name. */
    if (file && (kind != PINNED_MIXED || pinned_kind(search->patterns, target) != PINNED_MIXED))
        pin_file(search, file, given);
    if (!target)
        return;

    const TreeFiles files = tree_files_under(search->tree, target);
    if (files.count == 0)
        return;
    if (!note_folder(search, target, given))
        return;

    EACH (inside, files)
        pin_file(search, inside, given);
}

/* Pins the programs in TOOL_FOLDERS that `script` runs from the folder `start`. */
static void pin_programs(Search *search, const char *start, const char *script) {
    SCOPED_POOL(local);
    /* A program whose output is compared is being tested. */
    if (name_among(script, "*[!a-z]diff?-* *[!a-z]cmp[!a-z]* *[!a-z]grep[!a-z]*"))
        return;

    const Strings commands = line_words(local, script, "&|;\n");
    EACH (command, commands) {
        const Strings words = line_words(local, *command, " \t\"'\\");
        size_t first = 0;
        while (first < words.count && name_among(words.items[first], LAUNCHERS))
            first++;
        if (first == words.count)
            continue;
        const TreeFile *file = file_named(search, local, start, words.items[first]);
        if (!file)
            continue;
        const Strings folders = strings_split(local, path_parent(local, file->path), '/');
        EACH (folder, folders)
            if (name_among(*folder, TOOL_FOLDERS))
                pin_file(search, file, PINNED_HARNESS);
    }
}

/* Pins the set-up and tear-down files that `text`, a runner's settings in the file `from`, names.
 */
static void pin_setup_files(Search *search, const char *from, const char *text) {
    SCOPED_POOL(local);
    const Strings words = line_words(local, text, " \t\r\n\"'`=,[]\\");
    EACH (word, words) {
        const char *name = *word;
        if (starts_with(name, "<rootDir>/"))
            name += strlen("<rootDir>/");
        if (!name_among(path_name(name), "*[sS]etup* *[tT]eardown*"))
            continue;
        const TreeFile *file = file_named(search, local, path_parent(local, from), name);
        if (file && !name_among(name, "src/* ./src/* lib/* ./lib/* dist/* ./dist/* bin/* ./bin/*"))
            pin_file(search, file, PINNED_HARNESS);
    }
}

static void pin_for_manifest(Search *search, const char *path, const Buf *text) {
    SCOPED_POOL(local);
    json_t *manifest = FORMAT_JSON.parse(local, text);
    const Strings names = node_test_scripts(local, manifest);
    Buf settings = buf_new(local);

    EACH (name, names) {
        const char *script = member_text(json_object_get(manifest, "scripts"), *name);
        /* A script that builds or generates is the builder's, even if tests need it. */
        if (!name_among(*name, "*build* *gen* *compile*"))
            pin_programs(search, path_parent(local, path), script);
        buf_printf(&settings, "%s\n", script);
    }

    FORMAT_JSON.write(&settings,
                      json_own(local, json_build("[O? O? O?]", json_object_get(manifest, "jest"),
                                                 json_object_get(manifest, "mocha"),
                                                 json_object_get(manifest, "ava"))));
    pin_setup_files(search, path, settings.data);
}

static bool pin_named_files(Search *search, const TreeFile *file, Error *error) {
    SCOPED_POOL(local);
    const char *name = path_name(file->path);
    Buf text;
    if (!name_among(name, NODE_SETTINGS " " MAKEFILES) || file->size > PINNED_LARGEST_TEXT)
        return true;

    const PinnedKind kind = pinned_kind(search->patterns, file->path);
    if (kind != PINNED_HARNESS && kind != PINNED_MIXED)
        return true;
    if (!tree_load(local, search->tree, file, &text, error))
        return false;
    if (same(name, "package.json")) {
        pin_for_manifest(search, file->path, &text);
    } else if (name_among(name, MAKEFILES)) {
        const Strings commands = makefile_test_commands(local, &text);
        EACH (command, commands)
            pin_programs(search, path_parent(local, file->path), *command);
    } else {
        pin_setup_files(search, file->path, text.data);
    }
    return true;
}

/* A folder with one of these names is often part of the product. It counts as a folder of tests
 * only if it is at the top and holds tests. Tests in Go and Rust do not count, since those lie
 * beside the code. */
static void pin_helpers(Search *search) {
    static const char *const FOLDERS[] = {"testing", "spec", "specs", "t"};
    for (size_t i = 0; i < LENGTH(FOLDERS); i++) {
        bool has_tests = false;
        const TreeFiles files = tree_files_under(search->tree, FOLDERS[i]);
        EACH (file, files)
            if (!name_among(file->path, "*.go *.rs") &&
                pinned_kind_of_name(search->patterns, file->path) == PINNED_TEST)
                has_tests = true;
        if (!has_tests)
            continue;
        if (!note_folder(search, FOLDERS[i], PINNED_TEST))
            continue;
        EACH (file, files)
            if (pinned_kind(search->patterns, file->path) == PINNED_NOT)
                pin_file(search, file, PINNED_TEST);
    }
}

bool indirect_pins(Pool *pool, const PinnedPatterns *patterns, const Tree *tree, IndirectPins *pins,
                   Error *error) {
    Search search = {.pool = pool, .patterns = patterns, .tree = tree, .pins = pins};
    *pins = (IndirectPins){0};
    pin_helpers(&search);
    EACH (check, *pinned_check_scripts(patterns))
        pin_programs(&search, check->folder, check->script);

    EACH (file, tree->files) {
        if (file->kind == FILE_LINK) {
            pin_target(&search, file);
            pin_sample(&search, file);
        } else if (!pin_named_files(&search, file, error)) {
            return false;
        }
    }
    return true;
}

PinnedKind indirect_kind_of_added(const IndirectPins *pins, const char *path) {
    SCOPED_POOL(local);
    while (pins->folders.count > 0 && strchr(path, '/')) {
        path = path_parent(local, path);
        const PinnedKind *kind = map_get(&pins->folders, path);
        if (kind)
            return *kind;
    }
    return PINNED_NOT;
}
