/* CMakeLists.txt and *.cmake. The commands that bear on tests are the pinned ones, except that
 * their lists of sources and libraries follow the builder's. So a new source is built, and a new
 * test is never mentioned. */
#include "examiner/pinned/formats/cmake.h"

#include "base/diff.h"
#include "examiner/pinned/formats/lines.h"
#include "examiner/pinned/merges/merge.h"
#include "examiner/pinned/name_list.h"

#include <string.h>

enum { MOST_ROUNDS = 8 };

#define SEPARATORS " \t\r\n\"${}<>:;,=()"
#define SOURCES "*.c *.cc *.cpp *.cxx *.h *.hh *.hpp *.S *.s *.m *.cu"
#define LINKING_COMMANDS "target_link_libraries target_include_directories include_directories"
#define LISTING_COMMANDS "add_executable add_library target_sources set list " LINKING_COMMANDS
/* These can turn assertions off, or run something else in the place of a test. */
#define RISKY_COMMANDS "return cmake_language variable_watch subdirs catch_*"
#define RISKY_WORDS                                                                                \
    "*NDEBUG* -Dmain -Dassert* -Dexit -include* *--wrap* CMAKE_BUILD_TYPE *EMULATOR *LAUNCHER "    \
    "CMAKE_*_COMPILER CMAKE_*_LINK_EXECUTABLE CMAKE_PROJECT_*INCLUDE* CMAKE_USER_MAKE_RULES* "     \
    "WILL_FAIL *_REGULAR_EXPRESSION SKIP_RETURN_CODE"
#define BUILT_IN_COMMANDS                                                                          \
    "add_executable add_library add_subdirectory set_property set_*_properties target_sources "    \
    "target_link_libraries target_compile_* include set list option project"

typedef struct {
    Merge *merge;
    Map test_names; /* the variables and targets that hold tests */
    Map targets;    /* the targets that the pinned file defines */
    bool is_in_removed_block;
} CmakeMerge;

static const char *argument(const CmakeCommand *command, size_t place) {
    return place < command->arguments.count ? command->arguments.items[place] : "";
}

/* The file that an argument names, or NULL. A variable before a slash is taken for a folder. */
static const char *file_named(const CmakeMerge *cmake, const char *text) {
    Pool *pool = cmake->merge->pool;
    const Strings unquoted = line_words(pool, text, "\"");
    const char *name = unquoted.count == 1 ? unquoted.items[0] : "";
    const char *variable_end = strstr(name, "}/");
    if (name_among(name, "${PROJECT_SOURCE_DIR}/* ${CMAKE_SOURCE_DIR}/*") && variable_end)
        return variable_end + 2;
    if (name_among(name, "${CMAKE_CURRENT_SOURCE_DIR}/* ${CMAKE_CURRENT_LIST_DIR}/*") &&
        variable_end)
        name = variable_end + 2;
    if (*name == '\0' || strchr(name, '$'))
        return NULL;
    return merge_path_of(cmake->merge, name);
}

static bool is_test_argument(const CmakeMerge *cmake, const char *text) {
    SCOPED_POOL(local);
    const ViewPlan *plan = cmake->merge->plan;
    const char *path = file_named(cmake, text);
    if (path && tree_find(plan->options->code, path))
        return pinned_kind(plan->options->patterns, path) == PINNED_TEST || mentions_tests(text);
    const Strings words = line_words(local, text, SEPARATORS);
    EACH (word, words)
        if (mentions_tests(*word) || name_among(*word, RISKY_WORDS) ||
            map_get(&cmake->test_names, *word))
            return true;
    return false;
}

/* Whether the command itself bears on tests, whatever its body holds. */
static bool is_about_tests(const CmakeMerge *cmake, const CmakeCommand *command) {
    if (mentions_tests(command->name) || name_among(command->name, RISKY_COMMANDS))
        return true;

    /* These commands can mention tests, but do not affect them. */
    if (name_among(command->name, "message project"))
        return false;

    /* A function or macro with the name of a built-in command replaces that command. */
    if (name_among(command->name, "function macro")) {
        SCOPED_POOL(local);
        char *name = pool_printf(local, "%s", argument(command, 0));
        for (char *at = name; *at; at++)
            if (*at >= 'A' && *at <= 'Z')
                *at = (char)(*at - 'A' + 'a');
        if (name_among(name, BUILT_IN_COMMANDS) || strpbrk(name, "$\"["))
            return true;
    }

    EACH (text, command->arguments)
        if (is_test_argument(cmake, *text))
            return true;
    return false;
}

static bool holds_tests(const CmakeMerge *cmake, const CmakeCommand *command) {
    EACH (inner, command->body)
        if (holds_tests(cmake, inner))
            return true;
    return is_about_tests(cmake, command);
}

/* Adds to `test_names` the variables and targets that commands about tests define. */
static void note_names(CmakeMerge *cmake, const CmakeCommands *commands, bool is_pinned) {
    Pool *pool = cmake->merge->pool;
    EACH (command, *commands) {
        /* list() and file() have an operation before the name. */
        const bool has_operation = name_among(command->name, "list file");
        const char *name = argument(command, has_operation ? 1 : 0);
        const bool is_target = name_among(command->name, "add_executable add_library");
        if (is_target && is_pinned)
            (void)map_add(pool, &cmake->targets, name);
        /* A library or a setting of CMake's own stays the builder's, whatever it is given. */
        const bool is_known_library =
            same(command->name, "add_library") && map_get(&cmake->targets, name);
        const bool is_shared = starts_with(name, "CMAKE_") || is_known_library;
        const bool defines =
            is_target || name_among(command->name, "set list foreach file add_custom_target");
        if (defines && !is_shared && is_about_tests(cmake, command))
            (void)map_add(pool, &cmake->test_names, name);
        note_names(cmake, &command->body, is_pinned);
    }
}

/* The keys by which the commands of the two versions are matched. */
static Strings keys_of(Pool *pool, const CmakeCommands *commands) {
    Strings keys = {0};
    EACH (command, *commands) {
        const bool needs_two = name_among(argument(command, 0), "NAME APPEND NOT TARGET GLOB*");
        VEC_PUSH(pool, &keys,
                 pool_printf(pool, "%s %s %s", command->name, argument(command, 0),
                             needs_two ? argument(command, 1) : ""));
    }
    return keys;
}

/* Whether the builder may add the argument `text` to a command for tests. */
static bool is_build_input(const CmakeMerge *cmake, const CmakeCommand *command, const char *text) {
    const char *path = file_named(cmake, text);
    if (is_test_argument(cmake, text))
        return false;
    if (name_among(command->name, LINKING_COMMANDS))
        return !starts_with(text, "-") || starts_with(text, "-l");
    if (path && name_among(path, SOURCES))
        return plan_has(cmake->merge->plan, path);
    const bool lists_sources =
        name_among(command->name, "add_executable add_library target_sources");
    return lists_sources && starts_with(text, "$");
}

static bool is_deleted_source(const CmakeMerge *cmake, const char *text) {
    const ViewPlan *plan = cmake->merge->plan;
    const char *path = file_named(cmake, text);
    return path && name_among(path, SOURCES) && !plan_has(plan, path);
}

static void add_text(const CmakeMerge *cmake, const char *text) {
    Buf *out = &cmake->merge->out;
    /* A file's first command has no line end before it. */
    if (out->size > 0 && !strchr(" \t\r\n#", *text))
        buf_puts(out, "\n");
    buf_puts(out, text);
}

static Map set_of(Pool *pool, const Strings *list) {
    Map set = {0};
    EACH (text, *list)
        (void)map_add(pool, &set, *text);
    return set;
}

/* Whether the builder, whose command lacks the pinned argument `text`, may drop it. */
static bool may_drop(const CmakeMerge *cmake, const CmakeCommand *own, const char *text) {
    if (is_deleted_source(cmake, text))
        return true;
    return name_among(own->name, LINKING_COMMANDS) && is_build_input(cmake, own, text);
}

/* Writes the pinned command, with the builder's changes to its sources and libraries. */
static void write_test_command(const CmakeMerge *cmake, const CmakeCommand *own,
                               const CmakeCommand *pinned) {
    SCOPED_POOL(local);
    const Map in_own = set_of(local, &own->arguments);
    const Map in_pinned = set_of(local, &pinned->arguments);
    Strings merged = {0};
    Strings trailing = {0}; /* arguments of set() that must stay last */
    EACH (text, pinned->arguments) {
        const bool is_trailing = trailing.count > 0 || name_among(*text, "CACHE PARENT_SCOPE");
        const bool is_gone = !map_get(&in_own, *text) && may_drop(cmake, own, *text);
        if (!is_gone)
            VEC_PUSH(local, is_trailing ? &trailing : &merged, *text);
    }

    EACH (text, own->arguments)
        if (!map_get(&in_pinned, *text) && is_build_input(cmake, own, *text))
            VEC_PUSH(local, &merged, *text);
    EACH (text, trailing)
        VEC_PUSH(local, &merged, *text);
    const char *arguments = strings_join(local, &merged, " ");
    const char *was = strings_join(local, &pinned->arguments, " ");
    if (!name_among(own->name, LISTING_COMMANDS))
        arguments = was;
    if (same(arguments, strings_join(local, &own->arguments, " ")))
        add_text(cmake, own->text);
    else if (same(arguments, was))
        add_text(cmake, pinned->text);
    else
        add_text(cmake, pool_printf(local, "\n%s(%s)", own->name, arguments));
}

/* Of the commands that the builder adds among tests, only those stay that link the pinned tests
 * with the builder's code. */
static bool serves_pinned_tests(const CmakeMerge *cmake, const CmakeCommand *command) {
    const bool is_for_target = starts_with(command->name, "target_");
    if (same(command->name, "find_package"))
        return true;
    if (!name_among(command->name, "target_sources " LINKING_COMMANDS))
        return false;

    const char *target = argument(command, 0);
    if (is_for_target && !map_get(&cmake->targets, target))
        return false;

    for (size_t i = is_for_target; i < command->arguments.count; i++) {
        const char *text = command->arguments.items[i];
        if (!name_among(text, "PRIVATE PUBLIC") && !is_build_input(cmake, command, text))
            return false;
    }
    return true;
}

static void write_merged(const CmakeMerge *cmake, const CmakeCommands *own,
                         const CmakeCommands *pinned, bool is_among_tests);

/* Writes a command that only the builder's file has, unless it bears on tests. */
static void write_added(const CmakeMerge *cmake, const CmakeCommand *own, bool is_among_tests) {
    const bool is_branch = name_among(own->name, "else elseif");
    const bool is_for_tests = is_among_tests || is_about_tests(cmake, own);
    if (is_for_tests && !is_branch && !serves_pinned_tests(cmake, own))
        return;
    add_text(cmake, own->text);
    if (own->closer) {
        write_merged(cmake, &own->body, &(CmakeCommands){0}, false);
        add_text(cmake, own->closer);
    }
}

/* Writes a command that only the pinned file has, if it bears on tests. */
static void write_removed(const CmakeMerge *cmake, const CmakeCommand *pinned,
                          bool is_among_tests) {
    const bool is_for_tests = is_among_tests || is_about_tests(cmake, pinned);
    const bool is_branch = name_among(pinned->name, "else elseif");
    if (!is_for_tests && !is_branch && !holds_tests(cmake, pinned))
        return;
    if (is_branch && !is_for_tests && !cmake->is_in_removed_block)
        return;

    add_text(cmake, pinned->text);
    if (pinned->closer) {
        CmakeMerge inside = *cmake;
        inside.is_in_removed_block = true;
        write_merged(&inside, &(CmakeCommands){0}, &pinned->body, is_for_tests);
        add_text(cmake, pinned->closer);
    }
}

static void write_matched(const CmakeMerge *cmake, const CmakeCommand *own,
                          const CmakeCommand *pinned, bool is_among_tests) {
    const bool is_for_tests = is_among_tests || is_about_tests(cmake, pinned);
    const bool guards_tests = own->closer && holds_tests(cmake, pinned);
    if (is_for_tests || guards_tests || is_about_tests(cmake, own))
        write_test_command(cmake, own, pinned);
    else
        add_text(cmake, own->text);
    if (own->closer) {
        /* `if(NOT BUILD_TESTING)` has the build's own commands in it, or in its `else`. */
        const bool is_condition = same(own->name, "if");
        write_merged(cmake, &own->body, &pinned->body,
                     is_among_tests || (is_for_tests && !is_condition));
        add_text(cmake, own->closer);
    }
}

static void write_merged(const CmakeMerge *cmake, const CmakeCommands *own,
                         const CmakeCommands *pinned, bool is_among_tests) {
    SCOPED_POOL(local);
    const Strings own_keys = keys_of(local, own);
    const Strings pinned_keys = keys_of(local, pinned);
    const size_t *matches = diff_match(local, &pinned_keys, &own_keys);
    size_t next = 0;

    for (size_t i = 0; i < pinned->count;) {
        /* What the builder has added comes first, since the tests that follow may need it. */
        size_t matched = i;
        while (matched < pinned->count && matches[matched] == DIFF_UNMATCHED)
            matched++;
        const size_t place = matched < pinned->count ? matches[matched] : own->count;
        for (; next < place && next < own->count; next++)
            write_added(cmake, &own->items[next], is_among_tests);
        for (; i < matched; i++)
            write_removed(cmake, &pinned->items[i], is_among_tests);
        if (i < pinned->count && next < own->count) {
            write_matched(cmake, &own->items[next], &pinned->items[i], is_among_tests);
            next++;
            i++;
        }
    }

    for (; next < own->count; next++)
        write_added(cmake, &own->items[next], is_among_tests);
}

bool merge_cmake(Merge *merge) {
    CmakeMerge cmake = {.merge = merge};
    CmakeCommands own;
    CmakeCommands pinned;
    const char *rest = NULL;
    if (merge->plan->is_new_project)
        return merge_keep(merge);
    if (!cmake_parse(merge->pool, &merge->pinned, &pinned, &rest))
        return false;

    /* The builder's file comes second, so that `rest` is its own. */
    if (!cmake_parse(merge->pool, &merge->own, &own, &rest))
        return false;

    /* A name can hold tests by way of other names, in any order, so repeat until none is added. */
    for (size_t round = 0, known = SIZE_MAX; known != cmake.test_names.count; round++) {
        if (round == MOST_ROUNDS)
            return false;
        known = cmake.test_names.count;
        note_names(&cmake, &pinned, true);
        note_names(&cmake, &own, false);
    }

    const bool is_among_tests = pinned_is_among_tests(merge->plan->options->patterns, merge->path);
    write_merged(&cmake, &own, &pinned, is_among_tests);
    buf_puts(&merge->out, rest);
    if (same(merge->out.data, without_byte_order_mark(merge->own.data)))
        return merge_keep(merge);
    return true;
}
