/* The text of an expression to its terms. */
#include "nodes/formula/terms.h"

#include <math.h>

#include "base/sizes.h"
#include "pipeline/nearest.h"
#include "pipeline/parser.h"

enum { MAX_TERMS = 20000, FAILED = -1, ANY_SCOPE = SCOPE_PIXEL | SCOPE_CELL | SCOPE_REDUCE };

/* Each parse_ function returns a term, or FAILED. */
typedef struct {
    const Binding *binding;
    Scope scope;
    Span rest;
    Terms *expression;
    int nesting;
} Reading;

static const struct {
    const char *name;
    Variable variable;
    int scopes;
} variables[] = {
    {"v", VARIABLE_V, SCOPE_PIXEL | SCOPE_CELL},
    {"c", VARIABLE_C, SCOPE_CELL},
    {"k", VARIABLE_K, SCOPE_CELL},
    {"dx", VARIABLE_DX, SCOPE_CELL},
    {"dy", VARIABLE_DY, SCOPE_CELL},
    {"dz", VARIABLE_DZ, SCOPE_CELL},
    {"a", VARIABLE_A, SCOPE_REDUCE},
    {"b", VARIABLE_B, SCOPE_REDUCE},
    {"x", VARIABLE_X, ANY_SCOPE},
    {"y", VARIABLE_Y, ANY_SCOPE},
    {"z", VARIABLE_Z, ANY_SCOPE},
    {"ch", VARIABLE_CH, ANY_SCOPE},
    {"width", VARIABLE_WIDTH, ANY_SCOPE},
    {"height", VARIABLE_HEIGHT, ANY_SCOPE},
    {"white", VARIABLE_WHITE, ANY_SCOPE},
};

typedef struct {
    const char *name;
    Operation operation;
    int count; /* of its arguments; 0 for two or more */
} Function;

static const Function functions[] = {
    {"abs", OP_ABS, 1},     {"min", OP_MIN, 0},     {"max", OP_MAX, 0},   {"clamp", OP_CLAMP, 3},
    {"floor", OP_FLOOR, 1}, {"round", OP_ROUND, 1}, {"sqrt", OP_SQRT, 1}, {"exp", OP_EXP, 1},
    {"log", OP_LOG, 1},     {"pow", OP_POWER, 2},   {"sin", OP_SIN, 1},   {"cos", OP_COS, 1},
    {"atan2", OP_ATAN2, 2}, {"hypot", OP_HYPOT, 0}, {"tan", OP_TAN, 1},   {"asin", OP_ASIN, 1},
    {"acos", OP_ACOS, 1},   {"atan", OP_ATAN, 1},   {"tanh", OP_TANH, 1}, {"asinh", OP_ASINH, 1},
    {"log2", OP_LOG2, 1},   {"log10", OP_LOG10, 1}, {"ceil", OP_CEIL, 1}, {"isnan", OP_IS_NAN, 1},
};

typedef struct {
    const char *sign;
    int precedence;
    Operation operation;
    bool swapped;
} Operator;

static const Operator operators[] = {
    {"||", 1, OP_OR},       {"&&", 2, OP_AND},        {"==", 3, OP_EQUAL},
    {"!=", 3, OP_UNEQUAL},  {"<=", 4, OP_LESS_EQUAL}, {">=", 4, OP_LESS_EQUAL, true},
    {"<", 4, OP_LESS},      {">", 4, OP_LESS, true},  {"+", 5, OP_ADD},
    {"-", 5, OP_SUBTRACT},  {"*", 6, OP_MULTIPLY},    {"/", 6, OP_DIVIDE},
    {"%", 6, OP_REMAINDER},
};

static int parse_conditional(Reading *reading);
static int parse_unary(Reading *reading);

static PRINTF_LIKE(3, 4) int fail_within(const Reading *reading, Span span, const char *format, ...) {
    const Binding *binding = reading->binding;
    Error cause = {0};
    FAIL_WITH_ARGUMENTS(&cause, format);
    Excerpt excerpt = binding->arg->excerpt;
    if (binding->arg->given && !binding->value->token.has_variables)
        excerpt = (Excerpt){(size_t)(span.at - binding->parser->pipeline->text), span_length(span)};
    fail_at(binding->parser->error, excerpt, "%s: %s", binding->stage->filter->name, cause.message);
    return FAILED;
}

static void skip_space(Reading *reading) {
    while (take_blank(&reading->rest) || take_line_break(&reading->rest))
        continue;
}

static bool take_sign(Reading *reading, const char *sign) {
    skip_space(reading);
    return *sign == '-' ? take_minus(&reading->rest) : take(&reading->rest, sign);
}

static int expected(Reading *reading, const char *what) {
    static const char *const slips[][2] = {
        {"=", "; to compare, write =="}, {"&", "; write &&"}, {"|", "; write ||"}};
    skip_space(reading);
    Span found = reading->rest;
    if (span_empty(found))
        return fail_within(reading, found, "the expression ends where %s should be", what);
    const char *hint = is_letter(*found.at) || *found.at == '(' ? "; to multiply, write *" : "";
    if (*found.at == '*' && found.at[-1] == '*')
        hint = "; for a power, write ^";
    for (size_t i = 0; i < COUNT_OF(slips); i++)
        if (*found.at == *slips[i][0])
            hint = slips[i][1];
    return fail_within(reading, (Span){found.at, found.at + 1}, "expected %s here%s", what, hint);
}

static int nested(Reading *reading, int (*parse)(Reading *reading)) {
    if (++reading->nesting > MAX_NESTING)
        return fail_within(reading, (Span){reading->rest.at - 1, reading->rest.at},
                           "nesting is over the limit of %d deep", MAX_NESTING);
    int term = parse(reading);
    reading->nesting--;
    return term;
}

static int combine(const Reading *reading, Operation operation, int a, int b, int c) {
    return a == FAILED || b == FAILED || c == FAILED ? FAILED
                                                     : term_of(reading->expression, operation, a, b, c);
}

/* The arguments after a (. `folder`, if any, takes them two at a time. Returns how many, or FAILED. */
static int parse_arguments(Reading *reading, const Function *folder, int args[MAX_OPERATION_ARGS]) {
    int count = 0;
    do {
        int term = nested(reading, parse_conditional);
        if (term == FAILED)
            return FAILED;
        if (folder && count > 0)
            args[0] = combine(reading, folder->operation, args[0], term, 0);
        else if (count < MAX_OPERATION_ARGS)
            args[count] = term;
        count++;
    } while (take_sign(reading, ","));
    return take_sign(reading, ")") ? count : expected(reading, "a , or )");
}

static int parse_neighbour(Reading *reading, Span name) {
    if (reading->scope != SCOPE_PIXEL)
        return fail_within(reading, name, "p() belongs to expr; in a stencil's map, v is the neighbour");
    int args[MAX_OPERATION_ARGS] = {0}, count = parse_arguments(reading, NULL, args);
    if (count == FAILED)
        return FAILED;
    Span call = {name.at, reading->rest.at};
    if (count < 2 || count > AXIS_COUNT)
        return fail_within(reading, call, "write p(dx,dy) or p(dx,dy,dz)");
    for (int i = 0; i < count; i++) {
        const Term *offset = &reading->expression->terms[args[i]];
        if (offset->varies)
            return fail_within(reading, call, "the offsets of p() must be the same at every pixel");
        if (offset->kind == TERM_CONSTANT && !term_is_offset(offset))
            return fail_within(reading, call, BAD_OFFSET);
    }
    return term_neighbour(reading->expression, count, args);
}

static int parse_call(Reading *reading, Span name) {
    if (span_is(name, "p"))
        return parse_neighbour(reading, name);
    if (choice_index("sinh|cosh|acosh|atanh", name) >= 0) /* each is a letter away from one that it is not */
        return fail_within(reading, name, "unknown function '%.*s'; write it with exp or log", SHOWN(name));
    Nearest nearest = {.typed = name};
    for (const Function *function = functions; function < functions + COUNT_OF(functions); function++) {
        nearest_offer(&nearest, span_of(function->name));
        if (!span_is(name, function->name))
            continue;
        int args[MAX_OPERATION_ARGS] = {0}, wanted = function->count;
        int count = parse_arguments(reading, wanted ? NULL : function, args);
        if (count == FAILED)
            return FAILED;
        if (!wanted && count < 2)
            return fail_within(reading, name, "%s() takes 2 values or more, not %d", function->name, count);
        if (wanted && count != wanted)
            return fail_within(reading, name, "%s() takes %d value%s, not %d", function->name, wanted,
                               wanted == 1 ? "" : "s", count);
        return wanted ? combine(reading, function->operation, args[0], args[1], args[2]) : args[0];
    }
    return fail_within(reading, name, "unknown function '%.*s'%s", SHOWN(name), nearest_hint(&nearest));
}

static int first_operand(const Stage *stage) {
    int count = 0;
    while (stage->filter->params[count].name)
        count++;
    return count;
}

/* FAILED, with no error, if the language has no such name. */
static int built_in(const Reading *reading, Span name, Nearest *nearest) {
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        if (!(variables[i].scopes & reading->scope))
            continue;
        if (span_is(name, variables[i].name))
            return term_leaf(reading->expression, TERM_VARIABLE, variables[i].variable);
        nearest_offer(nearest, span_of(variables[i].name));
    }
    nearest_offer(nearest, span_of("pi"));
    if (span_is(name, "pi"))
        return term_constant(reading->expression, M_PI);
    double channel;
    if (reading->scope == SCOPE_PIXEL && take(&name, "v") && take_number(&name, '.', &channel) &&
        span_empty(name) && channel >= 0 && channel < MAX_CHANNELS)
        return term_leaf(reading->expression, TERM_CHANNEL, (int)channel);
    return FAILED;
}

static int refuse_name(const Reading *reading, Span name, Nearest *nearest) {
    static const char *const advice[] = {
        [SCOPE_PIXEL] = "; v is the sample, and NAME=OPERAND defines others",
        [SCOPE_CELL] = "; v is the neighbour, c the centre, k the weight, dx and dy the offset",
        [SCOPE_REDUCE] = "; a is the result so far, and b the next value",
    };
    const char *choices = reading->binding->param->choices;
    const Filter *filter = reading->binding->stage->filter;
    for (const Param *param = filter->params; filter->takes_operands && param->name; param++)
        if (span_is(name, param->name))
            return fail_within(reading, name, "%s= is a parameter; give the operand another name",
                               param->name);
    nearest_offer_choices(nearest, choices);
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (span_is(name, functions[i].name))
            return fail_within(reading, name,
                               "%s is a function: write %s(...), with the expression in quotes",
                               functions[i].name, functions[i].name);
    /* Any one letter is as near as any other. */
    bool is_near = nearest->best.at && (span_length(name) > 1 || nearest->distance == 0);
    return fail_within(reading, name, "unknown name '%.*s'%s", SHOWN(name),
                       is_near ? nearest_hint(nearest) : advice[reading->scope]);
}

static int parse_name(Reading *reading, Span name) {
    const Stage *stage = reading->binding->stage;
    Nearest nearest = {.typed = name};
    int term = built_in(reading, name, &nearest);
    for (int i = first_operand(stage); i < stage->arg_count; i++) {
        nearest_offer(&nearest, span_of(stage->args[i].name));
        if (!span_is(name, stage->args[i].name))
            continue;
        if (term != FAILED)
            return fail_within(reading, name, "%.*s has a meaning of its own; give the operand another name",
                               SHOWN(name));
        reading->binding->operand_used[i] = true;
        return term_leaf(reading->expression, TERM_OPERAND, i);
    }
    if (span_is(name, "nan")) /* an operand may take this name */
        return term_constant(reading->expression, NAN);
    return term != FAILED ? term : refuse_name(reading, name, &nearest);
}

static int parse_primary(Reading *reading) {
    if (take_sign(reading, "(")) {
        int term = nested(reading, parse_conditional);
        return term == FAILED || take_sign(reading, ")") ? term : expected(reading, "a )");
    }
    Span name = take_name(&reading->rest, "");
    if (!span_empty(name))
        return take_sign(reading, "(") ? parse_call(reading, name) : parse_name(reading, name);
    double number;
    if (!take_number(&reading->rest, '.', &number))
        return expected(reading, "a value");
    if (!fits_float(number))
        return fail_within(reading, (Span){name.at, reading->rest.at},
                           "this number is too large for a float");
    return term_constant(reading->expression, number);
}

static int parse_unary(Reading *reading) {
    if (take_sign(reading, "+"))
        return nested(reading, parse_unary);
    if (take_sign(reading, "-"))
        return combine(reading, OP_NEGATE, nested(reading, parse_unary), 0, 0);
    if (take_sign(reading, "!"))
        return combine(reading, OP_EQUAL, nested(reading, parse_unary), 0, 0);
    int base = parse_primary(reading);
    if (base == FAILED || !take_sign(reading, "^"))
        return base;
    return combine(reading, OP_POWER, base, nested(reading, parse_unary), 0);
}

static const Operator *take_operator(Reading *reading, int lowest) {
    for (const Operator *infix = operators; infix < operators + COUNT_OF(operators); infix++)
        if (infix->precedence >= lowest && take_sign(reading, infix->sign))
            return infix;
    return NULL;
}

/* Precedence climbing: takes only operators that bind at least as tightly as `lowest`, left to right. */
static int parse_binary(Reading *reading, int lowest) {
    int left = parse_unary(reading);
    for (const Operator *infix; left != FAILED && (infix = take_operator(reading, lowest));) {
        int right = parse_binary(reading, infix->precedence + 1);
        left = combine(reading, infix->operation, infix->swapped ? right : left,
                       infix->swapped ? left : right, 0);
    }
    return left;
}

static int parse_conditional(Reading *reading) {
    int condition = parse_binary(reading, 0);
    if (condition == FAILED || !take_sign(reading, "?"))
        return condition;
    int yes = nested(reading, parse_conditional);
    if (yes == FAILED)
        return FAILED;
    if (!take_sign(reading, ":"))
        return expected(reading, "the : of ?:");
    return combine(reading, OP_SELECT, condition, yes, nested(reading, parse_conditional));
}

static bool parse_formula(Reading *reading, size_t length) {
    Parser *parser = reading->binding->parser;
    Terms *terms = reading->expression;
    if (!terms_init(terms, &parser->pipeline->arena, (int)size_min((length + 1) * TERMS_PER_STEP, MAX_TERMS)))
        return fail_memory(parser->error);
    terms->root = parse_conditional(reading);
    if (terms->overflowed)
        return refuse(reading->binding, "is over the limit of 20,000 terms");
    return terms->root != FAILED;
}

/* Up to the first comma outside parentheses. */
static size_t formula_length(Span text) {
    size_t length = 0;
    for (int depth = 0; length < span_length(text) && (depth > 0 || text.at[length] != ','); length++)
        depth += (text.at[length] == '(') - (text.at[length] == ')');
    return length;
}

bool bind_expression(const Binding *binding) {
    Arg *arg = binding->arg;
    Reading reading = {binding, binding->param->scope, binding->value->token.text};
    size_t most = 1;
    for (const char *at = reading.rest.at; at < reading.rest.end; at++)
        most += *at == ',';
    Terms *formulas = parser_alloc(binding->parser, most, sizeof *formulas);
    if (!(arg->expression = formulas))
        return false;
    do {
        reading.expression = &formulas[arg->count++];
        if (!parse_formula(&reading, formula_length(reading.rest)))
            return false;
    } while (reading.scope == SCOPE_PIXEL && take_sign(&reading, ","));
    skip_space(&reading);
    return span_empty(reading.rest) || expected(&reading, "an operator") != FAILED;
}
