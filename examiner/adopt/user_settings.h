/* The user's settings files for package managers, as far as they are lines of a key and a value:
 * .npmrc, pip.conf, Go's env, and the plain parts of TOML and YAML. */
#pragma once

#include "base/vec.h"

typedef struct {
    const char *section; /* without its brackets; "" before the first */
    const char *key;
    const char *value; /* without quotes; a list has spaces between its items */
} Setting;

typedef VEC(Setting) Settings;

/* settings_text and settings_read give nothing for a file that is absent or unreadable. */
const char *settings_text(Pool *pool, const char *path);
Settings settings_read(Pool *pool, const char *path);
Settings settings_read_all(Pool *pool, const char *const *paths, size_t count);
/* The key with "_" for each "-", which is how variables and some files spell it. */
char *settings_underscored(Pool *pool, const char *key);
/* The last value, or NULL. A NULL section stands for any. */
const char *settings_get(const Settings *settings, const char *section, const char *key);
