#include "examiner/adopt/registry.h"

#include "examiner/adopt/user_settings.h"

#include <string.h>

enum { SHORTEST_TOKEN = 16, UUID_LENGTH = 36 };

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* Some registries take a token as a part of the path: a long run of letters and digits, or a UUID.
 */
static bool has_token(const char *path) {
    for (const char *at = path; *at; at++) {
        const size_t length = strspn(at, DIGITS LETTERS "_-");
        const bool has_digit = strcspn(at, DIGITS) < length;
        const bool has_capital = strcspn(at, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") < length;
        const bool is_unbroken = strspn(at, DIGITS LETTERS) >= SHORTEST_TOKEN;
        if (is_unbroken && (has_digit || has_capital))
            return true;
        if (length >= SHORTEST_TOKEN && has_digit && has_capital)
            return true;
        if (strspn(at, DIGITS "abcdef-") >= UUID_LENGTH)
            return true;
    }
    return false;
}

/* Whether what follows a colon is not a port. Then `host` is really the start of a name and
 * password that contain a blank or a slash. */
static bool has_bad_port(const char *host) {
    if (*host == '[')
        host += strcspn(host, "]");
    const char *colon = host + strcspn(host, ":/");
    if (*colon != ':')
        return false;
    const char after_digits = colon[1 + strspn(colon + 1, DIGITS)];
    return after_digits != '\0' && !strchr("/,", after_digits);
}

/* Mounts the file or folder that a word names and gives the word, or "" if the file holds a private
 * key. */
static const char *take_local(const Survey *survey, Recipe *recipe, const char *word,
                              const char *path) {
    if (strstr(settings_text(survey->pool, path), "PRIVATE KEY-----")) {
        recipe->lost_credential = true;
        return "";
    }
    recipe_mount(survey, recipe, path);
    return word;
}

/* What follows the last "@" of an address. An "@" after a slash starts an npm scope instead. */
static const char *after_user_and_password(const char *authority) {
    const char *host = authority;
    for (const char *at = strchr(authority, '@'); at; at = strchr(at + 1, '@'))
        if (at == authority || at[-1] != '/')
            host = at + 1;
    return host;
}

/* One word of a setting without its user and password, or "" if the rest may be secret too. */
static const char *without_credential(const Survey *survey, Recipe *recipe, const char *word) {
    if (starts_with(word, "~/"))
        word = user_path(survey->pool, NULL, word + 2);
    /* A reference to one of the user's variables would not have the user's value in a cell. */
    if (strchr(word, '$')) {
        recipe->lost_credential = true;
        return "";
    }
    if (*word == '/')
        return take_local(survey, recipe, word, word);
    if (starts_with(word, "file:/"))
        return take_local(survey, recipe, word, word + strlen("file:"));

    const char *scheme_end = strstr(word, "://");
    const char *authority = scheme_end ? scheme_end + strlen("://") : word;
    const char *host = after_user_and_password(authority);
    const bool has_password = scheme_end && has_bad_port(host);
    const bool is_secret =
        has_password || strchr(host, '?') || has_token(host + strcspn(host, "/"));
    recipe->lost_credential |= is_secret || host != authority;
    if (is_secret)
        return "";
    return pool_printf(survey->pool, "%.*s%s", (int)(authority - word), word, host);
}

/* A password may hold a separator, so a comma or a bar ends a word only before another address. */
static size_t word_length(const char *text) {
    const size_t whole = strcspn(text, " \t\n");
    for (size_t length = 0; length < whole; length++) {
        const char *next = text + length + 1;
        const bool is_before_address = starts_with(next + strspn(next, LETTERS), "://") ||
                                       same(next, "direct") || same(next, "off");
        if (strchr(",|", text[length]) && is_before_address)
            return length;
    }
    return whole;
}

const char *registry_value(const Survey *survey, Recipe *recipe, const char *value) {
    Buf kept = buf_new(survey->pool);
    char separator = ' ';
    for (const char *at = value; at && *at;) {
        const size_t length = word_length(at);
        const char *word = without_credential(survey, recipe, pool_copy(survey->pool, at, length));
        if (*word && kept.size > 0)
            buf_add(&kept, &separator, 1);
        buf_puts(&kept, word);
        at += length;
        if (*at) {
            separator = *at;
            at++;
        }
    }
    return kept.size > 0 ? kept.data : NULL;
}

void registry_set(const Survey *survey, Recipe *recipe, Strings *env, const char *name,
                  const char *configured) {
    const char *own = user_variable(name);
    const char *value = registry_value(survey, recipe, own ? own : configured);
    if (value)
        recipe_set(survey->pool, env, name, value);
}

RecipeStep registry_step(const Survey *survey, Recipe *recipe) {
    static const char *const COMMON[] = {"http_proxy",   "https_proxy",   "all_proxy",
                                         "no_proxy",     "HTTP_PROXY",    "HTTPS_PROXY",
                                         "ALL_PROXY",    "NO_PROXY",      "SSL_CERT_FILE",
                                         "SSL_CERT_DIR", "GIT_SSL_CAINFO"};
    RecipeStep step = {.network = true};
    for (size_t i = 0; i < LENGTH(COMMON); i++)
        registry_set(survey, recipe, &step.env, COMMON[i], NULL);
    return step;
}
