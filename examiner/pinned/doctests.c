#include "examiner/pinned/doctests.h"

#include "base/path.h"
#include "examiner/pinned/formats/lines.h"
#include "examiner/pinned/name_list.h"

#include <string.h>

static void end_example(Pool *pool, Buf *example, Strings *examples) {
    if (example->size == 0)
        return;
    VEC_PUSH(pool, examples, example->data);
    *example = buf_new(pool);
}

/* An example is a prompt and the lines after it, up to a blank line, the next prompt or the end of
 * the docstring. */
static Strings python_examples(Pool *pool, const char *text) {
    Strings examples = {0};
    Buf example = buf_new(pool);
    while (*text) {
        const size_t length = strcspn(text, "\n");
        const char *line = line_trimmed(pool, pool_copy(pool, text, length));
        const bool is_prompt = starts_with(line, ">>> ");
        if (is_prompt || *line == '\0' || same(line, "\"\"\"") || same(line, "'''"))
            end_example(pool, &example, &examples);
        if (is_prompt || example.size > 0)
            buf_printf(&example, "%s\n", line);
        if (strstr(line, "\"\"\""))
            end_example(pool, &example, &examples);
        text += length + (text[length] == '\n');
    }
    end_example(pool, &example, &examples);
    return examples;
}

/* An example is a fenced block of a doc comment that rustdoc compiles. */
static Strings rust_examples(Pool *pool, const char *text) {
    const Strings lines = strings_split(pool, text, '\n');
    Strings examples = {0};
    Buf example = buf_new(pool);
    bool is_inside = false;
    bool is_run = false;

    EACH (whole, lines) {
        const char *line = line_trimmed(pool, *whole);
        if (!starts_with(line, "///") && !starts_with(line, "//!"))
            continue;
        line = line_trimmed(pool, line + 3);
        const bool is_fence = starts_with(line, "```");
        if (is_fence && !is_inside)
            is_run = name_among(line + 3, "rust* should_panic* compile_fail* edition* no_run*") ||
                     line[3] == '\0';
        if ((is_inside || is_fence) && is_run)
            buf_printf(&example, "%s\n", line);
        if (is_fence && is_inside)
            end_example(pool, &example, &examples);
        if (is_fence)
            is_inside = !is_inside;
    }
    return examples;
}

bool doctests_in(Pool *pool, const Tree *tree, const TreeFile *file, Strings *examples,
                 Error *error) {
    Buf text;
    *examples = (Strings){0};
    if (!file || file->size > PINNED_LARGEST_TEXT || !name_among(file->path, "*.py *.rs"))
        return true;
    if (!tree_load(pool, tree, file, &text, error))
        return false;
    if (name_among(file->path, "*.rs"))
        *examples = rust_examples(pool, text.data);
    else if (strstr(text.data, ">>> "))
        *examples = python_examples(pool, text.data);
    return true;
}

static bool has_lost_example(const ViewOptions *options, const TreeFile *file, bool *has_lost,
                             Error *error) {
    SCOPED_POOL(local);
    const TreeFile *own = tree_find(options->code, file->path);
    Strings before = {0};
    Strings after = {0};
    Map kept = {0};
    bool is_same = false;
    if (!tree_same_file(options->tests, file, options->code, own, &is_same, error))
        return false;
    if (is_same)
        return true;
    if (!doctests_in(local, options->tests, file, &before, error))
        return false;
    if (!doctests_in(local, options->code, own, &after, error))
        return false;

    EACH (example, after)
        (void)map_add(local, &kept, *example);
    EACH (example, before)
        if (!map_get(&kept, *example))
            *has_lost = true;
    return true;
}

bool doctests_find_changed(ViewPlan *plan, Error *error) {
    const ViewOptions *options = plan->options;
    EACH (file, options->tests->files) {
        const Choice *choice = map_get(&plan->choices, file->path);
        const bool is_put_back_whole = choice && !choice->text;
        bool has_lost = false;
        if (is_put_back_whole || !name_among(path_name(file->path), "*.py *.rs") ||
            pinned_is_taken_back(options->patterns, file->path))
            continue;
        if (!has_lost_example(options, file, &has_lost, error))
            return false;
        if (has_lost)
            (void)map_add(plan->pool, &plan->unpinned, file->path);
    }
    return true;
}
