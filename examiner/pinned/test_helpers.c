#include "examiner/pinned/test_helpers.h"

#include "base/path.h"
#include "examiner/pinned/append_only.h"
#include "examiner/pinned/difference.h"
#include "examiner/pinned/name_list.h"

#include <string.h>

#define LARGEST_SOURCE MIB
#define MODULES "*.py *.js *.cjs *.mjs *.jsx *.ts *.cts *.mts *.tsx"
/* All of a project's tests in these languages are built, whichever of them runs. */
#define BUILT_TOGETHER "*.java *.kt *.c *.cc *.cpp *.cxx *.h *.hh *.hpp"
#define SOURCES MODULES " " BUILT_TOGETHER " *.go *.rs *.sh *.bash"
#define HELPER_NAMES                                                                               \
    "*.h *.hh *.hpp *[uU]til* *[hH]elper* *[sS]upport* *[cC]ommon* *Base* Abstract*"

typedef struct {
    Pool *pool;
    const PinnedPatterns *patterns;
    const Tree *reference;
    const Tree *base;
    CodeWords code;
    bool has_code_words;
    Map taken_names;       /* the reference's names, which no added file may define */
    bool has_built_helper; /* a helper in BUILT_TOGETHER is put back */
} Search;

static bool is_source(const TreeFile *file) {
    return file && file->kind != FILE_LINK && file->size <= LARGEST_SOURCE &&
           name_among(file->path, SOURCES);
}

static bool add_changed_words(Search *search, const Tree *tree, const Tree *other, Map *words,
                              Error *error) {
    EACH (file, tree->files) {
        SCOPED_POOL(local);
        bool is_same = false;
        Buf text;
        if (!is_source(file) || pinned_kind(search->patterns, file->path) == PINNED_TEST)
            continue;
        if (!tree_same_file(tree, file, other, tree_find(other, file->path), &is_same, error))
            return false;
        if (is_same)
            continue;
        if (!tree_load(local, tree, file, &text, error))
            return false;
        append_only_add_words(search->pool, file->path, words);
        append_only_add_words(search->pool, text.data, words);
    }
    return true;
}

static bool read_code_words(Search *search, Error *error) {
    CodeWords *code = &search->code;
    if (search->has_code_words)
        return true;
    search->has_code_words = true;
    if (!add_changed_words(search, search->reference, search->base, &code->before, error))
        return false;
    return add_changed_words(search, search->base, search->reference, &code->after, error);
}

static bool is_extended(Search *search, const PinnedChange *change, bool *extended, Error *error) {
    SCOPED_POOL(local);
    Buf before;
    Buf after;
    *extended = false;
    if (!is_source(change->before) || !is_source(change->after))
        return true;
    if (!read_code_words(search, error))
        return false;
    if (!tree_load(local, search->reference, change->before, &before, error))
        return false;
    if (!tree_load(local, search->base, change->after, &after, error))
        return false;

    *extended = append_only_is_all(&before, &after, &search->code);
    return true;
}

/* The names by which other files find `file`: a module's path, or the functions that it gives its
 * Go package. */
static bool exported_names(Pool *pool, const Tree *tree, const TreeFile *file, Strings *names,
                           Error *error) {
    const char *folder = path_parent(pool, file->path);
    const bool is_python = name_among(file->path, "*.py");
    Buf text;
    *names = (Strings){0};
    if (name_among(file->path, MODULES)) {
        const size_t stem = (size_t)(strrchr(file->path, '.') - file->path);
        const bool is_package = name_among(path_name(file->path), "__init__.py index.*");
        const char *module = is_package ? folder : pool_copy(pool, file->path, stem);
        VEC_PUSH(pool, names, pool_printf(pool, "%s %s", is_python ? "py" : "js", module));
    }

    if (!is_source(file) || !name_among(file->path, "*.go"))
        return true;
    if (!tree_load(pool, tree, file, &text, error))
        return false;

    const Strings lines = strings_split(pool, text.data, '\n');
    EACH (line, lines)
        if (name_among(*line, "func?[!(]*") && !starts_with(*line, "func init("))
            VEC_PUSH(pool, names,
                     pool_printf(pool, "%s %.*s", folder, (int)strcspn(*line, "(["), *line));
    return true;
}

static bool take_names(Search *search, const TreeFile *file, Error *error) {
    SCOPED_POOL(local);
    Strings names;
    if (!exported_names(local, search->reference, file, &names, error))
        return false;
    EACH (name, names)
        (void)map_add(search->pool, &search->taken_names, *name);
    return true;
}

static bool has_taken_name(const Search *search, const TreeFile *file, bool *has_one,
                           Error *error) {
    SCOPED_POOL(local);
    Strings names;
    *has_one = false;
    if (!exported_names(local, search->base, file, &names, error))
        return false;
    EACH (name, names)
        if (map_get(&search->taken_names, *name))
            *has_one = true;
    return true;
}

/* Whether `path` is a test, not a helper, that is compiled with all the others. It helps no other
 * test, but it breaks their build unless it fits both the code and the helpers. */
static bool is_built_test(const Search *search, const char *path) {
    return name_among(path, BUILT_TOGETHER) && !name_among(path_name(path), HELPER_NAMES) &&
           pinned_kind_of_name(search->patterns, path) == PINNED_TEST;
}

/* Adds the helpers that the base has deleted, or changed by more than extending them. */
static bool add_changed(Search *search, const PinnedChanges *changes, Pool *pool, Strings *paths,
                        Error *error) {
    EACH (change, *changes) {
        bool extended = false;
        if (change->kind != PINNED_TEST || !change->before || is_built_test(search, change->path))
            continue;
        if (!is_extended(search, change, &extended, error))
            return false;
        if (extended)
            continue;
        if (!take_names(search, change->before, error))
            return false;
        if (name_among(change->path, BUILT_TOGETHER))
            search->has_built_helper = true;
        VEC_PUSH(pool, paths, change->path);
    }
    return true;
}

bool helpers_to_put_back(Pool *pool, const PinnedPatterns *patterns, const Tree *reference,
                         const Tree *base, Strings *paths, Error *error) {
    SCOPED_POOL(local);
    Search search = {.pool = local, .patterns = patterns, .reference = reference, .base = base};
    PinnedChanges changes;
    *paths = (Strings){0};
    if (!pinned_changes(local, patterns, reference, base, &changes, error))
        return false;
    if (!add_changed(&search, &changes, pool, paths, error))
        return false;

    EACH (file, reference->files) {
        if (!name_among(file->path, MODULES))
            continue;
        if (!take_names(&search, file, error))
            return false;
    }

    /* This needs `has_built_helper` and `taken_names`, which are complete only now. */
    EACH (change, changes) {
        bool is_put_back = false;
        if (change->kind != PINNED_TEST)
            continue;
        if (is_built_test(&search, change->path)) {
            is_put_back = search.has_built_helper;
        } else if (!change->before) {
            if (!has_taken_name(&search, change->after, &is_put_back, error))
                return false;
        }
        if (is_put_back)
            VEC_PUSH(pool, paths, change->path);
    }
    return true;
}
