/* Values that are colours, or places in an image. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "base/sizes.h"
#include "pipeline/parser.h"

/* CSS's basic names and its commonest others, and `clear`. */
static const char *const named_colours[][2] = {
    {"black", "000000"},         {"silver", "c0c0c0"},  {"gray", "808080"},   {"white", "ffffff"},
    {"maroon", "800000"},        {"red", "ff0000"},     {"purple", "800080"}, {"fuchsia", "ff00ff"},
    {"green", "008000"},         {"lime", "00ff00"},    {"olive", "808000"},  {"yellow", "ffff00"},
    {"navy", "000080"},          {"blue", "0000ff"},    {"teal", "008080"},   {"aqua", "00ffff"},
    {"cyan", "00ffff"},          {"magenta", "ff00ff"}, {"orange", "ffa500"}, {"grey", "808080"},
    {"transparent", "00000000"}, {"clear", "00000000"},
};

static bool read_colour(Span text, bool needs_mark, double rgba[4]) {
    for (size_t i = 0; i < COUNT_OF(named_colours); i++) {
        if (span_is(text, named_colours[i][0])) {
            text = span_of(named_colours[i][1]);
            needs_mark = false;
        }
    }
    if (!take(&text, "#") && needs_mark)
        return false;
    size_t length = span_length(text), digits = length == 3 ? 1 : 2;
    if (length != 3 && length != 6 && length != 8)
        return false;
    rgba[3] = 1;
    for (size_t i = 0; i < length / digits; i++) {
        char pair[] = {text.at[digits * i], text.at[digits * i + digits - 1], 0};
        if (!isxdigit((unsigned char)pair[0]) || !isxdigit((unsigned char)pair[1]))
            return false;
        rgba[i] = (double)strtol(pair, NULL, 16) / 255;
    }
    return true;
}

static bool read_opaque(Span text, double rgb[3]) {
    double rgba[4];
    return read_colour(text, false, rgba) && rgba[3] == 1 && memcpy(rgb, rgba, 3 * sizeof *rgb);
}

bool parse_colour(const char *text, double rgb[3]) {
    return read_opaque(span_of(text), rgb);
}

bool bind_colour(const Binding *binding) {
    binding->arg->colour[3] = 1;
    return read_opaque(binding->value->token.text, binding->arg->colour) || refuse_syntax(binding);
}

bool bind_fill(const Binding *binding) {
    binding->arg->yes = read_colour(binding->value->token.text, true, binding->arg->colour);
    return binding->arg->yes || bind_scalar(binding);
}

/* Six digits may be rrggbb without its #. No number needs a leading 0 or, at that length, an exponent, so
 * those are refused here. Whether the others are levels depends on the image, and Arg.count marks them for
 * that. */
bool check_edge_digits(const Binding *binding) {
    enum { COLOUR_DIGITS = 6 };
    Span text = binding->value->token.text;
    size_t digits = 0, letters = 0;
    for (const char *at = text.at; at < text.end; at++) {
        digits += is_digit(*at);
        letters += is_one_of(*at, "abcdefABCDEF");
    }
    bool may_be_colour = span_length(text) == COLOUR_DIGITS && digits + letters == COLOUR_DIGITS;
    binding->arg->count = may_be_colour && letters == 0 ? COLOUR_DIGITS : 0;
    if (!may_be_colour)
        return true;
    if (binding->param->type == PARAM_FILL && (*text.at == '0' || letters > 0))
        return refuse(binding, "is unclear: write #%.*s for a colour, or a level as a plain number",
                      SHOWN(text));
    return *text.at != '0' || refuse(binding,
                                     "looks like #%.*s, but this filter takes no colour; write a level as a "
                                     "plain number, or use `pad` first",
                                     SHOWN(text));
}

/* A file's name may hold a comma too, but also an extension. */
bool is_colour_list(Span text) {
    double rgb[3];
    return read_opaque(take_list_item(&(Span){text.at, text.end}), rgb) &&
           !memchr(text.at, '.', span_length(text));
}

bool bind_colours(const Binding *binding) {
    Span text = binding->value->token.text;
    Arg *arg = binding->arg;
    double *list = parser_alloc(binding->parser, span_length(text) + 3, sizeof *list);
    if (!list)
        return false;
    arg->list = list;
    do {
        if (!read_opaque(take_list_item(&text), list + 3 * (size_t)arg->count++))
            return refuse_syntax(binding);
    } while (take(&text, ","));
    return arg->count > 1 || refuse_syntax(binding);
}

/* The share of the room along one axis that lies before the thing placed. */
static double take_side(Span *text, const char *low, const char *high) {
    if (take(text, low))
        return 0;
    return take(text, high) ? 1 : 0.5;
}

bool bind_place(const Binding *binding) {
    Span text = binding->value->token.text;
    Arg *arg = binding->arg;
    arg->axes[AXIS_X] = arg->axes[AXIS_Y] = 0.5;
    if (!take(&text, "centre") && !take(&text, "center")) {
        arg->axes[AXIS_Y] = take_side(&text, "north", "south");
        arg->axes[AXIS_X] = take_side(&text, "west", "east");
    }
    /* An offset alone counts from the top left. */
    if (text.at == binding->value->token.text.at)
        arg->axes[AXIS_X] = arg->axes[AXIS_Y] = 0;
    else if (span_empty(text))
        return true;
    for (double *offset = arg->highs; offset < arg->highs + 2; offset++) {
        if (span_peek(text) == '+' && span_length(text) > 1 && text.at[1] == '-')
            text.at++;
        if (!is_one_of(span_peek(text), "+-") || !take_number(&text, '.', offset) ||
            *offset != floor(*offset) || fabs(*offset) > MAX_SIDE)
            return refuse_syntax(binding);
    }
    return span_empty(text) || refuse_syntax(binding);
}
