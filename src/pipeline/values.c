/* The types of parameter: how each is written, and who reads it. */
#include <ctype.h>
#include <string.h>

#include "pipeline/nearest.h"
#include "pipeline/parser.h"

static bool bind_switch(const Binding *binding) {
    Span text = binding->value->token.text;
    binding->arg->yes = span_is(text, "yes");
    return binding->arg->yes || span_is(text, "no") || refuse_syntax(binding);
}

static bool bind_axes(const Binding *binding) {
    Span text = binding->value->token.text;
    Arg *arg = binding->arg;
    arg->yes = span_is(text, "yes");
    if (arg->yes)
        arg->axes[AXIS_X] = arg->axes[AXIS_Y] = arg->axes[AXIS_Z] = 1;
    if (arg->yes || span_is(text, "no"))
        return true;
    do {
        int axis = span_peek(text) - 'x';
        if (!take_one_of(&text, "xyz") || arg->axes[axis] != 0)
            return refuse_syntax(binding);
        arg->axes[axis] = 1;
    } while (!span_empty(text));
    return true;
}

static bool bind_choices(const Binding *binding) {
    Span text = binding->value->token.text;
    do {
        Span word = take_list_item(&text);
        Nearest nearest = {.typed = word};
        nearest_offer_choices(&nearest, binding->param->choices);
        if (choice_index(binding->param->choices, word) < 0)
            return refuse(binding, "takes any of %s, with commas between, not '%.*s'%s",
                          binding->param->choices, SHOWN(word), nearest_hint(&nearest));
    } while (take(&text, ","));
    return true;
}

static const struct {
    const char *syntax;  /* for help */
    const char *meaning; /* for "must be ..." */
    bool (*bind)(const Binding *binding);
    bool takes_matrix, takes_branch;
} types[] = {
    [PARAM_CHOICE] = {"WORD", NULL, refuse_syntax},
    [PARAM_CHOICES] = {"WORD,WORD...", "several with commas between", bind_choices},
    [PARAM_NAME] = {"NAME", "a letter, and then letters, digits or hyphens", bind_name},
    [PARAM_SWITCH] = {"yes|no", "yes or no", bind_switch},
    [PARAM_NUMBER] = {"NUMBER", "a number", bind_scalar},
    [PARAM_INTEGER] = {"N", "a whole number", bind_scalar},
    [PARAM_PERCENT] = {"N%", "a percentage", bind_scalar},
    [PARAM_LEVEL] = {"NUMBER[%]", "a number or a percentage of white", bind_scalar},
    [PARAM_FACTOR] = {"FACTOR|N%", "a factor or a percentage, such as 1.5 or 150%", bind_scalar},
    [PARAM_LIST] = {"NUMBER[,NUMBER]...", "a number, or a list such as 4,8,16", bind_list},
    [PARAM_NUMBERS] = {"X[xY[xZ]]", "a number, or one an axis such as 2x0.5", bind_per_axis},
    [PARAM_INTEGERS] = {"N[xN[xN]]", "a whole number, or one an axis such as 3x2", bind_per_axis},
    [PARAM_ENDS] = {"N|LOW:HIGH[x...]", "N or LOW:HIGH in whole numbers, or one an axis such as 0:1x2",
                    bind_per_axis},
    [PARAM_RANGE] = {"N[:M]", "a whole number, or a range such as 2:5", bind_per_axis},
    [PARAM_SIZE] = {"WxH[xD]|Wx|xH|N%", "a size such as 800x600, 800x, x600 or 50%", bind_size},
    [PARAM_REGION] = {"WxH[+X+Y]|N%|W:H", "a region such as 300x200, 300x200+10+20, 50% or 16:9",
                      bind_region},
    [PARAM_AXES] = {"yes|no|AXES", "yes, no, or axes such as x or xy", bind_axes},
    [PARAM_COLOUR] = {"rrggbb|NAME", "an opaque colour: rrggbb in hexadecimal, or a name such as white",
                      bind_colour},
    [PARAM_FILL] = {"NUMBER[%]|COLOUR",
                    "a number, a percentage of white, or a colour such as navy, #ff8000 or clear", bind_fill},
    [PARAM_PLACE] = {"PLACE[+X+Y]|+X+Y", "centre, a compass point such as north or southeast+10+10, or +X+Y",
                     bind_place},
    [PARAM_COLOURS] = {"COLOUR,COLOUR...", "two or more colours, such as black,red,ffff00", bind_colours},
    [PARAM_PALETTE] = {"COLOUR,COLOUR...|FILE", "two or more colours, such as black,white, or an image file",
                       bind_palette, false, true},
    [PARAM_KERNEL] = {"FILE|[MATRIX]", "a file or a [matrix]", bind_kernel, true},
    [PARAM_WINDOW] = {"N|WxH[xD]|SHAPE:R|FILE|[MATRIX]",
                      "N, WxH, WxHxD, disk:R, diamond:R, cross:R, ball:R, a file or a [matrix]", bind_kernel,
                      true},
    [PARAM_ARRAY] = {"FILE.npy|[ROW]", "a .npy file or a [row]", bind_array, true},
    [PARAM_OPERAND] = {"NUMBER[%]|FILE|(PIPELINE)|@NAME", "a number, an image file, a (pipeline) or an @name",
                       bind_operand, false, true},
    [PARAM_EXPRESSION] = {"\"EXPRESSION\"", "an expression in quotes", bind_expression},
    [PARAM_INPUT] = {"PATH|@NAME", "a file name or an @name", bind_input},
    [PARAM_OUTPUT] = {"PATH", "a file name", bind_output},
};

const char *param_type_syntax(ParamType type) {
    return types[type].syntax;
}

bool refuse(const Binding *binding, const char *format, ...) {
    Error cause = {0};
    FAIL_WITH_ARGUMENTS(&cause, format);
    char name[64];
    snprintf(name, sizeof name, "%s", binding->param->name);
    if (binding->param->positional)
        for (char *c = name; *c; c++)
            *c = (char)toupper((unsigned char)*c);
    return fail_at(binding->parser->error, binding->value->token.excerpt, "%s: %s %s",
                   binding->stage->filter->name, name, cause.message);
}

static const char *syntax_hint(const Binding *binding, Nearest *nearest) {
    Token token = binding->value->token;
    nearest_offer_choices(nearest, binding->param->choices);
    if (span_peek(token.text) == '$' && !token.has_variables)
        return "; a variable is written ${NAME} or ${NAME:-DEFAULT}";
    double number;
    if (take_number(&token.text, ',', &number) && span_empty(token.text) && token.kind == TOKEN_WORD &&
        memchr(nearest->typed.at, ',', span_length(nearest->typed)))
        return "; write decimals with a point";
    return nearest_hint(nearest);
}

bool refuse_syntax(const Binding *binding) {
    const char *meaning = types[binding->param->type].meaning, *choices = binding->param->choices;
    Token token = binding->value->token;
    Span typed = binding->value->branch ? span_of("(...)") : token.text;
    Nearest nearest = {.typed = typed};
    return refuse(binding, "must be %s%s%s, not '%.*s'%s", choices ? choices : "",
                  choices && meaning ? ", or " : "", meaning ? meaning : "", SHOWN(typed),
                  syntax_hint(binding, &nearest));
}

bool bind_value(const Binding *binding) {
    Token token = binding->value->token;
    ParamType type = binding->param->type;
    if ((token.kind == TOKEN_MATRIX && !types[type].takes_matrix) ||
        (token.kind == TOKEN_OPEN && !types[type].takes_branch))
        return refuse_syntax(binding);
    if (token.kind == TOKEN_WORD || token.kind == TOKEN_QUOTED)
        binding->arg->choice = choice_index(binding->param->choices, token.text);
    if (binding->arg->choice >= 0)
        return true;
    if (!types[type].bind(binding))
        return false;
    return strcmp(binding->param->name, "edge") != 0 || check_edge_digits(binding);
}
