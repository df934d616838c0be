#include "base/path.h"
#include "examiner/adopt/diagnosis.h"
#include "examiner/adopt/host_tools.h"
#include "examiner/adopt/registry.h"
#include "examiner/adopt/templates.h"
#include "tests/unit/support.h"

#include <stdlib.h>
#include <sys/resource.h>

static void set(const char *name, const char *value) {
    ck_assert_int_eq(setenv(name, value, 1), 0);
}

/* A user with an empty home and no settings, whose PATH has only "home/bin". */
static void start_user(void) {
    ck_assert_int_eq(clearenv(), 0);
    put_file("home/notes", "");
    set("HOME", here("home"));
    set("PATH", here("home/bin"));
    put_file("app/README", "");
}

/* Files as "path=content", with bars between them. */
static void put_files(const char *folder, const char *files) {
    const Strings list = strings_split(pool, files, '|');
    EACH (file, list) {
        const size_t length = strcspn(*file, "=");
        const char *content = (*file)[length] ? *file + length + 1 : "";
        put(path_join(pool, folder, pool_copy(pool, *file, length)), FILE_EXECUTABLE, content);
    }
}

static Survey survey_of(TestRunner runner) {
    const Ignore defaults = ignore_compile(pool, &(Strings){0});
    Tree *tree = NULL;
    ASSERT_OK(tree_list(pool, here("app"), &defaults, &tree, why));
    return (Survey){pool, tree, here("control"), runner};
}

/* Every supply, one after another. Each must be a policy that loads. */
static const char *proposed(TestRunner runner) {
    Adoption adoption;
    Buf all = buf_new(pool);
    ck_assert(adoption_find(survey_of(runner), &adoption));
    EACH (recipe, adoption.recipes) {
        const char *text = templates_recipe(pool, recipe);
        Baseline baseline;
        put_project(pool_printf(pool, "version: 1\ngates: {merge: {}}\n%s", text),
                    templates_checks(&adoption), NULL);
        ASSERT_OK(load_project(&baseline));
        buf_puts(&all, text);
    }
    return all.data;
}

static const Example COMMANDS[] = {
    {"Makefile=test:\n\ttrue\n", "make test"},
    {"Makefile=\xef\xbb\xbftest : all\r\n\ttrue\r\n", "make test"},
    {"Makefile=check:\n\ttrue\nall\ttest:: check\n", "make test"},
    {"GNUmakefile=check: all\n|Makefile=test:\n", "make check"},
    {"Makefile=.PHONY: test\ntest := 1\ncheck ::= 2\n# test:\nall:\n\techo test: x\ntests:\n",
     NULL},
    {"package.json={\"scripts\": {\"test\": \"tap\"}}|Makefile=test:\n", "npm test"},
    {"package.json=\xef\xbb\xbf{\"scripts\": {\"test\": \"mocha\"}}", "npm test"},
    {"package.json={\"scripts\": {\"test\": \"echo Error: no test specified\"}}", NULL},
    {"package.json={\"scripts\": [1]}", NULL},
    {"package.json={", NULL},
    {"sub/Makefile=test:\n", NULL},
};

TEST_EACH(a_suite_without_a_runner_is_a_command_or_none, COMMANDS) {
    Adoption adoption;
    start_user();
    put_files("app", COMMANDS[row].given);
    ck_assert(adoption_find(survey_of(RUNNER_NONE), &adoption) == !!COMMANDS[row].expected);
    ck_assert_pstr_eq(adoption.command, COMMANDS[row].expected);
}

#define PROJECT "pyproject.toml=[project]\n"
#define SECRET "hunter2"

static const struct {
    TestRunner runner;
    const char *workspace;
    const char *home;
    const char *expected; /* with bars between its parts */
} SUPPLIES[] = {
    {RUNNER_JEST, "package.json|package-lock.json", "",
     "npm ci --ignore-scripts|UPDATE_NOTIFIER: \"false\"|\"package-lock.json\", \"package.json\"]"},
    {RUNNER_JEST, "package.json|packages/a/package.json", "",
     "npm install --no-save --ignore-scripts|\"*/*/package.json\"]"},
    {RUNNER_VITEST, "package.json|pnpm-lock.yaml", "bin/pnpm",
     "  pnpm install --frozen-lockfile --ignore-scripts|path: [\"~/bin\"]"},
    {RUNNER_VITEST, "package.json={\"packageManager\": \"pnpm@9.1.0+sha1.$(x)\"}|pnpm-lock.yaml",
     "", "--package pnpm@9.1.0 -- pnpm install"},
    {RUNNER_JEST, "package.json|pnpm-lock.yaml=lockfileVersion: '6.0'", "bin/pnpm",
     "pnpm@8 -- pnpm"},
    {RUNNER_JEST, "package.json|yarn.lock", "", "yarn@1 -- yarn install|--ignore-scripts"},
    {RUNNER_JEST, "package.json|yarn.lock|.yarnrc.yml",
     ".yarnrc.yml=npmRegistryServer: \"https://a.test\"\nnpmAuthToken: " SECRET,
     "--mode=skip-build|YARN_NPM_REGISTRY_SERVER: \"https://a.test\""},
    {RUNNER_JEST,
     "package.json={\"scripts\": {\"pretest\": \"npm run build\", \"test\": \"jest\"}}", "",
     "  npm run build\n"},
    {RUNNER_NODE, "", "", "test -f package.json"},
    {RUNNER_NODE, "package.json|node_modules/a/index.js", "", "cp -a |/dependencies/files/. ."},
    {RUNNER_NODE, "package.json",
     ".npmrc=\xef\xbb\xbf; ours\r\nregistry = https://a.test/npm/\r\n@b:registry=https://b.test\r\n"
     "//a.test/:_authToken=" SECRET "\r\nhttps-proxy=http://me:" SECRET "@c.test:3128\r\n",
     "registry=https://a.test/npm/|@b:registry=https://b.test|https-proxy=http://c.test:3128"},
    {RUNNER_PYTEST, PROJECT "[build-system]\n|requirements-dev.txt|requirements.txt",
     "ca.pem|.config/pip/pip.conf=[global]\nindex_url = https://me:" SECRET "@a.test/simple\n"
     "extra-index-url =\n    https://b.test\n    https://c.test\ncert = ~/ca.pem\n",
     "-r requirements-dev.txt -r requirements.txt|PIP_INDEX_URL: \"https://a.test/simple\"|"
     "\"https://b.test https://c.test\"|mounts: [\"~/ca.pem\"]|--no-build-isolation -e ."},
    {RUNNER_PYTEST, PROJECT "|uv.lock",
     "bin/uv|.config/uv/uv.toml=[[index]]\nurl = \"https://b.test\"\n\n[[index]]\n"
     "url = \"https://a.test\" # ours\ndefault = true\n",
     "uv export|UV_DEFAULT_INDEX: \"https://a.test\"|UV_INDEX: \"https://b.test\""},
    {RUNNER_PYTEST, PROJECT,
     ".pip/pip.conf=[global]\nindex-url = https://" SECRET "'s@a.test\n"
     "extra-index-url = \"https://" SECRET "'s@b.test\"\n",
     "PIP_INDEX_URL: \"https://a.test\"|PIP_EXTRA_INDEX_URL: \"https://b.test\""},
    {RUNNER_CARGO, "Cargo.toml",
     ".cargo/config.toml=[source.\"git+https://" SECRET "@a.test/b\"]\nreplace-with = 'ours'\n"
     "[source.\"ours\"]\nregistry = 'https://a.test'\n",
     "source.\"ours\".registry = \"https://a.test\""},
    {RUNNER_PYTEST, "", "", "if [ -f pyproject.toml ]|if [ -f requirements.txt ]"},
    {RUNNER_UNITTEST, "setup.py", "", "-e '.[test,tests,testing]'\n    network: true"},
    {RUNNER_PYTEST, "",
     "bin/python3|.local/lib/python3.12/site-packages/a.py|.local/share/keyrings/" SECRET,
     "mounts: [\"~/.local/lib/python3.12\"]"},
    {RUNNER_GO, "go.mod",
     ".config/go/env=GOPROXY=https://me:" SECRET "@a.test,direct|go/pkg/mod/cache/download/a",
     "go mod download|GOPROXY: \"https://a.test,direct\"|\"~/go/pkg/mod/cache/download\""},
    {RUNNER_CARGO, "Cargo.toml",
     "bin/cargo|bin/rustup|.rustup/a|.cargo/registry/cache/a|.cargo/credentials.toml|"
     ".cargo/config.toml=[source.crates-io]\nreplace-with = 'ours'\n[source.ours]\n"
     "registry = \"sparse+https://a.test/\"\n[registries.b]\ntoken = \"" SECRET "\"\n",
     "source.crates-io.replace-with = \"ours\"|source.ours.registry = \"sparse+https://a.test/\"|"
     "mounts: [\"~/.rustup\"]|\"~/.cargo/registry/cache\""},
    {RUNNER_MAVEN, "pom.xml",
     ".m2/repository/a|.m2/settings.xml=<settings><servers><server><password>" SECRET "</password>"
     "</server></servers><mirrors>\n<mirror><id>a</id><mirrorOf>*</mirrorOf><url>\n https://a.test"
     "</url></mirror></mirrors><proxies><proxy><host>b.test</host><password>" SECRET "</password>"
     "</proxy></proxies></settings>",
     "<mirror><id>a</id><mirrorOf>*</mirrorOf><url>https://a.test</url></mirror>|"
     "<proxy><host>b.test</host></proxy>|mounts: [\"~/.m2/repository\"]"},
    {RUNNER_MAVEN, "pom.xml", "", "-Dtest=EmptyTest|-DskipTests=false -Dmaven.test.skip=false"},
};

TEST_EACH(dependencies_come_as_the_user_has_set_it_up_but_without_credentials, SUPPLIES) {
    start_user();
    put_files("app", SUPPLIES[row].workspace);
    put_files("home", SUPPLIES[row].home);
    const char *text = proposed(SUPPLIES[row].runner);
    const Strings parts = strings_split(pool, SUPPLIES[row].expected, '|');
    EACH (part, parts)
        ASSERT_HAS(text, *part);
    ck_assert_ptr_null(strstr(text, SECRET));
}

static const struct {
    TestRunner runner;
    const char *script;
    const char *args;
    const char *env;
} SCRIPTS[] = {
    {RUNNER_VITEST, "eslint -c a . && vitest run --typecheck --coverage -c 'b.ts'",
     "--typecheck -c b.ts", ""},
    {RUNNER_JEST, "cross-env TZ=UTC jest --config=a.js --bail -u", "--config=a.js", "TZ=UTC"},
    {RUNNER_JEST, "NODE_ENV=test node --experimental-vm-modules node_modules/jest/bin/jest.js", "",
     "NODE_ENV=test NODE_OPTIONS=--experimental-vm-modules"},
    {RUNNER_NODE, "node --import tsx --test --watch", "--import tsx", ""},
    {RUNNER_GO, "jest -c a", "", ""},
};

TEST_EACH(a_runner_is_called_as_the_test_script_calls_it, SCRIPTS) {
    start_user();
    put_file("app/package.json",
             pool_printf(pool, "{\"scripts\": {\"test\": \"%s\"}}", SCRIPTS[row].script));
    const Survey survey = survey_of(SCRIPTS[row].runner);
    const TestScript script = test_script_read(&survey);
    ASSERT_LIST(script.args, SCRIPTS[row].args);
    ASSERT_LIST(script.env, SCRIPTS[row].env);
}

TEST(the_scripts_that_the_test_script_calls_are_followed_and_the_rest_is_named) {
    start_user();
    put_file("app/package.json",
             "{\"scripts\": {\"test\": \"pnpm lint && TZ=UTC npm run -s unit -- -r a && tsd\","
             "\"lint\": \"yarn lint\","
             "\"unit\": \"npm run build && c8 node --import tsx --test\"}}");
    const Survey survey = survey_of(RUNNER_NODE);
    const TestScript script = test_script_read(&survey);
    ASSERT_LIST(script.args, "--import tsx -r a");
    ASSERT_LIST(script.env, "TZ=UTC");
    ASSERT_LIST(script.not_run, "pnpm lint tsd");
    ck_assert(script.needs_build);
}

TEST(of_several_runners_the_one_that_the_test_script_starts_first_is_adopted) {
    start_user();
    put_file("app/package.json",
             "{\"scripts\": {\"test\": \"npm run unit && npm run test:jest\","
             "\"unit\": \"c8 node --test\", \"test:jest\": \"jest a.test.js\"}}");
    Adoption adoption;
    ck_assert(adoption_find(survey_of(RUNNER_NONE), &adoption));
    ck_assert_int_eq(adoption.survey.runner, RUNNER_NODE);
    ASSERT_LIST(adoption.script.not_run, "npm run test:jest");
}

static const Example ADDRESSES[] = {
    {"https://a.test/api/pypi/python-remote-repository/simple", "https://a.test/api/pypi/"
                                                                "python-remote-repository/simple"},
    {"https://a.test/@scope/", "https://a.test/@scope/"},
    {"https://me:p@ss/w,rd@a.test/", "https://a.test/"},
    {"me:word@proxy.test:3128", "proxy.test:3128"},
    {"https://t@a.test|https://u@b.test,off", "https://a.test|https://b.test,off"},
    {"localhost,.a.test", "localhost,.a.test"},
    {"https://a.test/Zx81kQp0aaBBccDD/me/ https://b.test", "https://b.test"},
    {"https://a.test/?token=1", NULL},
    {"https://a.test/F/feed/auth/0f8fad5b-d9cb-469f-a165-70867728950e/npm/", NULL},
    {"https://me:word/@a.test", NULL},
    {"http://me:two words@a.test", "a.test"},
    {"http://[::1]:3128/", "http://[::1]:3128/"},
    {"https://${TOKEN}@a.test", NULL},
    {"~/client.pem", NULL},
};

TEST_EACH(an_address_loses_its_credential, ADDRESSES) {
    start_user();
    put_file("home/client.pem", "-----BEGIN PRIVATE KEY-----\n");
    const Survey survey = survey_of(RUNNER_NONE);
    Recipe recipe = {0};
    const Example *example = &ADDRESSES[row];
    ck_assert_pstr_eq(registry_value(&survey, &recipe, example->given), example->expected);
    ck_assert(recipe.lost_credential ==
              !(example->expected && same(example->given, example->expected)));
    ck_assert_uint_eq(recipe.mounts.count, 0);
}

TEST(neither_the_home_nor_the_workspace_is_mounted) {
    start_user();
    const Survey survey = survey_of(RUNNER_NONE);
    Recipe recipe = {0};
    recipe_mount(&survey, &recipe, here("home"));
    recipe_mount(&survey, &recipe, here("."));
    recipe_mount(&survey, &recipe, here("app/README"));
    ck_assert_uint_eq(recipe.mounts.count, 0);
}

#define PYENV                                                                                      \
    ".pyenv/shims/python3|.pyenv/libexec/pyenv|.pyenv/version=3.11.1\n|"                           \
    ".pyenv/versions/3.11.1/bin/python3|.pyenv/versions/3.11.1/lib/a|"                             \
    ".pyenv/versions/3.12.2/bin/python3|.pyenv/versions/3.12.2/lib/a"

static const struct {
    const char *workspace;
    const char *home;
    const char *path;
    const char *program;
    const char *expected;
} TOOLCHAINS[] = {
    {"", PYENV, ".pyenv/shims", "python3",
     "path: [\"~/.pyenv/versions/3.11.1/bin\"]\n  mounts: [\"~/.pyenv/versions/3.11.1\"]"},
    {".python-version=3.12.2\r\n", PYENV, ".pyenv/shims", "python3",
     "[\"~/.pyenv/versions/3.12.2\"]"},
    {".python-version=../../other", PYENV "|other/bin/python3", ".pyenv/shims", "python3",
     "path: [\"~/.pyenv/shims\"]\n  mounts: [\"~/.pyenv\"]"},
    {"", ".nvm/v20/bin/node|.nvm/v20/lib/a", ".nvm/v20/bin", "node", "mounts: [\"~/.nvm/v20\"]"},
    {"", "conda/bin/python3|conda/lib/a|conda/.condarc", "conda/bin", "python3",
     "mounts: [\"~/conda/bin\", \"~/conda/lib\"]"},
    {"", ".cargo/bin/cargo|.cargo/bin/rustup|.rustup/a", ".cargo/bin", "cargo",
     "path: [\"~/.cargo/bin\"]\n  mounts: [\"~/.rustup\"]"},
};

TEST_EACH(the_toolchain_is_the_first_on_the_users_path, TOOLCHAINS) {
    start_user();
    put_files("app", TOOLCHAINS[row].workspace);
    put_files("app/bin", TOOLCHAINS[row].program);
    put_files("home", TOOLCHAINS[row].home);
    set("PATH", pool_printf(pool, "%s:%s/%s", here("app/bin"), here("home"), TOOLCHAINS[row].path));
    const Survey survey = survey_of(RUNNER_NONE);
    Recipe recipe = {0};
    tools_add(&survey, &recipe, TOOLCHAINS[row].program);
    ASSERT_HAS(templates_recipe(pool, &recipe), TOOLCHAINS[row].expected);
}

TEST(a_workspaces_environment_can_name_only_a_real_python) {
    start_user();
    put_files("home", "private/bin/key|python/bin/python3|python/lib/python3.12/os.py");
    const Survey survey = survey_of(RUNNER_NONE);
    put_file("app/.venv/pyvenv.cfg", pool_printf(pool, "home = %s\n", here("home/private/bin")));
    ck_assert_ptr_null(tools_base_python(&survey, here("app/.venv")));
    put_file("app/.venv/pyvenv.cfg", pool_printf(pool, "home = %s\n", here("home/python/bin")));
    ck_assert_str_eq(tools_base_python(&survey, here("app/.venv")), here("home/python/bin"));
}

static const Example PRIVATE_PARTS[] = {
    {"conda", "conda/.condarc"},
    {"conda", "conda/envs/other/pip.conf"},
    {"conda", "conda/conda-meta/state"},
    {".local", ".local/share/keyrings/login"},
};

TEST_EACH(a_python_that_the_workspace_names_comes_without_its_private_parts, PRIVATE_PARTS) {
    start_user();
    const char *top = path_join(pool, "home", PRIVATE_PARTS[row].given);
    const char *private = here(path_join(pool, "home", PRIVATE_PARTS[row].expected));
    put_files(top, "bin/python3|lib/python3.12/os.py");
    put_files("home", PRIVATE_PARTS[row].expected);
    put_file("app/.venv/pyvenv.cfg", pool_printf(pool, "home = %s/bin\n", here(top)));
    Adoption adoption;
    size_t libraries = 0;
    ck_assert(adoption_find(survey_of(RUNNER_PYTEST), &adoption));
    EACH (recipe, adoption.recipes)
        EACH (mount, recipe->mounts) {
            ck_assert_msg(!path_within(private, *mount), "%s is mounted", *mount);
            libraries += same(*mount, here(path_join(pool, top, "lib")));
        }
    ck_assert_uint_gt(libraries, 0);
}

TEST(long_settings_and_scripts_of_the_workspace_take_little_memory) {
    start_user();
    put_file("app/.venv/pyvenv.cfg", pool_printf(pool, "home = a\n%s", repeated(" b\n", 50000)));
    put_file("app/package.json",
             pool_printf(pool, "{\"a\": \"%s\", \"scripts\": {\"test\": \"%sjest -i\"}}",
                         repeated("a", 500000), repeated("yarn a;", 1000)));
    const Survey survey = survey_of(RUNNER_JEST);
    ck_assert_ptr_null(tools_base_python(&survey, here("app/.venv")));
    const TestScript script = test_script_read(&survey);
    ASSERT_LIST(script.args, "-i");
    struct rusage used;
    ck_assert_int_eq(getrusage(RUSAGE_SELF, &used), 0);
    ck_assert_int_lt(used.ru_maxrss, 500 * 1024);
}

static const Example FAILURES[] = {
    {"FileNotFoundError: No such file or directory: 'data/big.json'", "`- \"!/data/big.json\"`"},
    {"ModuleNotFoundError: No module named 'shop._version'", "\"!/shop/_version.py\""},
    {"ModuleNotFoundError: No module named 'yaml'", "A dependency is missing"},
    {"KeyError: 'SHOP_URL'", "`env: {SHOP_URL: VALUE}`"},
    {"Error: getaddrinfo EAI_AGAIN a.test", "`network: true`"},
    {"connect ECONNREFUSED", "`services:"},
    {"Error: Could not locate the bindings file", "npm rebuild"},
    {"AssertionError: big.json differs from SHOP_URL", ""},
};

TEST_EACH(a_failure_in_a_cell_gets_the_line_that_mends_it, FAILURES) {
    start_user();
    set("SHOP_URL", SECRET);
    put_file("app/package.json", "{}");
    const Survey survey = survey_of(RUNNER_NONE);
    const Tryout tryout = {.suite.output = buf_of(FAILURES[row].given),
                           .left_out = words("data/big.json shop/_version.py")};
    const Strings advice = diagnosis_advise(&survey, &tryout);
    const char *text = strings_join(pool, &advice, "\n");
    ck_assert_uint_eq(advice.count, *FAILURES[row].expected ? 1 : 0);
    ASSERT_HAS(text, FAILURES[row].expected);
    ck_assert_ptr_null(strstr(text, SECRET));
}
