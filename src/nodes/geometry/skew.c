/* Finds a page's skew by its projection profile (Postl, 1986). Narrow strips of it are slid up and down as a
 * shear would, and summed; where lines are level, that profile changes most sharply from row to row. */
#include <math.h>

#include "nodes/geometry/warp.h"

enum { MOST_STRIPS = 160 };

typedef struct {
    float *changes; /* strip by strip: each row's sum, less that of the row above */
    float *profile;
    int strips, strip_width, height, margin;
} Page;

static double sharpness(const Page *page, double degrees) {
    int length = page->height + 2 * page->margin;
    double slope = tan(degrees * M_PI / 180), sum = 0;
    memset(page->profile, 0, length * sizeof *page->profile);
    for (int strip = 0; strip < page->strips; strip++) {
        float *to = page->profile + page->margin +
                    lround(slope * (strip - (page->strips - 1) / 2.0) * page->strip_width);
        const float *from = page->changes + (size_t)strip * page->height;
        for (int y = 0; y < page->height; y++)
            to[y] += from[y];
    }
    for (int y = 0; y < length; y++)
        sum += (double)page->profile[y] * page->profile[y];
    return sum;
}

typedef struct {
    double degrees, sharpness;
    double usual; /* the mean sharpness of all the angles tried */
} Peak;

/* Nearest first, so that a tie turns the page least. */
static Peak sharpest(const Page *page, double centre, double step, int steps, double limit) {
    Peak peak = {centre, -1};
    for (int i = 0; i <= 2 * steps; i++) {
        int away = i % 2 ? (i + 1) / 2 : -i / 2;
        double angle = fmin(fmax(centre + step * away, -limit), limit), found = sharpness(page, angle);
        peak.usual += found / (2 * steps + 1);
        if (found > peak.sharpness) {
            peak.degrees = angle;
            peak.sharpness = found;
        }
    }
    return peak;
}

Skew warp_find_skew(Graph *graph, const float *samples, int width, int height, double limit) {
    const double coarse_step = 0.2, steepest = 45;
    /* At most angles the strips' changes add up like noise, and where n strips line up the sharpness is n
     * times that. Two specks that happen to be level give 2. */
    const double least_contrast = 2.5;
    Page page = {.strip_width = ceil_div(width, MOST_STRIPS), .height = height};
    page.strips = width / page.strip_width;
    page.margin = (int)ceil(tan(steepest * M_PI / 180) * width / 2) + 1;
    page.changes = graph_alloc(graph, (size_t)page.strips * height, sizeof(float));
    page.profile = graph_alloc(graph, height + 2 * (size_t)page.margin, sizeof(float));
    for (int y = 1; y < height; y++) {
        const float *row = samples + (size_t)y * width;
        for (int strip = 0, x = 0; strip < page.strips; strip++) {
            float change = 0;
            for (int end = x + page.strip_width; x < end; x++)
                change += row[x] - row[x - width];
            page.changes[(size_t)strip * height + y] = isfinite(change) ? change : 0;
        }
    }
    /* All angles are tried, since lines beyond the limit leave lesser peaks within it. */
    Peak coarse = sharpest(&page, 0, coarse_step, (int)(steepest / coarse_step), steepest);
    Peak fine = sharpest(&page, coarse.degrees, coarse_step / 10, 12, steepest);
    Skew skew = {fine.sharpness > least_contrast * coarse.usual, fine.degrees};
    /* An angle is only good to a tenth of a degree, so one that near counts as within the limit. */
    if (fabs(skew.degrees) > limit && fabs(skew.degrees) <= limit + coarse_step / 2)
        skew.degrees = copysign(limit, skew.degrees);
    graph_discard(graph, page.changes);
    graph_discard(graph, page.profile);
    return skew;
}
