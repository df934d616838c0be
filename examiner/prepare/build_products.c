#include "examiner/prepare/build_products.h"

#include "base/path.h"

#include <string.h>

static const char *const OUTPUT_FOLDERS[] = {"target", "build", "_build", "dist",
                                             "out",    "obj",   NULL};

static const char *const PRODUCT_ENDINGS[] = {
    ".o",     ".a",    ".so",  ".lo",          ".la",   ".dll", ".exe", ".wasm",
    ".class", ".jar",  ".js",  ".mjs",         ".cjs",  ".map", ".css", ".hi",
    ".elc",   ".beam", ".ppu", ".tsbuildinfo", ".d.ts", ".mo",  NULL};

static const char *const BOOKKEEPING_FOLDERS[] = {
    ".fingerprint", "CMakeFiles", ".deps", "autom4te.cache", "maven-status", "__pycache__", NULL};

/* More files that build tools keep for themselves, as gitignore patterns. _version.py is here
 * because setuptools_scm writes the commit's ID into it, so a cell can never reproduce the
 * snapshot's copy. */
static const char BOOKKEEPING[] =
    "Makefile Makefile.in configure config.status aclocal.m4 libtool stamp-h1 *.h.in *.la *.lo "
    "CMakeCache.txt *.cmake build.ninja .ninja_log .ninja_deps .*.cmd *.log *.tsbuildinfo "
    "*.egg-info/ Cargo.lock package-lock.json yarn.lock poetry.lock uv.lock composer.lock "
    "_version.py";

/* A folder that holds one of these files belongs to a build tool as a whole. */
static const char *const FOLDER_MARKS[] = {"CACHEDIR.TAG", "CMakeCache.txt", NULL};

/* ELF, archives of objects, Java's classes, WebAssembly and Rust's metadata. */
static const struct {
    const char *bytes;
    size_t size;
} SIGNATURES[] = {{"\177ELF", 4},          {"!<arch>\n", 8}, {"!<thin>\n", 8},
                  {"\xca\xfe\xba\xbe", 4}, {"\0asm", 4},     {"rust\0", 5}};

static const char *const COMPILED_ENDINGS[] = {".o", ".a", ".so", ".class", NULL};

static bool is_listed(const char *const *list, const char *name, size_t length) {
    for (; *list; list++)
        if (**list == *name && strlen(*list) == length && memcmp(*list, name, length) == 0)
            return true;
    return false;
}

static bool lies_in(const char *const *folders, const char *path) {
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(path, '/')) {
        if (is_listed(folders, path, (size_t)(slash - path)))
            return true;
        path = slash + 1;
    }
    return false;
}

static bool has_ending(const char *const *endings, const char *path) {
    for (const char *dot = strchr(path_name(path), '.'); dot; dot = strchr(dot + 1, '.'))
        if (is_listed(endings, dot, strlen(dot)))
            return true;
    return false;
}

time_t product_time(const TreeFile *file) {
    const char *name = path_name(file->path);
    /* A backdated configure script would make a release's archive need autoconf. */
    const bool is_program =
        file->kind == FILE_EXECUTABLE && !strchr(name, '.') && !same(name, "configure");

    /* The two adjustments add up, so that dist/app.js is older than src/app.js. */
    time_t days = 0;
    if (is_program || has_ending(PRODUCT_ENDINGS, name))
        days += 1;
    if (lies_in(OUTPUT_FOLDERS, file->path) || lies_in(BOOKKEEPING_FOLDERS, file->path))
        days += 2;
    return TAR_TIME - days * PRODUCT_DAY;
}

Ignore product_bookkeeping(Pool *pool) {
    Strings patterns = strings_split(pool, BOOKKEEPING, ' ');
    for (const char *const *folder = BOOKKEEPING_FOLDERS; *folder; folder++)
        VEC_PUSH(pool, &patterns, pool_printf(pool, "%s/", *folder));
    Ignore rules = ignore_compile_bare(pool, &patterns);
    /* Otherwise "*.cmake" would also select everything in a folder such as tools.cmake. */
    EACH (rule, rules)
        rule->files_only = !rule->folders_only;
    return rules;
}

bool product_marks_folder(const char *name) {
    return is_listed(FOLDER_MARKS, name, strlen(name));
}

bool product_may_be_compiled(const TreeFile *file) {
    return file->kind == FILE_EXECUTABLE ||
           (file->kind == FILE_PLAIN && has_ending(COMPILED_ENDINGS, file->path));
}

bool product_is_compiled(const char *start, size_t size) {
    for (size_t i = 0; i < LENGTH(SIGNATURES); i++)
        if (size >= SIGNATURES[i].size &&
            memcmp(start, SIGNATURES[i].bytes, SIGNATURES[i].size) == 0)
            return true;
    return false;
}
