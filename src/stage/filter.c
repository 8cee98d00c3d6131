#include "stage/filter.h"

#include <string.h>

const Arg *stage_arg(const Stage *stage, const char *name) {
    for (int i = 0; i < stage->arg_count; i++)
        if (strcmp(stage->args[i].name, name) == 0)
            return &stage->args[i];
    return NULL;
}

bool arg_is(const Arg *arg, const char *choice) {
    return arg->choice >= 0 && choice_index(arg->choices, span_of(choice)) == arg->choice;
}

bool arg_lists(const Arg *arg, const char *choice) {
    Span text = arg->text;
    do
        if (span_is(take_list_item(&text), choice))
            return true;
    while (take(&text, ","));
    return false;
}
