#include "nodes/levels.h"

#include <stdbool.h>
#include <stdlib.h>

/* Otsu's method (1979): the best split has the greatest variance between its two classes, which is in
 * proportion to both their counts and the square of the gap between their means. Returns the middle between
 * the two occupied bins that it falls between. */
static double best_split(const uint64_t *counts, int bins) {
    double total = 0, sum = 0, below = 0, sum_below = 0, best = -1, split = -1;
    for (int bin = 0; bin < bins; bin++) {
        total += (double)counts[bin];
        sum += (double)counts[bin] * bin;
    }
    for (int bin = 0, previous = 0; bin < bins; bin++) {
        if (counts[bin] == 0)
            continue;
        if (below > 0) {
            double gap = sum_below / below - (sum - sum_below) / (total - below);
            double variance = below * (total - below) * gap * gap;
            if (variance > best) {
                best = variance;
                split = (previous + bin) / 2.0;
            }
        }
        below += (double)counts[bin];
        sum_below += (double)counts[bin] * bin;
        previous = bin;
    }
    return split;
}

/* Zack, Rogers and Latt (1977): draw a line from the peak to the foot of the longer tail, and take the bin
 * that lies furthest below it. */
static double triangle_corner(const uint64_t *counts, int bins) {
    int first = -1, last = -1, peak = 0;
    for (int bin = 0; bin < bins; bin++) {
        if (counts[bin] == 0)
            continue;
        first = first < 0 ? bin : first;
        last = bin;
        peak = counts[bin] > counts[peak] ? bin : peak;
    }
    if (first == last)
        return -1;
    bool tail_is_high = peak - first < last - peak;
    int foot = tail_is_high ? last : first, length = abs(peak - foot), corner = foot;
    double best = -(double)length * (double)counts[foot];
    for (int step = 1; step < length; step++) {
        int bin = tail_is_high ? foot - step : foot + step;
        double depth = (double)counts[peak] * step - (double)length * (double)counts[bin];
        if (depth > best) {
            best = depth;
            corner = bin;
        }
    }
    return corner;
}

double level_in_histogram(LevelMethod method, const uint64_t *counts, int bins) {
    return method == LEVEL_OTSU ? best_split(counts, bins) : triangle_corner(counts, bins);
}
