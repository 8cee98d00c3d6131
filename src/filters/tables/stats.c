/* stats and histogram. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "filters/tables/tabulation.h"
#include "stage/operand.h"

enum { COLUMN_NAME_SIZE = 24 };

/* Names the percentiles' columns, which must outlive each image's graph. */
static bool prepare_stats(Stage *stage, Arena *arena, Error *error) {
    const Arg *percents = stage_arg(stage, "percentiles");
    if (percents->count > MOST_PERCENTILES)
        return fail_at(error, percents->excerpt, "stats: over the limit of %d percentiles", MOST_PERCENTILES);
    const char **columns = arena_alloc(arena, (size_t)percents->count, sizeof *columns);
    char *name = arena_alloc(arena, (size_t)percents->count, COLUMN_NAME_SIZE);
    if (!columns || !name)
        return fail_memory(error);
    for (int i = 0; i < percents->count; i++, name += COLUMN_NAME_SIZE) {
        snprintf(name, COLUMN_NAME_SIZE, "p%.10g", percents->list[i]);
        columns[i] = name;
        for (int earlier = 0; earlier < i; earlier++)
            if (strcmp(columns[earlier], name) == 0)
                return fail_at(error, percents->excerpt, "stats: percentiles has %s twice", name + 1);
    }
    stage->prepared = (const void *)columns;
    return true;
}

static Image build_stats(Build *build, const Stage *stage, Image image) {
    image = as_tabulated(build, stage, image);
    const Arg *given = stage_arg(stage, "mask"), *percents = stage_arg(stage, "percentiles");
    Input mask = given->given ? operand_mask(build, given, image, true) : (Input){0};
    table_of_stats(&build->graph, tabulation(build, stage, image), image.node, given->given ? &mask : NULL,
                   (Percentiles){percents->count, percents->list, (const char *const *)stage->prepared});
    return image;
}

static Image build_histogram(Build *build, const Stage *stage, Image image) {
    image = as_tabulated(build, stage, image);
    const Arg *low = stage_arg(stage, "low"), *high = stage_arg(stage, "high");
    bool is_open = values_are_open_ended(&image.traits.values);
    Bins bins = {(int)stage_arg(stage, "bins")->number, is_open ? NAN : 0, is_open ? NAN : image_white(image),
                 low->given || is_open, high->given || is_open};
    if (low->given)
        bins.low = arg_level(low, image_white(image));
    if (high->given)
        bins.high = arg_level(high, image_white(image));
    if (bins.low >= bins.high)
        graph_fail(&build->graph, "LOW comes to %g, which is not below HIGH, %g", bins.low, bins.high);
    table_of_bins(&build->graph, tabulation(build, stage, image), image.node, bins);
    return image;
}

static bool prepare_histogram(Stage *stage, Arena *arena, Error *error) {
    (void)arena;
    const Arg *low = stage_arg(stage, "low"), *high = stage_arg(stage, "high");
    return !low->given || !high->given || low->percent != high->percent || low->number < high->number ||
           fail_at(error, high->excerpt, "histogram: HIGH must be above LOW");
}

const Filter stats_filter = {
    .name = "stats",
    .summary = "A table: count, range, mean and sum of each channel",
    .details = "A row for each page and channel, with the columns channel count min max mean std sum. std is "
               "the population's.",
    .example = "stats mask=(threshold otsu) percentiles=1,50,99",
    .params =
        (const Param[]){{"mask", PARAM_OPERAND, .help = "Only samples where this is not 0 count."},
                        {"percentiles", PARAM_LIST, .max = 100,
                         .help = "More columns, such as p50, with the exact samples that rank would pick."},
                        VOLUME_PARAM,
                        {0}},
    .conduct = {EFFECT_TABULATES, MISSING_SKIPPED, .takes_channels_as_data = true},
    .prepare = prepare_stats,
    .build = build_stats,
};

const Filter histogram_filter = {
    .name = "histogram",
    .summary = "A table: how many samples lie in each range of values",
    .details = "A row for each page, channel and bin, with the columns channel low high count. A bin holds "
               "its low end, and the "
               "last one its high end too. The bins run from 0 to white, or for floats, signed samples and "
               "measurements from the least "
               "sample to the greatest. Samples beyond a LOW or HIGH that you give are not counted. --show "
               "draws it.",
    .example = "histogram 16",
    .params = (const Param[]){{"bins", PARAM_INTEGER, .positional = true, .fallback = "256", .min = 1,
                               .max = 65536, .help = "How many."},
                              {"low", PARAM_LEVEL, .positional = true, .help = "Where the first bin starts."},
                              {"high", PARAM_LEVEL, .positional = true, .help = "Where the last bin ends."},
                              VOLUME_PARAM,
                              {0}},
    .conduct = {EFFECT_TABULATES, MISSING_SKIPPED, .takes_channels_as_data = true},
    .prepare = prepare_histogram,
    .build = build_histogram,
};
