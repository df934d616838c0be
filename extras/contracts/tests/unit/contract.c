/* Agent contracts: what loads, what is allowed, what holds, and what fits. */
#include "tests/unit/support.h"

#include "extras/contracts/lib/format/glob.h"
#include "extras/contracts/lib/format/regex.h"
#include "extras/contracts/program/compat.h"
#include "extras/contracts/program/infer.h"
#include "extras/contracts/program/judge.h"

#include <fnmatch.h>
#include <regex.h>

#define HEAD "agent_contract: 1.0.0\nidentity: {name: a, version: 0.1.0}\n"
#define BASE HEAD "contract: {postconditions: [{name: p, check: 'true'}]}\n"
#define ALLOWING(lists) "effects: {authorized: {" lists "}}\n"

static bool parses(const char *text, Contract *contract) {
    const Buf bytes = buf_of(text);
    return contract_parse(pool, "c.yaml", &bytes, contract, why);
}

static Contract loaded(const char *text) {
    Contract contract;
    ASSERT_OK(parses(text, &contract));
    return contract;
}

static Contract with(const char *more) {
    return loaded(pool_printf(pool, BASE "%s", more));
}

static const char *requiring(const char *check) {
    return pool_printf(
        pool, HEAD "contract:\n  postconditions:\n  - name: p\n    check: |-\n      %s\n", check);
}

/* Single quotes stand for double ones. */
static json_t *value_of(const char *text) {
    char *copy = pool_printf(pool, "%s", text);
    for (char *at = strchr(copy, '\''); at; at = strchr(at, '\''))
        *at = '"';
    json_t *value = json_loads(copy, JSON_DECODE_ANY, NULL);
    ck_assert_msg(value, "not JSON: %.200s", copy);
    return json_own(pool, value);
}

static const char *random_text(const char *const *pieces, size_t count) {
    Buf text = buf_new(pool);
    for (size_t left = random_below(6); left > 0; left--)
        buf_puts(&text, pieces[random_below(count)]);
    return text.data;
}

#define RANDOM_TEXT(pieces) random_text(pieces, LENGTH(pieces))

static const Example INVALID[] = {
    {"", "c.yaml:1: a contract lacks the key \"agent_contract\""},
    {"budget: 1\nagent_contract: 2.0.0", "c.yaml:2: agent_contract 2.0.0 is newer"},
    {"agent_contract: 1.0", "three numbers"},
    {HEAD "contract: {postconditions: []}", "c.yaml:3: contract.postconditions must list"},
    {HEAD "contract: {postconditions: [{name: p}]}", "lacks the key \"check\""},
    {HEAD "contract: {postconditions: [{name: p, check: input, enforcement: block}]}",
     "sync_block"},
    {HEAD "contract: {postconditions: [{name: p, check: input, enforce: x}]}", "\"enforcement\""},
    {BASE "effects: {authorised: {}}",
     "c.yaml:4: unknown key \"effects.authorised\"; the nearest is \"authorized\""},
    {BASE "Effects: {}", "the nearest is \"effects\""},
    {BASE "resources: {budget: {}}", "the nearest is \"budgets\""},
    {BASE "resources: {budgets: {max_token: 1}}", "the nearest is \"max_tokens\""},
    {BASE "resources: {budgets: {max_cost: 1}}", "the nearest is \"max_cost_usd\""},
    {BASE "budgets: {max_tokens: 1}", "belongs under resources"},
    {BASE "effects: {tools: [a]}", "belongs under effects.authorized"},
    {BASE "resources: {budgets: {max_tokens: 0}}", "above 0"},
    {BASE "resources: {budgets: {max_tokens: 1.5}}", "whole number"},
    {BASE "resources: {budgets: {max_tokens: }}", "above 0"},
    {BASE "resources: {budgets: {max_cost_usd: 1e300}}", "at most"},
    {BASE "effects: {authorized: [a]}", "must be a mapping"},
    {BASE "inputs: {preconditions: [{name: q, check: output}]}", "has only input"},
    {BASE "outputs: {schema: {require: [a]}}", "the nearest is \"required\""},
    {BASE "outputs: {schema: {items: {type: text}}}", "outputs.schema.items.type must be"},
    {BASE "outputs: {schema: {minLength: '1'}}", "whole number"},
    {BASE "outputs: {schema: {$ref: '#/$defs/a'}}", "is defined"},
    {BASE "# \xff", "c.yaml:4: this is not UTF-8"},
};

TEST_EACH(an_invalid_contract_is_refused_with_its_line, INVALID) {
    Contract contract;
    ASSERT_REFUSED(parses(INVALID[row].given, &contract), INVALID[row].expected);
}

TEST(each_key_that_nothing_acts_on_is_listed) {
    const Contract contract =
        with("x-budgets: 1\ncolour: red\nslo: {}\n"
             "effects: {declared: {}, authorized: {state_writes: [a]}}\n"
             "outputs: {schema: {title: t, items: {format: uri, pattern: (?=a)}}}");
    ASSERT_LIST(contract.unenforced,
                "x-budgets colour slo effects.declared effects.authorized.state_writes "
                "outputs.schema.items.format outputs.schema.items.pattern");
}

TEST(budgets_are_read_in_whole_small_units) {
    const Contract contract = with("resources: {budgets: {max_cost_usd: 0.29, max_tokens: 2, "
                                   "max_tool_calls: 3, max_shell_commands: 4.0, "
                                   "max_duration_seconds: 0.00001}}");
    ck_assert_mem_eq(&contract.budgets, (&(Budgets){290000, 2, 3, 4, 1}), sizeof(Budgets));
}

TEST(line_ends_and_a_byte_order_mark_leave_the_digest_alone) {
    const Contract saved =
        loaded(pool_printf(pool, "\xef\xbb\xbf%s", replaced(BASE, "\n", "\r\n")));
    ck_assert_str_eq(saved.text.data, BASE);
    ck_assert_str_eq(saved.digest.text, loaded(BASE).digest.text);
}

TEST(effects_are_denied_by_default_once_any_are_authorized) {
    const Contract open = with("");
    const Contract closed = with("effects:\n  authorized:\n");
    const Contract some = with(ALLOWING("filesystem: {read: [src/**], write: [src/a]}"));
    ck_assert(contract_allows_tool(&open, "a") && contract_allows_command(&open, "a; b"));
    ck_assert(!contract_allows_tool(&closed, "a") && !contract_allows_read(&closed, "a"));
    ck_assert(contract_allows_read(&some, "src/b/c") && !contract_allows_read(&some, "src/../c"));
    ck_assert(contract_allows_write(&some, "src/a") && !contract_allows_write(&some, "src/b"));
}

static bool matches(const char *pattern, const char *text) {
    return globs_match(&(Strings){&pattern, 1, 1}, text);
}

static const char *const GLOB_PIECES[] = {"a", "b", "/", "*", "*", "?", "[ab]", "[!a]", "[]a-b]"};
static const char *const TEXT_PIECES[] = {"a", "b", "/", "]"};

TEST_TIMES(globs_agree_with_the_c_library_and_cover_soundly, 5) {
    random_seed(row);
    for (int i = 0; i < 5000; i++) {
        const char *inner = RANDOM_TEXT(GLOB_PIECES);
        const char *outer = RANDOM_TEXT(GLOB_PIECES);
        const char *text = RANDOM_TEXT(TEXT_PIECES);
        if (matches(inner, text) != (fnmatch(inner, text, 0) == 0) ||
            (glob_covers(outer, inner) && matches(inner, text) && !matches(outer, text)))
            ck_abort_msg("%s in %s, on %s", inner, outer, text);
    }
}

TEST(a_glob_takes_whole_characters_and_does_not_blow_up) {
    ck_assert(matches("?", "\xc3\xa9") && matches("?", "\xff") && matches("a[\\", "a[\\"));
    ck_assert(!matches(pool_printf(pool, "%sb", repeated("*a", 200)), repeated("a", 60000)));
    ck_assert(!matches("*", repeated("a", GLOB_LONGEST_TEXT + 1)));
}

static const char *const RIDERS[] = {"; b",  "&& b",     "& b",     "| b",        "`b`",
                                     "$(b)", "\"$(b)\"", "\nb",     "\rb",        "> b",
                                     "<(b)", "${b@P}",   "*(e:b:)", "\\' (b) \\'"};

TEST_EACH(a_second_command_cannot_ride_on_a_wildcard, RIDERS) {
    const Contract contract = with(ALLOWING("shell: {commands: ['run *']}"));
    ck_assert(contract_allows_command(&contract, " run \t -k '(a or b)'\n"));
    ck_assert(!contract_allows_command(&contract, pool_printf(pool, "run a %s", RIDERS[row])));
}

TEST(a_compound_command_is_allowed_only_as_it_is_spelled_out) {
    const Contract contract = with(ALLOWING("shell: {commands: ['a && b', 'c && *', 'd e']}"));
    ck_assert(contract_allows_command(&contract, "a && b"));
    ck_assert(!contract_allows_command(&contract, "c && b"));
    ck_assert(!contract_allows_command(&contract, "d\ne"));
}

static const Example UNPARSED[] = {
    {"result.ok", "c.yaml:6: contract.postconditions.p.check: unknown name \"result\""},
    {"output.a == ok", "text needs quotes"},
    {"output.a = 1", "at `= 1`"},
    {"output.a ==", "a value at the end"},
    {"output.a == 'b", "a quote"},
    {"1 < output.a < 3", "at `< 3`"},
    {"output in [input]", "a constant"},
    {"output..a", "each dot"},
    {"len(output) is None", "a name before"},
    {"checks.a.passed", "checks.ID.exit_code"},
    {"checks", "checks.ID.exit_code"},
};

TEST_EACH(an_expression_that_does_not_parse_is_refused, UNPARSED) {
    Contract contract;
    ASSERT_REFUSED(parses(requiring(UNPARSED[row].given), &contract), UNPARSED[row].expected);
}

static const char *const OPENERS[] = {"(", "[", "not ", "len("};

TEST_EACH(deep_expressions_are_refused, OPENERS) {
    Contract contract;
    ASSERT_REFUSED(parses(requiring(repeated(OPENERS[row], 500)), &contract), "32 levels");
}

static const Example JUDGED[] = {
    {"output.n == 2.0 and output.n > -1 and output.n <= 2 and input.q", "holds"},
    {"output.n < 2 or output.n >= 3 or output.n != 2", "warns"},
    {"len(output.s) == 2 and 'a' in output.s and 1 in output.list and 'n' in output", "holds"},
    {"output.n in [1, 2] and output.s not in ['x', None]", "holds"},
    {"true or false and false", "holds"},
    {"(true or false) and false", "warns"},
    {"output.gone is None and output.nil is None and output.n is not None", "holds"},
    {"output.gone != 1", "warns"},
    {"output.gone == None", "warns"},
    {"output.gone not in [1]", "warns"},
    {"not output.gone", "warns"},
    {"not len(output.n) > 0", "warns"},
    {"not output.s < 1", "warns"},
    {"checks.unit-v1.2.exit_code == 0 and checks.killed.status == 'error'", "holds"},
    {"checks.killed.exit_code != 1", "warns"},
    {"checks.unrun.exit_code != 1", "blocks"},
    {"checks.unrun.status is None", "blocks"},
    {"not (checks.unrun.status in ['fail'])", "blocks"},
    {"false and checks.unrun.exit_code == 0", "blocks"},
    {"output.n == 2 or checks.unrun.exit_code == 0", "holds"},
    {"eval:judge", "warns"},
};

static const char *outcome(const char *text) {
    const Contract contract = loaded(text);
    const Breaches breaches =
        contract_judge_output(pool, &contract, value_of("{'q': 'x'}"),
                              value_of("{'n': 2, 's': 'a\\u00e9', 'list': [1], 'nil': null}"),
                              value_of("{'unit-v1.2': {'exit_code': 0, 'status': 'pass'},"
                                       " 'killed': {'exit_code': null, 'status': 'error'}}"));
    return breaches.count == 0 ? "holds" : breaches.items[0].is_blocking ? "blocks" : "warns";
}

TEST_EACH(nothing_that_is_missing_makes_a_condition_hold, JUDGED) {
    const char *text = requiring(JUDGED[row].given);
    ck_assert_str_eq(outcome(text), JUDGED[row].expected);
    ck_assert_str_eq(outcome(pool_printf(pool, "%s    enforcement: sync_block", text)),
                     same(JUDGED[row].expected, "holds") ? "holds" : "blocks");
}

TEST(no_input_breaches_its_schema_and_preconditions) {
    const Contract contract =
        with("inputs: {schema: {}, preconditions: [{name: q, check: input.a}]}");
    const Breaches breaches = contract_judge_input(pool, &contract, NULL);
    ck_assert(breaches.count == 2 && breaches.items[0].is_blocking &&
              breaches.items[1].is_blocking);
    ck_assert_str_eq(breaches.items[0].clause, "inputs.schema");
    ck_assert_str_eq(breaches.items[1].clause, "preconditions.q");
    ck_assert_uint_eq(contract_judge_input(pool, &contract, value_of("{'a': 1}")).count, 0);
}

static Breaches faults(const char *schema, const char *value) {
    const Contract contract = with(pool_printf(pool, "outputs: {schema: %s}", schema));
    return contract_judge_output(pool, &contract, NULL, value_of(value), NULL);
}

static const struct {
    const char *schema;
    const char *good;
    const char *bad;
    const char *message;
} SHAPES[] = {
    {"{type: [integer, null]}", "2.0", "2.5", "output does not meet type"},
    {"{enum: ['1', no, true]}", "'no'", "1", "enum"},
    {"{const: {a: [1]}}", "{'a': [1.0]}", "{'a': ['1']}", "const"},
    {"{required: [a]}", "3", "{}", "output lacks the member a"},
    {"{properties: {a: {items: {maximum: 1}}}}", "{'a': [1]}", "{'a': [0, 2]}", "output.a[1] "},
    {"{properties: {a: {}}, additionalProperties: false}", "{'a': 1}", "{'b': 1}",
     "b is not allowed"},
    {"{maxLength: 1}", "'\\u00e9'", "'ab'", "maxLength: 1"},
    {"{minItems: 1}", "[0]", "[]", "minItems"},
    {"{exclusiveMinimum: 0}", "0.1", "0", "exclusiveMinimum"},
    {"{pattern: '^\\w+-\\d{2}$'}", "'a_b-12'", "'a-12\\n'", "pattern"},
    {"{allOf: [{minimum: 1}, {maximum: 2}]}", "2", "3", "maximum"},
    {"{anyOf: [{type: string}, {minimum: 1}]}", "1", "0", "anyOf"},
    {"{oneOf: [{type: number}, {type: integer}]}", "0.5", "1", "oneOf"},
    {"{not: {type: string}}", "1", "'a'", "not"},
    {"{not: {format: uri}}", "'a'", "1", "not"},
    {"{maxProperties: 1, patternProperties: {a: {}}, additionalProperties: false}", "{'a': 1}",
     "{'a': 1, 'b': 1}", "maxProperties"},
    {"{$ref: '#/$defs/t', $defs: {t: {type: array, items: {$ref: '#'}}}}", "[[]]", "[[1]]",
     "[0][0]"},
    {"{items: {allOf: [{$ref: '#/$defs/t'}]}, $defs: {t: {not: {$ref: '#/$defs/t'}}}}", "[]", "[1]",
     "within the limits"},
};

TEST_EACH(a_schema_takes_what_fits_and_names_what_does_not, SHAPES) {
    ck_assert_uint_eq(faults(SHAPES[row].schema, SHAPES[row].good).count, 0);
    const Breaches breaches = faults(SHAPES[row].schema, SHAPES[row].bad);
    ck_assert(breaches.count == 1 && breaches.items[0].is_blocking);
    ASSERT_HAS(breaches.items[0].message, SHAPES[row].message);
}

TEST(faults_are_few_and_short) {
    const Breaches breaches =
        faults("{additionalProperties: {items: false}}",
               pool_printf(pool, "{'%s': [%s0]}", repeated("k", 9000), repeated("0,", 99)));
    ck_assert_uint_eq(breaches.count, 10);
    ck_assert_uint_lt(strlen(breaches.items[0].message), 300);
}

TEST_TIMES(patterns_agree_with_the_c_library, 5) {
    static const char *const PIECES[] = {"a",        "b",         ".",      "a*",
                                         "b+",       "[^a]?",     "(a|b/)", "(ab?)*",
                                         "[a-b]{2}", "(a*){1,2}", "/{2,}",  "a|b"};
    random_seed(row);
    for (int i = 0; i < 1000; i++) {
        const char *source = pool_printf(pool, one_in(2) ? "^(%s)$" : "%s", RANDOM_TEXT(PIECES));
        const char *text = RANDOM_TEXT(TEXT_PIECES);
        Regex pattern;
        regex_t theirs;
        ck_assert(regex_compile(pool, source, &pattern));
        ck_assert_int_eq(regcomp(&theirs, source, REG_EXTENDED | REG_NOSUB), 0);
        ck_assert_msg(regex_search(&pattern, text, strlen(text)) ==
                          !regexec(&theirs, text, 0, NULL, 0),
                      "%s on %s", source, text);
        regfree(&theirs);
    }
}

TEST(a_pattern_does_not_blow_up) {
    Regex pattern;
    ck_assert(!regex_compile(pool, "((a{999}){999}){999}", &pattern));
    ck_assert(regex_compile(pool, "^(a+)+b", &pattern));
    ck_assert(!regex_search(&pattern, repeated("a", 50000), 50000));
}

static const struct {
    const char *inner;
    const char *outer;
    const char *excess; /* the end of its key, or NULL */
} FITS[] = {
    {ALLOWING("tools: [db.get, 'db.x*']"), ALLOWING("tools: [db.*]"), NULL},
    {ALLOWING("tools: ['a*']"), ALLOWING("tools: ['a?']"), "tools"},
    {ALLOWING("tools: [a]"), "", NULL},
    {"", ALLOWING("tools: ['*']"), "effects.authorized"},
    {ALLOWING("filesystem: {write: [a]}"), ALLOWING("filesystem: {read: [a]}"), "write"},
    {ALLOWING("state_writes: [a]"), ALLOWING(""), "state_writes"},
    {ALLOWING("shell: {commands: ['a; b']}"), ALLOWING("shell: {commands: ['a*']}"), "commands"},
    {ALLOWING("network: ['https://a.test/v1/*']"), ALLOWING("network: [a.test]"), NULL},
    {ALLOWING("network: ['http://a.test/*']"), ALLOWING("network: [a.test]"), "network"},
    {ALLOWING("network: ['https://a.test:8/*']"), ALLOWING("network: [a.test]"), "network"},
    {ALLOWING("network: ['https://b.test/.a.test/']"), ALLOWING("network: ['https://*.a.test/*']"),
     "network"},
    {"resources: {budgets: {max_tokens: 5}}", "resources: {budgets: {max_tokens: 5}}", NULL},
    {"resources: {budgets: {max_tokens: 6}}", "resources: {budgets: {max_tokens: 5}}",
     "max_tokens"},
    {"", "resources: {budgets: {max_cost_usd: 5}}", "max_cost_usd"},
    {"", "outputs: {schema: {type: object}}", "outputs.schema"},
    {"", "inputs: {preconditions: [{name: q, check: input}]}", "preconditions"},
};

TEST_EACH(a_contract_fits_only_where_it_allows_no_more, FITS) {
    const Contract inner = with(FITS[row].inner);
    const Contract outer = with(FITS[row].outer);
    const Excesses excesses = compat_excesses(pool, &inner, &outer);
    ck_assert_uint_eq(excesses.count, FITS[row].excess != NULL);
    EACH (excess, excesses)
        ASSERT_HAS(excess->key, FITS[row].excess);
    ck_assert_uint_eq(compat_excesses(pool, &outer, &outer).count, 0);
}

static const char *const AWKWARD[] = {
    "*", "a?[b]", "null", "a\"\n  - \"*", "a: #b\\", "a && b", "\xe2\x80\xa8\xf0\x9f\x99\x82\x1b"};

TEST_EACH(a_draft_allows_what_was_seen_and_no_more, AWKWARD) {
    const char *text = AWKWARD[row];
    const Strings seen = {&text, 1, 1};
    const Contract draft = loaded(infer_draft(pool, &(Observation){.name = text,
                                                                   .tools = seen,
                                                                   .network = seen,
                                                                   .read = seen,
                                                                   .write = seen,
                                                                   .commands = seen}));
    ck_assert_str_eq(draft.name, text);
    ck_assert(contract_allows_tool(&draft, text) && contract_allows_command(&draft, text) &&
              contract_allows_read(&draft, text) && contract_allows_write(&draft, text));
    ck_assert(!contract_allows_tool(&draft, "axb") && !contract_allows_command(&draft, "axb") &&
              !contract_allows_write(&draft, "axb") && draft.network.count == 0);
}
