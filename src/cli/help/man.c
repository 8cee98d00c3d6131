#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/escape.h"
#include "cli/help/generate.h"
#include "cli/help/wording.h"

enum { SOURCE_COLUMNS = 72 };

/* Roff would make typographic quotes and dashes of what users must be able to paste. */
static int put_roff_glyph(Glyph glyph) {
    static const char plain[] = "\\-'`^~\"";
    static const char *const escapes[] = {"\\e", "\\-", "\\(aq", "\\(ga", "\\(ha", "\\(ti", "\\(dq"};
    const char *found = strchr(plain, glyph.shown[0]);
    return printf("%s", found ? escapes[found - plain] : glyph.shown);
}

static int put_roff(const char *text, size_t length) {
    int columns = 0;
    for (const char *end = text + length; text < end;) {
        Glyph glyph = glyph_at(text, end);
        if (glyph.bytes > 1)
            columns += printf("\\[u%04X]", (unsigned)glyph.code);
        else
            columns += put_roff_glyph(glyph);
        text += glyph.bytes;
    }
    return columns;
}

static void put_bold(const char *text) {
    fputs("\\fB", stdout);
    put_roff(text, strlen(text));
    fputs("\\fR", stdout);
}

/* Filled text, in short source lines that end with their sentences. Accepts NULL. */
static void put_paragraph(const char *text) {
    for (int column = 0; text && *text;) {
        size_t length = strcspn(text, " \n");
        if (column > 0)
            column += printf(" ");
        else if (*text == '.') /* which would start a request */
            column += printf("\\&");
        column += put_roff(text, length);
        bool ends_sentence = length > 0 && text[length - 1] == '.';
        text += length + strspn(text + length, " \n");
        if (!*text || ends_sentence || column + (int)strcspn(text, " \n") > SOURCE_COLUMNS) {
            putchar('\n');
            column = 0;
        }
    }
}

static void put_option(const OptionSpec *spec) {
    if (spec->heading)
        printf(".SS %s\n", spec->heading);
    puts(".TP");
    if (spec->letter)
        printf("\\fB\\-%c\\fR, ", spec->letter);
    Phrase name = {0};
    phrase_add(&name, "--%s", spec->name);
    put_bold(name.text);
    if (spec->value)
        printf("%s\\fI%s\\fR%s", spec->optional ? "[=" : " ", spec->value, spec->optional ? "]" : "");
    putchar('\n');
    put_paragraph(as_sentence(option_summary(spec).text).text);
    put_paragraph(spec->details);
}

/* The first filter that has a parameter of this name and description. */
static const Filter *first_with(const Param *param) {
    Phrase description = param_description(param);
    for (const Filter *const *filter = all_filters;; filter++)
        for (const Param *other = filter_params(*filter); other->name; other++)
            if (strcmp(other->name, param->name) == 0 &&
                strcmp(param_description(other).text, description.text) == 0)
                return *filter;
}

/* A parameter that several filters share is described once, and the later ones point there. */
static void put_params(const Filter *filter) {
    Phrase shared = {0};
    for (const Param *param = filter_params(filter); param->name; param++) {
        const Filter *first = first_with(param);
        if (first != filter) {
            phrase_add(&shared, "%s%s under %s", shared.length ? ", " : "See ", param_heading(param).text,
                       first->name);
            continue;
        }
        puts(".TP 14");
        put_bold(param_heading(param).text);
        putchar('\n');
        put_paragraph(param_description(param).text);
    }
    if (shared.length > 0) {
        puts(".PP");
        put_paragraph(as_sentence(shared.text).text);
    }
}

static void put_filter(const Filter *filter) {
    printf(".SS %s\n", filter->name);
    put_bold(filter_synopsis(filter).text);
    puts("\n.PP");
    put_paragraph(as_sentence(filter->summary).text);
    put_paragraph(filter->details);
    put_params(filter);
    if (filter->example) {
        fputs(".PP\nExample:\n", stdout);
        put_bold(filter->example);
        putchar('\n');
    }
}

static const char *effect_of(const Filter *filter) {
    return effect_text(filter->conduct.effect);
}

static const char *missing_rule_of(const Filter *filter) {
    return missing_rule_text(filter->conduct.missing);
}

/* Each rule once, with the filters that follow it. */
static void put_rules(const char *(*rule_of)(const Filter *filter)) {
    for (const Filter *const *first = all_filters; *first; first++) {
        Phrase names = {0};
        bool is_new = true;
        for (const Filter *const *filter = all_filters; *filter; filter++) {
            if (rule_of(*filter) != rule_of(*first))
                continue;
            is_new &= filter >= first;
            phrase_add(&names, "%s%s", names.length ? ", " : "", (*filter)->name);
        }
        if (!is_new)
            continue;
        puts(".TP 4");
        put_roff(rule_of(*first), strlen(rule_of(*first)));
        putchar('\n');
        put_paragraph(names.text);
    }
}

static void put_template_line(const char *line) {
    static const char version[] = "@VERSION@";
    const char *at = strstr(line, version);
    if (strcmp(line, "@OPTIONS@\n") == 0)
        for (int id = 0; id < OPTION_COUNT; id++)
            put_option(&option_table[id]);
    else if (strcmp(line, "@FILTERS@\n") == 0)
        for (const Filter *const *filter = all_filters; *filter; filter++)
            put_filter(*filter);
    else if (strcmp(line, "@EFFECTS@\n") == 0)
        put_rules(effect_of);
    else if (strcmp(line, "@MISSING@\n") == 0)
        put_rules(missing_rule_of);
    else if (at)
        printf("%.*s%s%s", (int)(at - line), line, PACKAGE_VERSION, at + strlen(version));
    else
        fputs(line, stdout);
}

bool generate_man(Error *error) {
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, stdin) >= 0)
        put_template_line(line);
    bool complete = feof(stdin) || fail_errno(error, "standard input");
    free(line);
    return complete;
}
