#include "cli/options.h"

#include <getopt.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/paths.h"
#include "base/sizes.h"
#include "cli/report.h"
#include "os/machine.h"
#include "pipeline/nearest.h"
#include "pipeline/pipeline.h"
#include "simd/level.h"

enum { OPERAND = 1, FIRST_LONG_OPTION = 256 }; /* as getopt_long() returns them */

static bool refuse_value(OptionId id, const char *text, const char *wanted, Error *error) {
    return fail(error, "--%s: '%s' is not %s", option_table[id].name, text, wanted);
}

static bool refuse_choice(OptionId id, const char *text, Error *error) {
    return fail(error, "--%s: '%s' is not one of %s", option_table[id].name, text, option_table[id].choices);
}

static bool parse_count(OptionId id, const char *text, int least, int most, int *count, Error *error) {
    double number;
    if (!parse_number(text, &number) || number < least || number > most || number != floor(number))
        return fail(error, "--%s: '%s' is not a whole number from %d to %d", option_table[id].name, text,
                    least, most);
    *count = (int)number;
    return true;
}

static bool parse_amount(OptionId id, const char *text, uint64_t *amount, Error *error) {
    static const char units[] = "KkMmGgTt";
    char digits[64];
    size_t length = strcspn(text, units);
    const char *unit = text + length;
    double number;
    snprintf(digits, sizeof digits, "%.*s", (int)length, text);
    if (length >= sizeof digits || strlen(unit) > 1 || !parse_number(digits, &number) || number <= 0)
        return refuse_value(id, text, "a positive number, alone or with K, M or G", error);
    int power = *unit ? (int)(strchr(units, *unit) - units) / 2 + 1 : 0;
    *amount = (uint64_t)fmin(ceil(ldexp(number, 10 * power)), 0x1p62);
    return true;
}

static bool parse_shard(Options *options, const char *text, Error *error) {
    static const char digits[] = "0123456789";
    const char *slash = text + strspn(text, digits);
    if (slash > text && *slash == '/' && slash[1 + strspn(slash + 1, digits)] == '\0') {
        long long shard = strtoll(text, NULL, 10), count = strtoll(slash + 1, NULL, 10);
        options->shard = (int)shard;
        options->shard_count = (int)count;
        if (shard < count && count <= INT_MAX)
            return true;
    }
    return refuse_value(OPTION_SHARD, text, "K/N with K from 0 to N - 1", error);
}

static bool apply_choice(Options *options, OptionId id, const char *text, Error *error) {
    int choice = choice_index(option_table[id].choices, span_of(text));
    if (choice < 0)
        return refuse_choice(id, text, error);
    if (id == OPTION_DEPTH)
        options->build.depth = (Depth)(DEPTH_1 + choice);
    else if (id == OPTION_COMPRESSION)
        options->write.compression = (Compression)(COMPRESSION_NONE + choice);
    else if (id == OPTION_ALONG)
        options->build.along = (Along)(ALONG_Z + choice);
    else if (id == OPTION_CPU)
        simd_limit((SimdLevel)choice);
    else if (id == OPTION_PROGRESS)
        options->progress = (ProgressMode)choice;
    else
        options->generate = (Generated)choice;
    return true;
}

static bool parse_device(Options *options, const char *text, Error *error) {
    options->uses_device = strcmp(text, "cpu") != 0;
    options->device = FIRST_GPU;
    return !options->uses_device || strcmp(text, "gpu") == 0 ||
           parse_count(OPTION_DEVICE, text, 0, INT_MAX, &options->device, &(Error){0}) ||
           refuse_value(OPTION_DEVICE, text, "cpu, gpu or the number of an OpenCL device in --devices",
                        error);
}

static bool parse_marker(const char *text, NoData *marker) {
    *marker = (NoData){true, NAN};
    if (strcasecmp(text, "inf") == 0 || strcasecmp(text, "-inf") == 0) {
        marker->value = *text == '-' ? -INFINITY : INFINITY;
        return true;
    }
    return strcasecmp(text, "nan") == 0 || parse_number(text, &marker->value);
}

static bool parse_no_data(BuildOptions *build, const char *text, Error *error) {
    build->no_data = (NoData){0};
    build->ignores_no_data = strcmp(text, "none") == 0;
    if (build->ignores_no_data || strcmp(text, "auto") == 0)
        return true;
    return parse_marker(text, &build->no_data) ||
           refuse_value(OPTION_NODATA, text, "a number, nan, auto or none", error);
}

static bool parse_spacing(AxisScale spacing[AXIS_COUNT], const char *text, Error *error) {
    Span rest = span_of(text);
    const Unit *unit = take_last_unit(&rest);
    memset(spacing, 0, AXIS_COUNT * sizeof *spacing);
    int count = 0;
    bool is_sound = unit;
    do {
        AxisScale *scale = &spacing[count++];
        scale->unit = unit;
        is_sound &=
            take_number(&rest, '.', &scale->spacing) && scale->spacing > 1e-12 && scale->spacing < 1e12;
    } while (count < AXIS_COUNT && take_one_of(&rest, "xX"));
    if (count == 1)
        spacing[AXIS_Y] = spacing[AXIS_X];
    return (is_sound && span_empty(rest)) ||
           refuse_value(OPTION_SPACING, text, "SXxSY[xSZ] and a unit (" LENGTH_UNITS "), such as 0.5x0.5x2um",
                        error);
}

static bool parse_chunk(int chunk[AXIS_COUNT], const char *text, Error *error) {
    Span rest = span_of(text);
    memset(chunk, 0, AXIS_COUNT * sizeof *chunk);
    int count = 0;
    bool is_sound = true;
    do {
        double side = 0;
        is_sound &= take_number(&rest, '.', &side) && side >= 1 && side <= MAX_SIDE && side == floor(side);
        chunk[count++] = is_sound ? (int)side : 0;
    } while (count < AXIS_COUNT && take_one_of(&rest, "xX"));
    return (is_sound && count > 1 && span_empty(rest)) ||
           refuse_value(OPTION_CHUNK, text, "WxH or WxHxD, such as 256x256x32", error);
}

static bool apply_value(Options *options, OptionId id, const char *text, Error *error) {
    BuildOptions *build = &options->build;
    uint64_t bytes = 0;
    switch (id) {
    case OPTION_TYPE:
        if (!(build->format = format_named(text)) &&
            choice_index(option_table[id].choices, span_of(text)) >= 0)
            return fail(error, "--type: this build has no library for %s", text);
        return build->format || refuse_choice(id, text, error);
    case OPTION_DEFINE:
        options->definitions[options->definition_count++] = text;
        return is_definition(text) || refuse_value(id, text, "NAME=VALUE, such as sigma=1.5", error);
    case OPTION_WHITE:
        return (parse_number(text, &build->white) && isnormal((float)build->white) && build->white > 0) ||
               refuse_value(id, text, "a positive number", error);
    case OPTION_NODATA:
        return parse_no_data(build, text, error);
    case OPTION_NODATA_OUT:
        return parse_marker(text, &build->no_data_out) || refuse_value(id, text, "a number or nan", error);
    case OPTION_SPACING:
        return parse_spacing(build->spacing, text, error);
    case OPTION_QUALITY:
        options->write.quality = 0;
        return (options->write.keeps_quality = strcmp(text, "keep") == 0) ||
               parse_count(id, text, 1, 100, &options->write.quality, error);
    case OPTION_DPI:
        return (parse_number(text, &options->write.dpi) && options->write.dpi >= 1 &&
                options->write.dpi <= UINT16_MAX) ||
               refuse_value(id, text, "a number from 1 to 65535", error);
    case OPTION_DELAY:
        return (options->write.sets_delay =
                    parse_count(id, text, 0, 10 * UINT16_MAX, &options->write.delay, error));
    case OPTION_LOOP:
        return (options->write.sets_plays =
                    parse_count(id, text, 0, UINT16_MAX, &options->write.plays, error));
    case OPTION_BACKGROUND:
        return parse_colour(text, build->background) ||
               refuse_value(id, text, "rrggbb, or a name such as white", error);
    case OPTION_SERIES:
        return parse_count(id, text, 0, MAX_SIDE, &options->series, error);
    case OPTION_CHUNK:
        return parse_chunk(options->write.chunk, text, error);
    case OPTION_SHARD:
        return parse_shard(options, text, error);
    case OPTION_THREADS:
        return parse_count(id, text, 1, MAX_THREADS, &options->threads, error);
    case OPTION_DEVICE:
        return parse_device(options, text, error);
    case OPTION_MAX_PIXELS:
        return parse_amount(id, text, &build->limits.pixels, error);
    case OPTION_MAX_MEMORY:
        if (!parse_amount(id, text, &bytes, error))
            return false;
        build->limits.memory = bytes < SIZE_MAX ? (size_t)bytes : SIZE_MAX;
        return true;
    default:
        return !option_table[id].choices || apply_choice(options, id, text, error);
    }
}

static bool apply(Options *options, OptionId id, const char *text, Error *error) {
    const OptionSpec *spec = &option_table[id];
    if (spec->offer == OFFER_FILES && options->given[id])
        return fail(error, "--%s is given twice", spec->name);
    if (spec->offer == OFFER_FILES && !*text)
        return fail(error, "--%s: the name is empty", spec->name);
    if (id == OPTION_PROGRESS && !text)
        text = "always";
    options->given[id] = true;
    options->text[id] = text;
    return !text || apply_value(options, id, text, error);
}

/* OPTION_COUNT if there is none. */
static OptionId option_with_code(int code) {
    int id = 0;
    while (id < OPTION_COUNT && code != FIRST_LONG_OPTION + id && (!code || code != option_table[id].letter))
        id++;
    return (OptionId)id;
}

static bool refuse_long_option(const char *word, Error *error) {
    Nearest nearest = {.typed = {word + 2, word + strcspn(word, "=")}};
    int completions = 0;
    for (int id = 0; id < OPTION_COUNT; id++) {
        nearest_offer(&nearest, span_of(option_table[id].name));
        completions += strncmp(option_table[id].name, nearest.typed.at, span_length(nearest.typed)) == 0;
    }
    if (completions > 1 || !nearest.best.at)
        return fail(error, "%s option '--%.*s'; see imfilt --help", completions > 1 ? "ambiguous" : "unknown",
                    SHOWN(nearest.typed));
    return fail(error, "unknown option '--%.*s'; did you mean --%.*s?", SHOWN(nearest.typed),
                SHOWN(nearest.best));
}

/* ImageMagick's users write long options, and filters, with one dash. */
static bool check_dashes(const char *word, Error *error) {
    if (!word || word[0] != '-' || strlen(word) < 4)
        return true;
    for (const OptionSpec *spec = option_table; spec < option_table + OPTION_COUNT; spec++) {
        if (strcmp(word + 1, spec->name) == 0 && spec->letter)
            return fail(error, "unknown option '%s'; write -%c or -%s", word, spec->letter, word);
        if (strcmp(word + 1, spec->name) == 0)
            return fail(error, "unknown option '%s'; write -%s", word, word);
    }
    return !filter_named(word + 1) ||
           fail(error, "unknown option '%s'; %s is a filter, and goes in the pipeline: see imfilt --help=%s",
                word, word + 1, word + 1);
}

static bool refuse_option(int code, const char *word, Error *error) {
    OptionId id = option_with_code(optopt);
    if (id != OPTION_COUNT)
        return fail(error, "--%s %s value", option_table[id].name, code == ':' ? "needs a" : "takes no");
    if (optopt == 0)
        return refuse_long_option(word, error);
    if (optopt == 'i')
        return fail(error, "there is no -i: inputs follow the pipeline, and --in-place replaces them");
    return fail(error, "unknown option '-%c'; see imfilt --help, or put -- before a name that starts with -",
                optopt);
}

typedef struct {
    char letters[3 * OPTION_COUNT];
    struct option words[OPTION_COUNT + 1];
} GetoptTables;

/* The leading "-" lets options follow operands even under POSIXLY_CORRECT. */
static GetoptTables getopt_tables(void) {
    GetoptTables tables = {.letters = "-:"};
    char *end = tables.letters + 2;
    struct option *word = tables.words;
    for (int id = 0; id < OPTION_COUNT; id++) {
        const OptionSpec *spec = &option_table[id];
        int takes = spec->value ? required_argument : no_argument;
        if (spec->optional)
            takes = optional_argument;
        *word++ = (struct option){spec->name, takes, NULL, FIRST_LONG_OPTION + id};
        if (spec->letter)
            *end++ = spec->letter;
        if (spec->letter && takes == required_argument)
            *end++ = ':';
    }
    return tables;
}

static void settle(Options *options) {
    const bool *given = options->given;
    BuildOptions *build = &options->build;
    Warnings warnings = {given[OPTION_QUIET] ? NULL : report_message};
    if (!given[OPTION_THREADS])
        options->threads = int_min(machine_threads(""), MAX_THREADS);
    if (!given[OPTION_MAX_MEMORY])
        build->limits.memory = machine_memory("") / 2;
    if (given[OPTION_QUIET] && !given[OPTION_PROGRESS])
        options->progress = PROGRESS_NEVER;
    build->notes = (Warnings){given[OPTION_VERBOSE] ? report_message : NULL};
    build->linear = given[OPTION_LINEAR];
    build->no_orient = given[OPTION_NO_ORIENT];
    build->read = (ReadOptions){.limits = build->limits,
                                .salvage = given[OPTION_SALVAGE],
                                .workers = 1,
                                .warnings = warnings,
                                .palettes = given[OPTION_INDEXED] ? PALETTE_INDEXED : PALETTE_APPLIED,
                                .along_time = build->along == ALONG_T,
                                .picks_series = given[OPTION_SERIES],
                                .series = options->series};
    options->write.makes_pyramid = given[OPTION_PYRAMID];
    options->write.resumes = given[OPTION_UPDATE];
    options->write.progressive = given[OPTION_PROGRESSIVE];
    options->write.keeps_private = given[OPTION_KEEP_PRIVATE];
    options->write.strip = given[OPTION_STRIP];
    options->write.warnings = warnings;
}

bool options_parse(Options *options, int argc, char **argv, Error *error) {
    *options = (Options){.build = {.limits.pixels = DEFAULT_MAX_PIXELS, .background = {1, 1, 1}},
                         .shard_count = 1,
                         .operands = calloc((size_t)argc + 1, sizeof *options->operands),
                         .definitions = calloc((size_t)argc, sizeof *options->definitions)};
    if (!options->operands || !options->definitions)
        return fail_memory(error);
    GetoptTables tables = getopt_tables();
    for (int code; check_dashes(argv[optind], error) &&
                   (code = getopt_long(argc, argv, tables.letters, tables.words, NULL)) != -1;) {
        OptionId id = option_with_code(code);
        if (code == OPERAND)
            options->operands[options->operand_count++] = optarg;
        else if (id == OPTION_COUNT)
            return refuse_option(code, argv[optind - 1], error);
        else if (!apply(options, id, optarg, error))
            return false;
    }
    if (error->failed)
        return false;
    while (optind < argc)
        options->operands[options->operand_count++] = argv[optind++];
    settle(options);
    return true;
}

void options_free(Options *options) {
    free(options->operands);
    free(options->definitions);
}

bool options_agree(const Options *options, const Filter *last, Error *error) {
    static const OptionId clashes[][2] = {
        {OPTION_OUTPUT, OPTION_TEMPLATE},   {OPTION_OUTPUT, OPTION_IN_PLACE},
        {OPTION_TEMPLATE, OPTION_IN_PLACE}, {OPTION_IN_PLACE, OPTION_UPDATE},
        {OPTION_IN_PLACE, OPTION_TYPE},     {OPTION_IN_PLACE, OPTION_STACK},
        {OPTION_PYRAMID, OPTION_SHARD},     {OPTION_FRAMES, OPTION_STACK},
        {OPTION_FRAMES, OPTION_SHARD},      {OPTION_FRAMES, OPTION_DEPFILE},
        {OPTION_FRAMES, OPTION_UPDATE},     {OPTION_FRAMES, OPTION_EXPLAIN},
        {OPTION_SHOW, OPTION_FRAMES},       {OPTION_SHOW, OPTION_SHARD},
        {OPTION_SHOW, OPTION_EXPLAIN},
    };
    const bool *given = options->given;
    for (size_t i = 0; i < COUNT_OF(clashes); i++)
        if (given[clashes[i][0]] && given[clashes[i][1]])
            return fail(error, "--%s and --%s cannot be used together", option_table[clashes[i][0]].name,
                        option_table[clashes[i][1]].name);
    if (options->build.along == ALONG_C && !given[OPTION_STACK])
        return fail(error, "--along c goes with --stack, and makes the inputs the channels of one image");
    if (given[OPTION_SHOW] && given[OPTION_OUTPUT] && is_standard_stream(options->text[OPTION_OUTPUT]))
        return fail(error, "--show draws on standard output, so -o must name a file");
    if (given[OPTION_JSON] && !filter_makes_table(last))
        return fail(error, "--json goes with --info, or with a pipeline that ends in a table, such as stats");
    if (!given[OPTION_OUTPUT] && !given[OPTION_TEMPLATE] && !given[OPTION_IN_PLACE] &&
        !given[OPTION_EXPLAIN] && !given[OPTION_SHOW] && !filter_makes_table(last) && !last->only_saves)
        return fail(error, "no output: give -o PATH, -O TEMPLATE, --in-place or --show");
    return true;
}

bool options_suit_format(const Options *options, const Format *format, const char *output, Error *error) {
    if (!format_holds_depth(format, options->build.depth))
        return fail(error, "%s: %s cannot hold -d %s; write a TIFF", output, format->title,
                    options->text[OPTION_DEPTH]);
    if (format->is_store &&
        is_standard_stream(options->text[OPTION_OUTPUT] ? options->text[OPTION_OUTPUT] : ""))
        return fail(error, "a %s store is a folder, and cannot go to standard output", format->title);
    return writer_check_options(&(WriteOptions){format, options->write.compression}, output, error);
}
