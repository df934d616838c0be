#include "tests/unit/pinned_support.h"

#include "base/path.h"

const Tree *tree_of(const char *files) {
    static int made;
    const char *folder = pool_printf(pool, "tree%d", made++);
    const Strings entries = strings_split(pool, files, '|');
    Tree *tree = NULL;
    ASSERT_OK(folder_make(folder, 0755, why));
    EACH (entry, entries) {
        const size_t length = strcspn(*entry, "=>");
        const bool is_link = (*entry)[length] == '>';
        const char *path = path_join(pool, folder, pool_copy(pool, *entry, length - is_link));
        put(path, is_link ? FILE_LINK : FILE_PLAIN,
            (*entry)[length] ? *entry + length + 1 : *entry);
    }
    ASSERT_OK(tree_list(pool, folder, NULL, &tree, why));
    return tree;
}

const PinnedPatterns *patterns_of(const char *text) {
    return pinned_compile(pool, &(Baseline){.policy.pinned = words(text)});
}

PinnedView view_of(const char *reference, const char *code, bool has_roster) {
    const Tree *pinned = tree_of(reference);
    const ViewOptions options = {patterns_of(""), tree_of(code), pinned,
                                 pinned,          has_roster,    here(".")};
    PinnedView view;
    ASSERT_OK(pinned_view(pool, &options, &view, why));
    return view;
}

const char *text_in(const Tree *tree, const char *path) {
    const TreeFile *file = tree_find(tree, path);
    Buf text;
    if (!file)
        return NULL;
    ASSERT_OK(tree_load(pool, tree, file, &text, why));
    return text.data;
}
