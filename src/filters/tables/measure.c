#include "filters/tables/tabulation.h"
#include "stage/lengths.h"
#include "stage/objects.h"
#include "stage/operand.h"

static bool prepare_measure(Stage *stage, Arena *arena, Error *error) {
    (void)arena;
    const Arg *with = stage_arg(stage, "with");
    return !with->given || !stage_arg(stage, "summary")->yes ||
           fail_at(error, with->excerpt,
                   "measure: with= describes each region, so it does not go with summary=yes");
}

/* The image's unit is that of x. Without one, image_spacing() fails whichever it is asked for. */
static void take_spacing(Build *build, const Arg *units, Image image, bool is_3d, Measuring *measuring) {
    const Unit *unit =
        units->yes ? geometry_scale(&image.traits.geometry, AXIS_X).unit : length_unit_named(units->text);
    measuring->unit = unit ? unit : length_unit_of_size(1);
    for (Axis axis = AXIS_X; axis <= (is_3d ? AXIS_Z : AXIS_Y); axis++)
        measuring->spacing[axis] = image_spacing(build, image, axis, measuring->unit);
}

static Image build_measure(Build *build, const Stage *stage, Image image) {
    image = as_tabulated(build, stage, image);
    Image labels = operand_labels(build, stage_arg(stage, "labels"), image);
    Tabulation how = tabulation(build, stage, image);
    if (how.is_3d)
        refuse_to_pool_labels(build, labels);
    const Arg *with = stage_arg(stage, "with");
    Measuring measuring = {arg_lists(with, "std"), arg_lists(with, "median"), arg_lists(with, "shape"),
                           stage_arg(stage, "summary")->yes, .spacing = {1, 1, 1}};
    if (measuring.has_shape && how.is_3d)
        graph_fail(&build->graph,
                   "with=shape describes flat regions, and these are in a volume; add pages=each, or "
                   "`project max` first");
    const Arg *units = stage_arg(stage, "units");
    if (units->yes || units->choice >= 0)
        take_spacing(build, units, image, how.is_3d, &measuring);
    table_of_regions(&build->graph, how, image.node, operand_input(build, labels, image), measuring);
    return image;
}

const Filter measure_filter = {
    .name = "measure",
    .summary = "A table: the size, place and brightness of each region",
    .details = "A row for each label, ascending, and channel, with the columns label channel area x y left "
               "top width "
               "height mean min max sum; a volume adds z, front and depth. x and y are the centroid, and the "
               "last four "
               "describe this stage's input. shape adds perimeter, by Crofton's formula in four directions; "
               "circularity, which is "
               "4 * pi * area / perimeter^2; and major, minor and angle, of the ellipse with the same second "
               "moments. The angle "
               "is in degrees, clockwise from the x axis, above -90 and up to 90.",
    .example = "measure (threshold otsu | label min=20) with=shape",
    .params =
        (const Param[]){
            {"labels", PARAM_OPERAND, .positional = true, .required = true,
             .help = "Whole numbers, where 0 is the background. A palette file gives its indices."},
            {"with", PARAM_CHOICES, .choices = "std|median|shape",
             .help = "More columns, in the order std, median, shape."},
            {"units", PARAM_SWITCH, .fallback = "no", .choices = "nm|um|mm|cm|m|km",
             .help = "Give areas, lengths and positions in this unit, or with yes in the image's own. A last "
                     "column names it."},
            {"summary", PARAM_SWITCH, .fallback = "no",
             .help = "Give one row for each page or volume instead, with the count of its regions and their "
                     "total area."},
            VOLUME_PARAM,
            {0}},
    .conduct = {EFFECT_TABULATES, MISSING_SKIPPED, .takes_channels_as_data = true},
    .prepare = prepare_measure,
    .build = build_measure,
};
