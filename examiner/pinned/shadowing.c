#include "examiner/pinned/shadowing.h"

#include "base/path.h"
#include "examiner/pinned/defaults.h"
#include "examiner/pinned/name_list.h"

#include <string.h>

static const char STANDARD_MODULES[] =
    "__future__ abc annotationlib argparse ast asyncio base64 bdb bisect bz2 calendar cmd code "
    "codecs codeop collections colorsys compileall concurrent configparser contextlib contextvars "
    "copy copyreg cProfile csv ctypes curses dataclasses datetime dbm decimal difflib dis "
    "distutils email encodings ensurepip enum exceptiongroup filecmp fileinput fnmatch fractions "
    "ftplib functools genericpath getopt getpass gettext glob graphlib gzip hashlib heapq hmac "
    "html http imaplib imp importlib inspect io ipaddress json keyword linecache locale logging "
    "lzma mailbox math mimetypes mmap modulefinder multiprocessing netrc ntpath nturl2path "
    "numbers opcode operator optparse os packaging pathlib pdb pickle pickletools pkgutil "
    "platform plistlib poplib posixpath pprint profile pstats pty py_compile pyclbr pydoc "
    "pygments queue quopri random re readline reprlib resource rlcompleter runpy sched secrets "
    "select selectors shelve shlex shutil signal site smtplib socket socketserver sqlite3 "
    "sre_compile sre_constants sre_parse ssl stat statistics string stringprep struct subprocess "
    "symtable sysconfig tabnanny tarfile tempfile termios textwrap threading timeit tkinter token "
    "tokenize tomli tomllib trace traceback tracemalloc tty types typing urllib uuid venv "
    "warnings wave weakref webbrowser wsgiref xml xmlrpc zipapp zipfile zipimport zoneinfo";

static const char *path_in(Pool *pool, const char *folder, const char *name) {
    return same(folder, ".") ? name : path_join(pool, folder, name);
}

static bool has_any(const Tree *tree, const char *folder, const char *list) {
    SCOPED_POOL(local);
    const Strings names = strings_split(local, list, ' ');
    EACH (name, names)
        if (tree_find(tree, path_in(local, folder, *name)))
            return true;
    return false;
}

/* Whether Python looks for modules in the folder before it looks in its own. */
static bool is_import_root(const Tree *tree, const char *folder) {
    SCOPED_POOL(local);
    if (name_among(path_name(folder), "src lib") && !has_any(tree, folder, "__init__.py"))
        folder = path_parent(local, folder);
    return same(folder, ".") ||
           has_any(tree, folder, "pyproject.toml setup.py setup.cfg tox.ini pytest.ini");
}

static bool shadows_module(const Shadowing *shadowing, const TreeFile *file) {
    SCOPED_POOL(local);
    const char *path = file->path;
    const bool may_be_package = file->kind == FILE_LINK && !strchr(path_name(path), '.');
    if (!may_be_package && !name_among(path_name(path), "*.py *.so"))
        return false;

    /* Only __init__ makes a folder shadow an installed package of the same name. */
    if (starts_with(path_name(path), "__init__."))
        path = path_parent(local, path);
    const char *name = path_name(path);
    const char *module = pool_copy(local, name, strcspn(name, "."));
    const char *folder = path_parent(local, path);

    /* A module that has become a package, or the reverse, was the project's own before. */
    const char *forms = pool_printf(local, "%s.py %s/__init__.py", module, module);
    if (!is_import_root(shadowing->before, folder) || has_any(shadowing->before, folder, forms))
        return false;
    return name_among(module, PYTHON_RUNNER_MODULES) ||
           (!shadowing->is_new_project && name_among(module, STANDARD_MODULES));
}

/* The project's own classes come before those of its dependencies. */
static bool shadows_class(const char *path) {
    SCOPED_POOL(local);
    const char *sources = strstr(path, "src/main/");
    if (!sources)
        return false;

    /* Skip the language's folder, such as java/. */
    const char *below = strchr(sources + strlen("src/main/"), '/');
    if (!below)
        return false;

    char *name = pool_printf(local, "%s", below + 1);
    for (char *slash = strchr(name, '/'); slash; slash = strchr(slash, '/')) {
        *slash = '\0';
        if (name_among(name, JAVA_RUNNERS))
            return true;
        *slash = '.';
    }
    return false;
}

/* Unless the project already keeps its packages in the tree, a package there takes the place of one
 * that setup would install. */
static bool shadows_package(const Tree *before, const TreeFile *file) {
    SCOPED_POOL(local);
    const char *folder = strstr(file->path, "node_modules/");
    if (!folder)
        return file->kind == FILE_LINK && name_among(path_name(file->path), "node_modules vendor");
    const size_t length = (size_t)(folder - file->path) + strlen("node_modules");
    const bool is_package = name_among(file->path, "node_modules/* */node_modules/*");
    return is_package && !tree_has_folder(before, pool_copy(local, file->path, length));
}

bool shadows_runner(const Shadowing *shadowing, const TreeFile *file) {
    if (tree_find(shadowing->before, file->path))
        return false;
    return shadows_package(shadowing->before, file) || shadows_module(shadowing, file) ||
           shadows_class(file->path);
}

static bool has_any_above(const Tree *tree, const char *path, const char *list) {
    SCOPED_POOL(local);
    while (!same(path, ".")) {
        path = path_parent(local, path);
        if (has_any(tree, path, list))
            return true;
    }
    return false;
}

/* make does nothing for a target that is not phony if a file or folder has its name. */
static bool stands_for_target(const Tree *before, const char *path) {
    SCOPED_POOL(local);
    for (; !same(path, "."); path = path_parent(local, path)) {
        if (!name_among(path_name(path), "test tests check lint"))
            continue;
        if (!tree_has_folder(before, path) && has_any(before, path_parent(local, path), MAKEFILES))
            return true;
    }
    return false;
}

bool shadows_build(const Shadowing *shadowing, const TreeFile *file) {
    SCOPED_POOL(local);
    const Tree *before = shadowing->before;
    const char *name = path_name(file->path);
    if (tree_find(before, file->path))
        return false;

    const char *folder = path_parent(local, file->path);
    if (name_among(name, MAKEFILES))
        return has_any(before, folder, MAKEFILES);

    /* A new go.mod would take the folder's tests out of the module above. */
    if (same(name, "go.mod"))
        return tree_has_folder(before, folder);

    /* A new package may well be called "check" or "lint". */
    const bool is_in_package =
        !same(folder, ".") && name_among(name, "*.c *.cc *.cpp *.h *.go *.py *.rs *.js *.ts");
    return !shadowing->is_new_project && !is_in_package && stands_for_target(before, file->path);
}

bool shadows_part_of_build(const Shadowing *shadowing, const TreeFile *file) {
    const char *name = path_name(file->path);
    if (tree_find(shadowing->before, file->path))
        return false;
    if (name_among(name, "*.mk *.mak *.d .depend Makefile.local Makefile.config Makefile.inc"))
        return has_any_above(shadowing->before, file->path, MAKEFILES);
    return name_among(name, "*.cmake") &&
           has_any_above(shadowing->before, file->path, "CMakeLists.txt");
}
