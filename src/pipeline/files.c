/* Values that name a file, or stand in for one. */
#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/sizes.h"
#include "base/template.h"
#include "formats/format.h"
#include "kernels/file.h"
#include "kernels/text.h"
#include "pipeline/nearest.h"
#include "pipeline/parser.h"

/* For failures that were recorded by code that knows nothing of the pipeline's text. */
static bool point_at_value(const Binding *binding) {
    Error *error = binding->parser->error;
    error->has_excerpt = true;
    error->excerpt = binding->value->token.excerpt;
    return false;
}

static bool resolve_path(const Binding *binding) {
    Span name = binding->value->token.text;
    if (span_empty(name))
        return refuse_syntax(binding);
    const char *directory = binding->parser->directory;
    /* A name from the command line is relative to the working folder, as all others there are. */
    bool beside_input = (binding->param->type == PARAM_OUTPUT || binding->param->type == PARAM_INPUT) &&
                        template_starts_in_input_folder(name.at);
    if (!directory || *name.at == '/' || beside_input || binding->value->token.starts_as_given)
        directory = span_is(name, "-") ? "." : ""; /* a lone - would be standard input */
    size_t length = strlen(directory);
    char *path = parser_alloc(binding->parser, length + span_length(name) + 2, 1);
    if (!path)
        return false;
    char *end = stpcpy(path, directory);
    if (length > 0 && end[-1] != '/')
        *end++ = '/';
    memcpy(end, name.at, span_length(name));
    binding->arg->path = path;
    return true;
}

/* The list's capacity is its length, rounded up to a power of two. */
static bool append_path(Parser *parser, const char ***list, int *count, const char *path) {
    if ((*count & (*count - 1)) == 0) {
        const char **longer = parser_alloc(parser, size_max(2 * (size_t)*count, 1), sizeof *longer);
        if (!longer)
            return false;
        for (int i = 0; i < *count; i++)
            longer[i] = (*list)[i];
        *list = longer;
    }
    (*list)[(*count)++] = path;
    return true;
}

static bool refuse_unreadable(const Binding *binding, int cause) {
    Span text = binding->value->token.text;
    Nearest nearest = {.typed = take_name(&text, "")};
    bool may_be_shape = binding->param->type == PARAM_WINDOW && (span_empty(text) || *text.at == ':');
    if (cause == ENOENT && may_be_shape)
        nearest_offer_choices(&nearest, WINDOW_SHAPES);
    if (nearest.best.at)
        return refuse(binding, "names no file or shape; did you mean %.*s:RADIUS?", SHOWN(nearest.best));
    if (cause == ENOENT && binding->param->type == PARAM_OPERAND && template_uses_input(binding->arg->path))
        return refuse(binding, "takes placeholders only through load: write (load %.*s)",
                      SHOWN(binding->value->token.text));
    if (cause == ENOENT && span_empty(text))
        nearest_offer_choices(&nearest, binding->param->choices);
    return fail_at(binding->parser->error, binding->value->token.excerpt, "%s: %s%s", binding->arg->path,
                   strerror(cause), nearest_hint(&nearest));
}

static bool list_input(const Binding *binding) {
    const char *path = binding->arg->path;
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        return refuse_unreadable(binding, errno);
    if (S_ISDIR(status.st_mode) && !folder_is_zarr(path))
        return refuse_unreadable(binding, EISDIR);
    Pipeline *pipeline = binding->parser->pipeline;
    for (int i = 0; i < pipeline->read_count; i++)
        if (strcmp(pipeline->reads[i], path) == 0)
            return true;
    return append_path(binding->parser, &pipeline->reads, &pipeline->read_count, path);
}

static bool resolve_input(const Binding *binding) {
    return resolve_path(binding) && list_input(binding);
}

/* Leaves either a path or a name in the Arg. */
static bool resolve_image(const Binding *binding) {
    if (!resolve_path(binding) || !bind_reference(binding))
        return false;
    if (binding->arg->named)
        binding->arg->path = NULL;
    return true;
}

static bool load_grid(const Binding *binding, Grid *grid) {
    Parser *parser = binding->parser;
    Token token = binding->value->token;
    GridSource source = {
        .arena = &parser->pipeline->arena, .options = parser->options, .error = parser->error};
    if (token.kind == TOKEN_MATRIX) {
        source.name = binding->stage->filter->name;
        source.is_inline = true;
        return grid_from_text(&source, token.text, grid) || point_at_value(binding);
    }
    if (is_window_shape(token.text))
        return refuse(binding, "must be a file or a [matrix]; for a file of this name, write ./%.*s",
                      SHOWN(token.text));
    if (!resolve_input(binding))
        return false;
    const Arg *header = stage_arg(binding->stage, "header");
    source.name = binding->arg->path;
    if (header && header->given)
        source.header = header->yes ? HEADER_YES : HEADER_NO;
    return grid_from_file(&source, grid) || point_at_value(binding);
}

/* Among weights, a NaN is more often the trace of a mistake than a hole. */
static bool clear_nans(const Binding *binding, const Grid *grid) {
    size_t nans = 0, zeros = 0;
    for (size_t i = 0; i < grid->count; i++) {
        if (isnan(grid->values[i])) {
            grid->values[i] = 0;
            nans++;
        }
        zeros += grid->values[i] == 0;
    }
    if (binding->param->type == PARAM_WINDOW)
        return zeros < grid->count || refuse(binding, "holds no cell: all are 0 or nan");
    if (nans > 0 && zeros == grid->count)
        return refuse(binding, "holds nan and no weight; it may have been divided by a sum of 0");
    if (nans > 0 && binding->arg->path && !grid->nan_means_zero)
        warning(&binding->parser->options->warnings, "%s: nan counts as 0, in %zu of %zu cells",
                binding->arg->path, nans, grid->count);
    return true;
}

static bool load_kernel(const Binding *binding, Kernel *kernel) {
    Grid grid = {0};
    if (!load_grid(binding, &grid))
        return false;
    int most_axes = binding->param->takes_time ? IMAGE_AXIS_COUNT : AXIS_COUNT;
    if (grid.rank > most_axes)
        return refuse(binding, "has %d axes, but may have at most %d; a network's weights go to convlayer",
                      grid.rank, most_axes);
    *kernel = (Kernel){.is_3d = grid.rank >= AXIS_COUNT,
                       .frames = grid.rank == IMAGE_AXIS_COUNT ? grid.size[0] : 0,
                       .cells = grid.values,
                       .has_anchor = grid.has_anchor,
                       .bias = grid.bias};
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        kernel->size[axis] = axis < grid.rank ? grid.size[grid.rank - 1 - axis] : 1;
        kernel->anchor[axis] = grid.has_anchor && axis != AXIS_Z ? grid.anchor[axis] : kernel->size[axis] / 2;
        if (kernel->size[axis] > MAX_SIDE)
            return refuse(binding, "is " OVER_SIDE_LIMIT);
    }
    return clear_nans(binding, &grid);
}

bool bind_kernel(const Binding *binding) {
    Kernel *kernel = parser_alloc(binding->parser, 1, sizeof *kernel);
    if (!kernel)
        return false;
    binding->arg->kernel = kernel;
    if (binding->param->type == PARAM_WINDOW && is_window_shape(binding->value->token.text))
        return make_window_shape(binding, kernel) || point_at_value(binding);
    return load_kernel(binding, kernel);
}

bool bind_array(const Binding *binding) {
    Array *array = parser_alloc(binding->parser, 1, sizeof *array);
    Grid grid = {0};
    if (!array || !load_grid(binding, &grid))
        return false;
    for (size_t i = 0; i < grid.count; i++)
        if (isnan(grid.values[i]))
            return refuse(binding, "holds nan, at index %zu", i);
    array->rank = grid.rank;
    array->values = grid.values;
    memcpy(array->size, grid.size, sizeof array->size);
    binding->arg->array = array;
    return true;
}

bool bind_operand(const Binding *binding) {
    binding->arg->branch = binding->value->branch;
    if (binding->arg->branch)
        return true;
    Span text = binding->value->token.text;
    double number;
    if (take_number(&text, '.', &number) && (span_empty(text) || span_is(text, "%")))
        return bind_scalar(binding);
    return resolve_image(binding) && (binding->arg->named || list_input(binding));
}

bool bind_palette(const Binding *binding) {
    return is_colour_list(binding->value->token.text) ? bind_colours(binding) : bind_operand(binding);
}

bool bind_output(const Binding *binding) {
    Pipeline *pipeline = binding->parser->pipeline;
    if (!resolve_path(binding))
        return false;
    /* A run tells its saves apart by their paths. Names that only come to the same are found once the inputs
     * are known. */
    for (int i = 0; i < pipeline->save_count; i++)
        if (strcmp(pipeline->saves[i], binding->arg->path) == 0)
            return refuse(binding, "is an earlier save's too, so the pipeline would write it twice; give "
                                   "each save a name of its own");
    return append_path(binding->parser, &pipeline->saves, &pipeline->save_count, binding->arg->path);
}

bool bind_input(const Binding *binding) {
    Pipeline *pipeline = binding->parser->pipeline;
    if (!resolve_image(binding))
        return false;
    return binding->arg->named ||
           append_path(binding->parser, &pipeline->loads, &pipeline->load_count, binding->arg->path);
}
