#include "extras/mutation/program/edits.h"
#include "tests/unit/support.h"

typedef struct {
    const char *path;
    const char *text;
    const char *edits; /* each as [old|new] */
} Source;

static Edits edits_of(const char *path, const Buf *text) {
    const Language *language = language_of(path, text);
    ck_assert_ptr_nonnull(language);
    return edits_find(pool, language, text);
}

static void expect_edits(const Source *source) {
    const Buf text = buf_of(source->text);
    const Edits edits = edits_of(source->path, &text);
    Buf shown = buf_new(pool);
    EACH (edit, edits)
        buf_printf(&shown, "[%.*s|%s]", (int)edit->length, text.data + edit->offset,
                   edit->replacement);
    ck_assert_str_eq(shown.data, source->edits);
}

static const Source NAMES[] = {
    {"a/b.py", "#!/bin/sh\n", "a.py"},
    {"a.d/run", "#!/usr/bin/python3.11 -u\r\n", "a.py"},
    {"run", "#! /usr/bin/env -S A=b python3 -u\n", "a.py"},
    {"run", "#!/usr/bin/env -Snode --no-warnings\n", "a.js"},
    {"run", "#!/usr/bin/env -u python bash", "a.sh"},
    {".hook", "\xef\xbb\xbf#!/bin/dash\n", "a.sh"},
    {"a.hpp", "", "a.c"},
    {"run", "#!/usr/bin/perl\n", NULL},
    {"run", "#!\npython\n", NULL},
    {"run", "", NULL},
    {"a.txt", "#!/bin/sh\n", NULL},
    {"a.", "", NULL},
    {"a.tsx", "", NULL},
};

TEST_EACH(a_language_is_told_by_extension_or_else_interpreter, NAMES) {
    const Buf head = buf_of(NAMES[row].text);
    const char *like = NAMES[row].edits;
    const Language *language = language_of(NAMES[row].path, &head);
    ck_assert(like ? language && language == language_of(like, &head) : !language);
}

TEST(a_comment_is_a_whole_line_with_nothing_to_edit) {
    const Strings paths = words("a.c a.js a.py a.sh");
    const Buf empty = buf_new(pool);
    EACH (path, paths) {
        const Buf text = buf_of(language_comment(language_of(*path, &empty)));
        ck_assert(text.data[text.size - 1] == '\n' && edits_of(*path, &text).count == 0);
    }
}

static const Source OPERATORS[] = {
    {"a.c", "a < b && c >= d", "[<|<=][<|>=][&&|||][>=|>][>=|<]"},
    {"a.c", "x += a*b - c % d", "[+=|-=][*|/][-|+][%|/]"},
    {"a.c", "if (!a == true)", "[!|][==|!=][true|false]"},
    {"a.js", "a<b !== c", "[<|<=][<|>=][!==|===]"},
    {"a.py", "if not a or b is c // d: True", "[not |][or|and][is|is not][//|*][True|False]"},
    {"a.py", "a is not b not in c", "[not |][not |]"},
    {"a.py", "(100_00, 9_9, 0xFF, 0b11, 0o7)",
     "[100_00|100_01][9_9|10_0][0xFF|0x100][0b11|0b100][0o7|0o10]"},
    {"a.cc", "0, 077, 19UL, 1'000, 0x9", "[0|1][077|0100][19UL|20UL][1'000|1'001][0x9|0xa]"},
    {"a.rs", "t.0, 1..9_u8", "[1|2][9_u8|10_u8]"},
    {"a.js", "99999999999999999999n", "[99999999999999999999n|100000000000000000000n]"},
    {"a.sh", "if [ $a -lt 3 ] || test -z b; then", "[-lt|-le][-lt|-ge][3|4][|||&&][-z|-n]"},
    {"a.sh", "if [[ ! $a == -n && b ]]; then", "[!|][==|!=][&&|||]"},
    {"a.sh", "if ((a > 1)); then b=$(($1 * c)); fi", "[>|>=][>|<=][1|2][*|/]"},
    {"a.sh", "if ! true; then exit 1 2>b; fi; local n=5", "[!|][true|false][1|2][5|6]"},
};

TEST_EACH(operators_and_constants_get_small_faults, OPERATORS) {
    expect_edits(&OPERATORS[row]);
}

static const Source STATEMENTS[] = {
    {"a.c", "f(a);\n{\n  int b = c;\n  T *d = e;\n  p->q[i] = g(); // h\n  return k();\n}",
     "[p->q[i] = g();|;]"},
    {"a.c", "{\nif (a)\n  b();\nelse\n  c++;\nd(e,\n  f);\n}", "[b();|{}][c++;|{}]"},
    {"a.js", "a()\nb = c\n  .d()\nconst e = f\ng.h = i\n", "[a()|][g.h = i|]"},
    {"a.go", "{\n\ta := b\n\ta = c\n}", "[a = c|]"},
    {"a.rs", "{\n    say!(a);\n    b()\n}", "[say!(a);|;]"},
    {"a.py", "import a\nb: T = c\nif d:\n    e, f = g\n    h(\n        i()\n    )\n",
     "[e, f = g|pass]"},
    {"a.py", "a = \\\n  b()\nawait c()\n", "[await c()|pass]"},
    {"a.py", "def f():\n c = a = b\n def g():\n  nonlocal a\n  a += c\n", "[a += c|pass][+=|-=]"},
    {"a.py", "\xef\xbb\xbf(a)\r\nb()\r\n", "[b()|pass]"},
    {"a.sh", "f() {\n  local a\n  b | c >d # e\n}\ng \\\n h\ni", "[b | c >d|:][i|:]"},
    {"a.sh", ":>a\n:>\n", ""},
    {"a.sh", "case $a in\n b)\n  c ;;\n d | e) ;;\nesac\nf | while g; do\n:\ndone", "[c|:]"},
};

TEST_EACH(whole_calls_and_assignments_on_one_line_are_dropped, STATEMENTS) {
    expect_edits(&STATEMENTS[row]);
}

/* A 7 is code, and shows that the lexer found its way out. */
static const Example HIDDEN[] = {
    {"a.c", "/* 1 */ \"\\\" 1\" '\"' // 1 \\\r\n 1\n7"},
    {"a.c", "#include <a/1.h>\n#define A \"/*\" \\\n 1 /* \n 1 */\n7"},
    {"a.cc", "u8R\"x(1 )\" \n 1)x\" 7"},
    {"a.java", "\"\"\"\n \" 1 \"\"\" 7"},
    {"a.js", "#!/bin/node 1\n`1 ${ {a: `}1`} } \n 1`, /[/']1/, 7"},
    {"a.js", "if (a) /'1/.b; return /\"/, 7"},
    {"a.js", "7, <p>it is 1 < 2</p>"},
    {"a.go", "`1\\` 7"},
    {"a.rs", "/* /* 1 */ 1 */ &'a b, '\"', br#\"1\" 1\"#, 7, 'b'"},
    {"a.cs", "@\"1\"\"\\\" $\"{a[\"1\"]:0} {{\" \"\"\"\" \"\"\" 1 \"\"\"\" 7"},
    {"a.kt", "\"${a(\"1\")}\" \"\"\"1\\\"\"\"\" 7"},
    {"a.py", "'''1\n' 1''' rb'\\' 1' # 1\n7"},
    {"a.py", "f'{a['1'] + 1:#>{b}} {{' Rf\"\\{1}\" 7"},
    {"a.sh", ": '&&' \"$(a \"&&\" && b)\" $'\\'&&' ${a#&&} `a && b` # &&\nlocal a=7"},
    {"a.sh", "cat <<-'A B' <<C\n\texit 1\n\tA B\nexit 1\nC\nlocal a=7"},
    {"a.sh", ": \"$(case a in b) c \"&&\";; esac)\" <<<d; exit 7"},
};

TEST_EACH(comments_and_strings_are_left_alone, HIDDEN) {
    expect_edits(&(Source){HIDDEN[row].given, HIDDEN[row].expected, "[7|8]"});
}

static const Example LOOKALIKES[] = {
    {"a.cc", "char *a; T* b; size_t * c; T&& d; V<V<e>> f; p->q; g(-h, *i, a+-b); operator==(j)"},
    {"a.c", "(char)*a, ++*b, (T *)*c"},
    {"a.c", "1.5, .5, 1e-3, 0x1p-2, 2f, 09"},
    {"a.rs", "fn a<T: Send + Sync + 'b>() -> ! { c(move || d, e => f!(g)) }"},
    {"a.go", "var a []*T; b <- c"},
    {"a.ts", "let a: Map<b, c> = d!; import * as e; function* f; !function () {}"},
    {"a.py", "def a(b, /, *c) -> d: return '%s' % e, 00, 1j, lambda *f: -g"},
    {"a.sh", ": a >b <c 2>&1 -lt = 3 true; ((a) >b); : $((16#10))"},
};

TEST_EACH(what_only_looks_like_an_operator_or_integer_is_left_alone, LOOKALIKES) {
    expect_edits(&(Source){LOOKALIKES[row].given, LOOKALIKES[row].expected, ""});
}

static const char *const PATHS[] = {"a.c",  "a.java", "a.js", "a.ts", "a.go",
                                    "a.rs", "a.cs",   "a.kt", "a.py", "a.sh"};
static const char *const PIECES[] = {"(",  ")",  "{",   "}",    "[ ", "`${", "\"$(", "$((", "f'{",
                                     "\"", "'",  "/*",  "/",    "#",  "r#",  "R\"",  "<<a", "\\",
                                     "\n", "\r", " < ", "a = ", "9",  "!",   "a()",  ";",   " "};

static void expect_sound_edits(const char *path, const Buf *text) {
    const Edits edits = edits_of(path, text);
    size_t offset = 0;
    bool is_sound = true;
    EACH (edit, edits) {
        is_sound = is_sound && edit->offset >= offset && edit->length > 0 &&
                   edit->offset + edit->length <= text->size &&
                   !memchr(text->data + edit->offset, '\n', edit->length);
        offset = edit->offset;
    }
    ck_assert(is_sound);
}

TEST_EACH(any_bytes_give_ordered_edits_within_lines, PATHS) {
    random_seed(row);
    for (int round = 0; round < 500; round++) {
        Buf text = buf_new(pool);
        for (size_t left = random_below(40); left > 0; left--) {
            const char *piece = RANDOM_ITEM(PIECES);
            buf_add(&text, piece, strlen(piece) + one_in(30));
        }
        expect_sound_edits(PATHS[row], &text);
    }
}

TEST_EACH(deep_nesting_and_long_lines_are_read, PATHS) {
    const Strings openings = words("( `${ \"$( f'{ /*");
    EACH (opening, openings) {
        const Buf text = buf_of(repeated(*opening, 50000));
        expect_sound_edits(PATHS[row], &text);
    }
}
