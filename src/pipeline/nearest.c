#include "pipeline/nearest.h"

#include <string.h>
#include <strings.h>

#include "base/sizes.h"

enum { LONGEST_NAME = 32 };

static bool same_letter(const char *a, const char *b) {
    return strncasecmp(a, b, 1) == 0;
}

/* Insertions, deletions, changes and swaps of neighbours; letter case is free. */
static int edit_distance(Span a, Span b) {
    int rows = (int)span_length(a), columns = (int)span_length(b);
    int cost[LONGEST_NAME + 1][LONGEST_NAME + 1] = {{0}};
    for (int i = 0; i <= rows; i++)
        for (int j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            const char *x = a.at + i - 1, *y = b.at + j - 1;
            int best = int_min(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = int_min(best, cost[i - 1][j - 1] + !same_letter(x, y));
            if (i > 1 && j > 1 && same_letter(x, y - 1) && same_letter(x - 1, y))
                best = int_min(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    return cost[rows][columns];
}

bool nearest_offer(Nearest *nearest, Span name) {
    size_t shorter = size_min(span_length(nearest->typed), span_length(name));
    size_t longer = size_max(span_length(nearest->typed), span_length(name));
    if (longer > LONGEST_NAME)
        return false;
    int distance = edit_distance(nearest->typed, name);
    bool one_begins_other = shorter >= 3 && strncasecmp(nearest->typed.at, name.at, shorter) == 0;
    if (!one_begins_other && distance > (int)(longer + 1) / 3)
        return false;
    if (nearest->best.at && distance >= nearest->distance)
        return false;
    nearest->best = name;
    nearest->distance = distance;
    return true;
}

void nearest_offer_choices(Nearest *nearest, const char *choices) {
    for (const char *word = choices; word; word = choice_next(word))
        nearest_offer(nearest, (Span){word, word + choice_length(word)});
}

const char *nearest_hint(Nearest *nearest) {
    if (!nearest->best.at)
        return "";
    snprintf(nearest->hint, sizeof nearest->hint, "; did you mean %.*s?", SHOWN(nearest->best));
    return nearest->hint;
}
