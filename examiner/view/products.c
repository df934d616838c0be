#include "examiner/view/products.h"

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

static const char *const BOOKKEEPING_NAMES[] = {
    "Makefile",          "Makefile.in", "configure",   "config.status",
    "aclocal.m4",        "libtool",     "stamp-h1",    "CMakeCache.txt",
    "build.ninja",       ".ninja_log",  ".ninja_deps", "Cargo.lock",
    "package-lock.json", NULL};

/* With what only a compiler reads: the program that setup built has the new text in it. */
static const char *const BOOKKEEPING_ENDINGS[] = {".d",  ".log", ".tsbuildinfo", ".cmake", ".cmd",
                                                  ".la", ".lo",  ".h.in",        ".h",     ".c",
                                                  ".cc", ".cpp", ".hpp",         NULL};

static const char *const FOLDER_MARKS[] = {"CACHEDIR.TAG", "CMakeCache.txt", "maven-status",
                                           "meson-info", NULL};

/* ELF, archives of objects, Java's classes, WebAssembly and Rust's metadata. */
static const struct {
    const char *bytes;
    size_t size;
} SIGNATURES[] = {{"\177ELF", 4},          {"!<arch>\n", 8}, {"!<thin>\n", 8},
                  {"\xca\xfe\xba\xbe", 4}, {"\0asm", 4},     {"rust\0", 5}};

static const char *const PACKAGE_ENDINGS[] = {".jar", ".war", ".whl", NULL};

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

bool product_is_in_output_folder(const char *path) {
    return lies_in(OUTPUT_FOLDERS, path);
}

time_t product_time(const TreeFile *file) {
    const char *name = path_name(file->path);
    /* An old configure script would make a release's archive call for autoconf. */
    const bool is_program =
        file->kind == FILE_EXECUTABLE && !strchr(name, '.') && !same(name, "configure");
    /* The signs add up, so that dist/app.js is older than src/app.js. */
    time_t days = 0;
    if (is_program || has_ending(PRODUCT_ENDINGS, name))
        days += 1;
    if (product_is_in_output_folder(file->path) || lies_in(BOOKKEEPING_FOLDERS, file->path))
        days += 2;
    return TAR_TIME - days * PRODUCT_DAY;
}

bool product_is_bookkeeping(const char *path) {
    const char *name = path_name(path);
    return lies_in(BOOKKEEPING_FOLDERS, path) || strstr(path, ".egg-info/") ||
           is_listed(BOOKKEEPING_NAMES, name, strlen(name)) ||
           has_ending(BOOKKEEPING_ENDINGS, name);
}

bool product_marks_folder(const char *name) {
    return is_listed(FOLDER_MARKS, name, strlen(name));
}

bool product_is_compiled(const char *path, const char *start, size_t size) {
    for (size_t i = 0; i < LENGTH(SIGNATURES); i++)
        if (size >= SIGNATURES[i].size &&
            memcmp(start, SIGNATURES[i].bytes, SIGNATURES[i].size) == 0)
            return true;
    return has_ending(PACKAGE_ENDINGS, path) && size >= 4 && memcmp(start, "PK\3\4", 4) == 0;
}
