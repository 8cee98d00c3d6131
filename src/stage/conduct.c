#include "stage/conduct.h"

static void follow_calculation(Conduct conduct, Traits *traits) {
    Values *values = &traits->values;
    values_lower(values, VALUES_COMPUTED);
    if (!conduct.keeps_range)
        values_compute(values);
    bool is_colour = traits->colour.model == COLOUR_RGB || traits->colour.model == COLOUR_CMYK;
    if (!is_colour && values->quantity != QUANTITY_MEASURES)
        values->quantity = QUANTITY_FIGURES;
}

static void make_picture(Values *values, Quantity quantity) {
    values_lower(values, VALUES_COMPUTED);
    values->quantity = quantity;
    values->is_picture = true;
}

void conduct_follow(Conduct conduct, Traits *traits) {
    Values *values = &traits->values, before = *values;
    switch (conduct.effect) {
    case EFFECT_UNDECLARED:
    case EFFECT_MOVES:
    case EFFECT_TABULATES:
        break;
    case EFFECT_SELECTS:
        values_lower(values, VALUES_SELECTED);
        break;
    case EFFECT_AVERAGES:
        values_lower(values, VALUES_AVERAGED);
        break;
    case EFFECT_ADJUSTS:
        values_lower(values, VALUES_COMPUTED);
        break;
    case EFFECT_CALCULATES:
        follow_calculation(conduct, traits);
        break;
    case EFFECT_MEASURES:
        values_compute(values);
        values->quantity = QUANTITY_MEASURES;
        break;
    case EFFECT_DEPICTS:
        make_picture(values, QUANTITY_TONES);
        break;
    case EFFECT_MASKS:
        make_picture(values, QUANTITY_MASK);
        values->overshoot = 0;
        break;
    case EFFECT_LABELS:
        values->quantity = QUANTITY_LABELS;
        break;
    }
    if (conduct.keeps_bilevel) {
        values->bilevel = before.bilevel;
        if (before.quantity == QUANTITY_MASK)
            values->quantity = QUANTITY_MASK;
    }
}

const char *effect_text(Effect effect) {
    static const char *const texts[] = {
        [EFFECT_MOVES] = "It only moves pixels, so their type and palette stay.",
        [EFFECT_SELECTS] = "It selects among the input's values, so masks and labels stay what they are.",
        [EFFECT_AVERAGES] = "It averages values, and the output keeps the input's type.",
        [EFFECT_ADJUSTS] = "It computes new tones, and the output keeps the input's type.",
        [EFFECT_CALCULATES] = "It calculates, so the output is float if it can be, unless it is RGB or CMYK.",
        [EFFECT_MEASURES] = "It measures, so the output is float where the format allows.",
        [EFFECT_DEPICTS] = "It makes a picture from 0 to white, which needs no floats.",
        [EFFECT_MASKS] = "It makes a mask of 0 and white, which needs no floats.",
        [EFFECT_LABELS] = "It makes a label image.",
        [EFFECT_TABULATES] = "It makes a table, so it must be the last stage.",
    };
    return texts[effect];
}

const char *missing_rule_text(MissingRule rule) {
    static const char *const texts[] = {
        [MISSING_STAYS] = "A missing sample stays missing.",
        [MISSING_LEFT_OUT] = "A missing sample takes no part, and stays missing.",
        [MISSING_SPREADS] = "A missing sample makes every result that depends on it missing.",
        [MISSING_SKIPPED] = "A missing sample is skipped.",
        [MISSING_BACKGROUND] = "A missing sample is background.",
    };
    return texts[rule];
}
