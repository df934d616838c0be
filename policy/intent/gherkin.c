#include "policy/intent/gherkin.h"

#include "policy/intent/markdown.h"

#include <string.h>

typedef enum {
    KEY_FEATURE,
    KEY_RULE,
    KEY_BACKGROUND,
    KEY_SCENARIO,
    KEY_EXAMPLES,
    KEY_NONE
} Keyword;

typedef struct {
    const char *code;
    const char *keywords[KEY_NONE]; /* with "|" between the spellings of one */
} Language;

static const Language LANGUAGES[] = {
    {"en",
     {"Feature|Business Need|Ability", "Rule", "Background",
      "Scenario|Example|Scenario Outline|Scenario Template", "Examples|Scenarios"}},
    {"de",
     {"Funktionalität|Funktion", "Regel|Rule",
      "Grundlage|Hintergrund|Voraussetzungen|Vorbedingungen",
      "Szenario|Beispiel|Szenariogrundriss|Szenarien", "Beispiele"}},
    {"es",
     {"Característica|Necesidad del negocio|Requisito", "Regla|Regla de negocio", "Antecedentes",
      "Escenario|Ejemplo|Esquema del escenario", "Ejemplos"}},
    {"fr",
     {"Fonctionnalité", "Règle", "Contexte", "Scénario|Exemple|Plan du scénario|Plan du Scénario",
      "Exemples"}},
    {"it",
     {"Funzionalità|Esigenza di Business|Abilità", "Regola", "Contesto",
      "Scenario|Esempio|Schema dello scenario", "Esempi"}},
    {"ja",
     {"機能|フィーチャ", "ルール", "背景",
      "シナリオ|シナリオアウトライン|シナリオテンプレート|シナリオテンプレ|テンプレ",
      "例|サンプル"}},
    {"nl",
     {"Functionaliteit", "Regel", "Achtergrond", "Scenario|Voorbeeld|Abstract Scenario",
      "Voorbeelden"}},
    {"pt",
     {"Funcionalidade|Característica|Caracteristica", "Regra",
      "Contexto|Fundo|Cenário de Fundo|Cenario de Fundo",
      "Cenário|Cenario|Exemplo|Esquema do Cenário|Esquema do Cenario|Delineação do Cenário|"
      "Delineacao do Cenario",
      "Exemplos|Cenários|Cenarios"}},
    {"ru",
     {"Функция|Функциональность|Функционал|Свойство|Фича", "Правило", "Предыстория|Контекст",
      "Сценарий|Пример|Структура сценария|Шаблон сценария", "Примеры|Значения"}},
    {"zh-CN", {"功能", "规则|Rule", "背景", "场景|剧本|场景大纲|剧本大纲", "例子"}}};

typedef struct {
    Pool *pool;
    const Language *language;
    Founds *found;
    const char *feature; /* its name; NULL before it */
    const char *rule;

    /* The scenario that is being read, if `line` is not 0. */
    size_t line;
    const char *name;
    Buf steps;
    Buf data; /* its tables and doc strings */
    bool in_examples;
} GherkinReader;

static Strings plain_lines(Pool *pool, const Buf *text) {
    Strings lines = markdown_split(pool, text->data, '\n');
    EACH (line, lines)
        *line = markdown_plain(pool, *line);
    return lines;
}

/* The file's language. A comment above the feature may name it, as in "# language: fr". */
static const char *language_code(const Strings *lines) {
    EACH (line, *lines) {
        if (**line != '#' && **line != '\0')
            break;
        const char *words = *line + strspn(*line, "# ");
        if (!starts_with(words, "language"))
            continue;
        words += strlen("language");
        if (*words == ' ')
            words++;
        if (*words == ':')
            return words + strspn(words, ": ");
    }
    return LANGUAGES[0].code;
}

static const Language *find_language(const char *code) {
    for (size_t i = 0; i < LENGTH(LANGUAGES); i++)
        if (same(LANGUAGES[i].code, code))
            return &LANGUAGES[i];
    return NULL;
}

/* Whether the first `length` bytes of `line` are one of the spellings. */
static bool is_spelling(const char *spellings, const char *line, size_t length) {
    const char *at = spellings;
    while (*at) {
        const size_t own_length = strcspn(at, "|");
        if (own_length == length && strncmp(at, line, length) == 0)
            return true;
        at += own_length;
        if (*at == '|')
            at++;
    }
    return false;
}

static Keyword keyword_of(const Language *language, const char *line) {
    const size_t length = strcspn(line, ":");
    if (line[length] != ':')
        return KEY_NONE;
    for (Keyword keyword = KEY_FEATURE; keyword < KEY_NONE; keyword++)
        if (is_spelling(language->keywords[keyword], line, length))
            return keyword;
    return KEY_NONE;
}

static void end_scenario(GherkinReader *reader) {
    const bool says_nothing = reader->line == 0 || (!reader->name[0] && reader->steps.size == 0);
    if (!says_nothing) {
        Found found = found_named(reader->pool, reader->name, reader->steps.data);
        found.line = reader->line;
        found.section = reader->rule[0] ? reader->rule : reader->feature;
        found.context = pool_printf(reader->pool, "%s\n%s", found.section, reader->data.data);
        /* A scenario that has only an ID gets that as its text. */
        if (found.text[0] == '\0')
            found.text = found.id;
        VEC_PUSH(reader->pool, reader->found, found);
    }
    reader->line = 0;
    reader->in_examples = false;
    buf_set_size(&reader->steps, 0);
    buf_set_size(&reader->data, 0);
}

static void read_line(GherkinReader *reader, const char *line, size_t number) {
    const Keyword keyword = keyword_of(reader->language, line);
    reader->in_examples |= keyword == KEY_EXAMPLES;
    if (keyword == KEY_NONE || keyword == KEY_EXAMPLES) {
        if (reader->in_examples || line[0] == '|')
            buf_printf(&reader->data, "%s\n", line);
        else
            buf_printf(&reader->steps, "%s%s", reader->steps.size > 0 ? "; " : "", line);
        return;
    }
    const char *name = markdown_plain(reader->pool, strchr(line, ':') + 1);
    end_scenario(reader);
    if (keyword == KEY_FEATURE) {
        reader->feature = name;
    } else if (keyword == KEY_RULE) {
        reader->rule = name;
    } else if (keyword == KEY_SCENARIO) {
        reader->name = name;
        reader->line = number;
    }
}

static const char *doc_string_fence(const char *line) {
    if (starts_with(line, "\"\"\""))
        return "\"\"\"";
    return starts_with(line, "```") ? "```" : NULL;
}

/* Cucumber would take "scenario:" or "Scenario :" for a description, and run no such scenario. */
static bool is_nearly_scenario(const Language *language, const char *line) {
    const char *usual = language->keywords[KEY_SCENARIO];
    const size_t length = strcspn(usual, "|");
    if (strncasecmp(line, usual, length) != 0 || keyword_of(language, line) != KEY_NONE)
        return false;
    const char *rest = line + length;
    if (strncasecmp(rest, " outline", strlen(" outline")) == 0)
        rest += strlen(" outline");
    rest += strspn(rest, " 0123456789");
    return starts_with(rest, ":") || starts_with(rest, "：");
}

bool gherkin_read(Pool *pool, const char *file, const Buf *text, Founds *found, Error *error) {
    SCOPED_POOL(local);
    const Strings lines = plain_lines(local, text);
    const Language *language = find_language(language_code(&lines));
    if (!language)
        return FAIL(error, "%s:1: warrant does not know Gherkin's keywords in the language \"%s\"",
                    file, language_code(&lines));
    GherkinReader reader = {.pool = pool,
                            .language = language,
                            .found = found,
                            .rule = "",
                            .steps = buf_new(local),
                            .data = buf_new(local)};

    const char *fence = NULL;
    size_t opened = 0;
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        if (fence) {
            buf_printf(&reader.data, "%s\n", line);
            if (starts_with(line, fence))
                fence = NULL;
            continue;
        }
        if (line[0] == '\0' || line[0] == '#' || line[0] == '@')
            continue;
        if (!reader.feature && keyword_of(language, line) != KEY_FEATURE)
            return FAIL(error, "%s:%zu: a feature file starts with \"%.*s:\"", file, i + 1,
                        (int)strcspn(language->keywords[KEY_FEATURE], "|"),
                        language->keywords[KEY_FEATURE]);
        if (is_nearly_scenario(language, line))
            return FAIL(
                error,
                "%s:%zu: this looks like a scenario, but its keyword or its colon is misspelt",
                file, i + 1);
        fence = doc_string_fence(line);
        opened = i + 1;
        if (!fence)
            read_line(&reader, line, i + 1);
    }
    end_scenario(&reader);
    if (fence)
        return FAIL(error, "%s:%zu: this doc string is not closed", file, opened);
    return true;
}

const char *gherkin_scenario_keyword(Pool *pool, const Buf *text) {
    SCOPED_POOL(local);
    const Strings lines = plain_lines(local, text);
    const Language *language = find_language(language_code(&lines));
    if (!language)
        language = &LANGUAGES[0];
    const char *keywords = language->keywords[KEY_SCENARIO];
    return pool_copy(pool, keywords, strcspn(keywords, "|"));
}
