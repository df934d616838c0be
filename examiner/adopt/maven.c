/* Recipes for Maven's artifacts: through the user's mirrors and proxies, or else from a local
 * repository. */
#include "base/path.h"
#include "base/text.h"
#include "examiner/adopt/host_tools.h"
#include "examiner/adopt/registry.h"
#include "examiner/adopt/user_settings.h"

#include <expat.h>
#include <string.h>

#define SYSTEM_REPOSITORY "/usr/share/maven-repo"
/* Offline, Maven would refuse what came from a mirror that its settings no longer name. */
#define ANY_ORIGIN "-Daether.enhancedLocalRepository.trackingFilename=_untracked"

/* Maven fetches all that testing needs only when it runs a test, and the step has only the poms. So
 * the script adds an empty test, and runs it whatever the poms skip or select. */
static const char FETCH[] =
    "cp -r . \"$TMPDIR/poms\"\n"
    "cd \"$TMPDIR/poms\"\n"
    "find . -name pom.xml | while read -r pom; do\n"
    "  mkdir -p \"${pom%/*}/src/test/java\"\n"
    "  echo 'public class EmptyTest {}' >\"${pom%/*}/src/test/java/EmptyTest.java\"\n"
    "done\n"
    "mvn --batch-mode --quiet test -Dmaven.test.failure.ignore -Dtest=EmptyTest \\\n"
    "  -DskipTests=false -Dmaven.test.skip=false -DfailIfNoTests=false \\\n"
    "  -Dsurefire.failIfNoSpecifiedTests=false\n"
    "find \"" DEPENDENCIES_IN_CELL "\" -name _remote.repositories -delete";

/* The parts of settings.xml that say where artifacts come from. Nothing else is copied. */
static const char CARRIED[] =
    "mirrors mirrors/mirror mirrors/mirror/id mirrors/mirror/mirrorOf mirrors/mirror/url "
    "proxies proxies/proxy proxies/proxy/active proxies/proxy/protocol proxies/proxy/host "
    "proxies/proxy/port proxies/proxy/nonProxyHosts";

typedef struct {
    const Survey *survey;
    Recipe *recipe;
    Strings carried;
    Strings open; /* the elements around the present one */
    Buf text;     /* of the current element */
    Buf copy;     /* the elements that are carried over, as XML */
    const char *repository;
} SettingsReader;

/* The path of the current element below the root, such as "mirrors/mirror". */
static const char *current_path(const SettingsReader *reader) {
    const Strings below = {.items = reader->open.items + 1, .count = reader->open.count - 1};
    return strings_join(reader->survey->pool, &below, "/");
}

static void start_element(void *context, const char *name, const char **attributes) {
    SettingsReader *reader = context;
    Pool *pool = reader->survey->pool;
    (void)attributes;
    VEC_PUSH(pool, &reader->open, pool_printf(pool, "%s", name));
    buf_set_size(&reader->text, 0);
    if (strings_has(&reader->carried, current_path(reader)))
        buf_printf(&reader->copy, "<%s>", name);
}

static void add_text(void *context, const char *text, int size) {
    SettingsReader *reader = context;
    for (int i = 0; i < size; i++)
        if (!strchr(" \t\r\n<&", text[i]))
            buf_add(&reader->text, text + i, 1);
}

static void end_element(void *context, const char *name) {
    SettingsReader *reader = context;
    const char *path = current_path(reader);
    const char *text = pool_printf(reader->survey->pool, "%s", reader->text.data);
    if (same(path, "localRepository") && starts_with(text, "${user.home}/"))
        reader->repository = user_path(reader->survey->pool, NULL, strchr(text, '/') + 1);
    else if (same(path, "localRepository") && *text == '/')
        reader->repository = text;
    reader->recipe->lost_credential |= same(name, "password");
    if (strings_has(&reader->carried, path)) {
        const char *value = registry_value(reader->survey, reader->recipe, text);
        buf_printf(&reader->copy, "%s</%s>", value ? value : "", name);
    }
    buf_set_size(&reader->text, 0);
    reader->open.count--;
}

static SettingsReader read_settings(const Survey *survey, Recipe *recipe) {
    Pool *pool = survey->pool;
    const char *text = settings_text(pool, user_path(pool, NULL, ".m2/settings.xml"));
    SettingsReader reader = {.survey = survey,
                             .recipe = recipe,
                             .carried = strings_split(pool, CARRIED, ' '),
                             .text = buf_new(pool),
                             .copy = buf_new(pool),
                             .repository = user_path(pool, NULL, ".m2/repository")};
    XML_Parser parser = XML_ParserCreate(NULL);
    if (!parser)
        die("out of memory");
    XML_SetUserData(parser, &reader);
    XML_SetElementHandler(parser, start_element, end_element);
    XML_SetCharacterDataHandler(parser, add_text);
    if (XML_Parse(parser, text, (int)strlen(text), true) != XML_STATUS_OK)
        buf_set_size(&reader.copy, 0);
    XML_ParserFree(parser);
    return reader;
}

static Recipe bare_recipe(const Survey *survey) {
    Recipe recipe = {0};
    const char *java = user_variable("JAVA_HOME");
    tools_add(survey, &recipe, "mvn");
    tools_add(survey, &recipe, "java");
    if (java) {
        recipe_mount(survey, &recipe, java);
        recipe_set(survey->pool, &recipe.env, "JAVA_HOME", java);
    }
    return recipe;
}

static void add_installed(const Survey *survey, const char *repository, Recipes *recipes) {
    Pool *pool = survey->pool;
    Recipe recipe = bare_recipe(survey);
    if (!file_exists(repository))
        return;
    recipe_mount(survey, &recipe, repository);
    recipe_set(pool, &recipe.env, "MAVEN_OPTS",
               pool_printf(pool, "-Dmaven.repo.local=%s " ANY_ORIGIN, repository));
    recipe.source = user_path_as_written(pool, repository);
    VEC_PUSH(pool, recipes, recipe);
}

void maven_recipes(const Survey *survey, Recipes *recipes) {
    Pool *pool = survey->pool;
    Recipe recipe = bare_recipe(survey);
    RecipeStep step = registry_step(survey, &recipe);
    const SettingsReader settings = read_settings(survey, &recipe);
    step.run = FETCH;
    if (settings.copy.size > 0) {
        const char *whole = pool_printf(pool, "<settings>%s</settings>", settings.copy.data);
        step.run = pool_printf(pool, "mkdir -p ~/.m2\necho %s >~/.m2/settings.xml\n%s",
                               text_shell_quote(pool, whole), FETCH);
    }
    step.inputs = survey_present(survey, ".mvn/maven.config .mvn/jvm.config .mvn/extensions.xml");
    survey_add_named(survey, "pom.xml", &step.inputs);
    recipe_add_fetch(survey, &recipe, "pom.xml", step);
    recipe_set(pool, &recipe.env, "MAVEN_OPTS",
               "-Dmaven.repo.local=" DEPENDENCIES_IN_CELL "/maven");
    recipe.source = "a download by Maven";
    VEC_PUSH(pool, recipes, recipe);
    add_installed(survey, settings.repository, recipes);
    add_installed(survey, SYSTEM_REPOSITORY, recipes);
    VEC_PUSH(pool, recipes, bare_recipe(survey));
}
