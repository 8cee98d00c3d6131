/* Values that are made of numbers. */
#include <float.h>
#include <math.h>

#include "pipeline/parser.h"

/* Leaves room in an int for a sum of two. */
enum { LARGEST_INTEGER = 1000000000 };

bool parse_number(const char *text, double *number) {
    Span rest = span_of(text);
    return take_number(&rest, '.', number) && span_empty(rest) && isfinite(*number);
}

bool take_times(Span *text) {
    return take_one_of(text, "xX") || take(text, "\u00d7");
}

/* The value's text, without a unit that the parameter may have. */
static Span numbers_of(const Binding *binding) {
    Span text = binding->value->token.text;
    if (binding->param->is_length || binding->param->takes_unit)
        binding->arg->unit = take_last_unit(&text);
    return text;
}

static bool check_bounds(const Binding *binding, double number) {
    const Param *param = binding->param;
    /* The bounds are in pixels, which only an image can tell. */
    if (binding->arg->unit && param->is_length && number > 0)
        return true;
    bool has_min = param->min != 0 || param->max != 0 || param->above_min;
    if (has_min && (param->above_min ? number <= param->min : number < param->min))
        return refuse(binding, "must be %s %.15g, not %.15g", param->above_min ? "above" : "at least",
                      param->min, number);
    if (param->max > param->min && number > param->max)
        return refuse(binding, "must be at most %.15g, not %.15g", param->max, number);
    return true;
}

static bool take_bounded(const Binding *binding, Span *text, bool whole, double *number) {
    if (!take_number(text, '.', number) || (whole && *number != floor(*number)))
        return refuse_syntax(binding);
    if (!check_bounds(binding, *number))
        return false;
    return (whole ? fabs(*number) <= LARGEST_INTEGER : fits_float(*number)) ||
           refuse(binding, "is over the limit of %g", whole ? LARGEST_INTEGER : FLT_MAX);
}

static bool expect_end(const Binding *binding, Span text) {
    return span_empty(text) || refuse_syntax(binding);
}

bool bind_scalar(const Binding *binding) {
    Span text = numbers_of(binding);
    ParamType type = binding->param->type;
    Arg *arg = binding->arg;
    arg->count = 1;
    if (!take_bounded(binding, &text, type == PARAM_INTEGER, &arg->number))
        return false;
    if (type == PARAM_PERCENT)
        take(&text, "%");
    if (type == PARAM_LEVEL || type == PARAM_FACTOR || type == PARAM_OPERAND || type == PARAM_FILL)
        arg->percent = take(&text, "%");
    return expect_end(binding, text);
}

bool bind_list(const Binding *binding) {
    Span text = numbers_of(binding);
    double *list = parser_alloc(binding->parser, span_length(text) / 2 + 1, sizeof *list);
    if (!list)
        return false;
    binding->arg->list = list;
    do {
        if (!take_bounded(binding, &text, false, &list[binding->arg->count++]))
            return false;
    } while (take(&text, ","));
    return expect_end(binding, text);
}

static void spread_single(Arg *arg) {
    if (arg->count != 1)
        return;
    arg->axes[AXIS_Y] = arg->axes[AXIS_X];
    arg->highs[AXIS_Y] = arg->highs[AXIS_X];
    arg->percents[AXIS_Y] = arg->percents[AXIS_X];
}

bool bind_per_axis(const Binding *binding) {
    Span text = numbers_of(binding);
    ParamType type = binding->param->type;
    Arg *arg = binding->arg;
    int most_axes = binding->param->takes_time ? IMAGE_AXIS_COUNT : AXIS_COUNT;
    do {
        int axis = arg->count++;
        if (!take_bounded(binding, &text, type != PARAM_NUMBERS, &arg->axes[axis]))
            return false;
        if (type != PARAM_ENDS && type != PARAM_RANGE)
            continue;
        arg->highs[axis] = arg->axes[axis];
        if (take(&text, ":") && !take_bounded(binding, &text, true, &arg->highs[axis]))
            return false;
    } while (type != PARAM_RANGE && arg->count < most_axes && take_times(&text));
    if (type == PARAM_RANGE && arg->highs[0] < arg->axes[0])
        return refuse(binding, "ends before it starts; did you mean %.0f:%.0f?", arg->highs[0], arg->axes[0]);
    if (arg->unit && arg->count == IMAGE_AXIS_COUNT)
        return refuse(
            binding,
            "cannot have a unit of length along time; blur along time in a stage of its own, with axis=t");
    spread_single(arg);
    return expect_end(binding, text);
}

static bool check_side(const Binding *binding, double side, bool percent) {
    if (!percent && side != floor(side))
        return refuse(binding, "must be in whole pixels; for a factor of %g, write %g%%", side, side * 100);
    if (side <= 0)
        return refuse(binding, "must be above 0 along each axis");
    if (side > (percent ? 100.0 * MAX_SIDE : MAX_SIDE))
        return refuse(binding, "is over the limit of 1,000,000 pixels a side");
    return true;
}

bool bind_size(const Binding *binding) {
    Span text = binding->value->token.text;
    Arg *arg = binding->arg;
    int written = 0;
    do {
        int axis = arg->count++;
        if (!take_number(&text, '.', &arg->axes[axis]))
            continue;
        written++;
        arg->percents[axis] = take(&text, "%");
        if (!check_side(binding, arg->axes[axis], arg->percents[axis]))
            return false;
    } while (arg->count < AXIS_COUNT && take_times(&text));
    if (!span_empty(text) || written == 0 || (arg->count == AXIS_COUNT && written < AXIS_COUNT))
        return refuse_syntax(binding);
    double side = arg->axes[AXIS_X];
    if (arg->count == 1 && !arg->percents[AXIS_X])
        return refuse(binding, "is unclear: write %.0fx for a width, x%.0f for a height, %.0fx%.0f or %.0f%%",
                      side, side, side, side, side);
    spread_single(arg);
    return true;
}

bool bind_region(const Binding *binding) {
    Span text = binding->value->token.text;
    Arg *arg = binding->arg;
    do {
        if (!take_number(&text, '.', &arg->axes[arg->count]))
            return refuse_syntax(binding);
        arg->percents[arg->count++] = take(&text, "%");
    } while (arg->count < 2 && (take_times(&text) || (arg->is_shape = take(&text, ":"))));
    if (arg->count == 1 ? !arg->percents[AXIS_X]
                        : arg->is_shape && (arg->percents[AXIS_X] || arg->percents[AXIS_Y]))
        return refuse_syntax(binding);
    spread_single(arg);
    arg->yes = !span_empty(text);
    for (int axis = AXIS_X; axis <= AXIS_Y; axis++) {
        double *corner = &arg->highs[axis];
        bool may_be_fraction = arg->percents[axis] || arg->is_shape;
        if (arg->yes && (span_peek(text) != '+' || !take_number(&text, '.', corner)))
            return refuse_syntax(binding);
        if (*corner != floor(*corner) || (!may_be_fraction && arg->axes[axis] != floor(arg->axes[axis])))
            return refuse(binding, "must be in whole pixels");
        if (!check_side(binding, arg->axes[axis], may_be_fraction) ||
            !check_side(binding, fmax(*corner, 1), false))
            return false;
    }
    return expect_end(binding, text);
}
