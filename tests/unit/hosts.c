#include "policy/url_patterns.h"
#include "tests/unit/support.h"

static bool allows(const char *patterns, const char *url) {
    const Strings list = words(patterns);
    EACH (pattern, list)
        ASSERT_OK(hosts_check_pattern(*pattern, why));
    return hosts_allow_url(&list, url);
}

static const struct {
    const char *patterns;
    const char *allowed;
    const char *refused;
} CASES[] = {
    {"https://api.example.com/*",
     "https://api.example.com https://API.Example.com./a?b#c HTTPS://api.example.com:443/a/../b",
     "http://api.example.com/ https://api.example.com:8443/ https://api.example.com.evil.test/ "
     "https://api.example.com@evil.test/ https://evil.test@api.example.com/ api.example.com "
     "https://api.example.com:443@evil.test/ https://api.example.com../ https://xapi.example.com/"},
    {"https://*.Example.com./*", "https://a.example.com/ https://a.b.example.com/c",
     "https://example.com/ https://.example.com/ https://evilexample.com/ https://*.example.com/ "
     "https://evil.test/.example.com/ https://evil.test?.example.com/ "
     "https://evil.test#.example.com/ https://evil.test\\.example.com/ "
     "https://evil.test%2f.example.com/ https://evil.test:.example.com/"},
    {"a.test", "https://a.test/any", "http://a.test/ http://a.test:443/ https://a.test:80/"},
    {"a.test:81", "http://a.test:81/ https://a.test:81/x", "http://a.test/ http://a.test:65617/"},
    {"http://a.test", "http://a.test:80/any", "https://a.test/ http://a.test:443/"},
    {"*://a.test", "http://a.test/ https://a.test/", "https://a.test:80/ ftp://a.test/"},
    {"http://a.test:*/", "http://a.test:9 http://a.test/?q", "http://a.test:9/x http://a.test:0/"},
    {"*", "http://a.test:9/.. https://[::1]/", "ftp://a.test/ http:/// http://a.test/\n"},
    {"https://*/*", "https://a.test/", "http://a.test/ https://a.test:9/"},
    {"[0:0::1]:81", "http://[::1]:81/ http://[::0001]:81/",
     "http://[::2]:81/ http://::1:81/ http://[::1%25lo]:81/ http://[::1]x:81/"},
    {"http://a.test/*/info", "http://a.test/x/y/info http://a.test/x/info?q",
     "http://a.test/info http://a.test/x?/info http://a.test/x#/info http://a.test/x/INFO"},
    {"http://a.test/find?q=*", "http://a.test/find?q=1", "http://a.test/find http://a.test/find?r"},
    {"a.test b.test", "https://a.test/ https://b.test/", "https://c.test/"},
    {"http://a.test/v1/*",
     "http://a.test/v1/ http://a.test/v1/.git/a..b http://a.test/v1/a%2Fb%20c?d=/../",
     "http://a.test/v1 http://a.test/v10/ http://a.test/v1/../x http://a.test/v1/.. "
     "http://a.test/v1/%2e%2E/x http://a.test/v1/.%2e%2fx http://a.test/v1/%252e%252e/x "
     "http://a.test/v1/..\\x http://a.test/v1/a%5c..%5c..%5cx http://a.test/v1/..;a/x "
     "http://a.test/v1/%00/../../x http://a.test/v1/%c0%ae%c0%ae/x http://a.test/v1/.%09./x "
     "http://a.test/v1/%252525252e%252525252e/x"},
};

TEST_EACH(a_pattern_allows_its_urls_and_no_lookalike, CASES) {
    const Strings allowed = words(CASES[row].allowed);
    const Strings refused = words(CASES[row].refused);
    EACH (url, allowed)
        ck_assert_msg(allows(CASES[row].patterns, *url), "%s is refused", *url);
    EACH (url, refused)
        ck_assert_msg(!allows(CASES[row].patterns, *url), "%s is allowed", *url);
}

static const Example NO_PATTERNS[] = {
    {"", "empty"},
    {"ftp://a.test/*", "http:// or https://"},
    {"a.test/v1/*", "it has a path"},
    {"https://a.test*", "ends in a wildcard"},
    {"https://a.*/", "ends in a wildcard"},
    {"https://me@a.test/", "user's name"},
    {"a.test:0", "port"},
    {"a.test:4*", "port"},
    {"[a.test]", "IPv6"},
    {"a.test b.test", "space"},
    {"https://a.test/v1/../*", "dot segment"},
    {"https://a.test/#*", "fragment"},
};

TEST_EACH(what_is_no_pattern_is_explained_and_allows_nothing, NO_PATTERNS) {
    Strings list = {0};
    VEC_PUSH(pool, &list, NO_PATTERNS[row].given);
    ASSERT_REFUSED(hosts_check_pattern(NO_PATTERNS[row].given, why), NO_PATTERNS[row].expected);
    ck_assert(!hosts_allow_url(&list, "https://a.test/"));
}

static Grant tunnel_grant(const char *patterns, const char *target) {
    const Strings list = words(patterns);
    Url url;
    ASSERT_OK(hosts_parse_tunnel(pool, target, &url, why));
    return hosts_grant(&list, &url);
}

TEST(a_tunnel_needs_an_https_pattern_whatever_its_path) {
    ck_assert_int_eq(tunnel_grant("https://a.test/v1/*?q", "A.test.:443"), GRANT_BY_NAME);
    ck_assert_int_eq(tunnel_grant("https://a.test/*", "a.test:22"), GRANT_NONE);
    ck_assert_int_eq(tunnel_grant("http://a.test:443/*", "a.test:443"), GRANT_NONE);
}

TEST(a_name_outranks_a_wildcard_only_on_its_own_port) {
    ck_assert_int_eq(tunnel_grant("* a.test *.test", "a.test:443"), GRANT_BY_NAME);
    ck_assert_int_eq(tunnel_grant("* a.test *.test", "a.test:22"), GRANT_BY_WILDCARD);
}

TEST(an_origin_has_one_spelling) {
    Url url;
    ASSERT_OK(hosts_parse_url(pool, "HTTP://[0::A]/x", &url, why));
    ck_assert_str_eq(hosts_origin(pool, &url), "http://[::a]:80");
    ck_assert_str_eq(hosts_authority(pool, &url), "[::a]");
}

/* A matcher that backtracks would never end. */
TEST(many_stars_are_matched_against_a_long_path) {
    const char *pattern = pool_printf(pool, "http://a.test/%s*b", repeated("*a", 200));
    const char *url = pool_printf(pool, "http://a.test/%s", repeated("a", 30000));
    ck_assert(!allows(pattern, url));
    ck_assert(allows(pattern, pool_printf(pool, "%sb", url)));
}
