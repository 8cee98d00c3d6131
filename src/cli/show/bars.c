/* A histogram as a bar chart. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/help/wording.h"
#include "cli/show/show.h"
#include "cli/show/terminal.h"

enum { EIGHTHS = 8, LEAST_BAR_LINES = 2, MOST_BAR_LINES = 12 };

typedef struct {
    double page, channel, low, high, count;
} Bin;

static bool are_of_one_chart(const Bin *a, const Bin *b) {
    return a->page == b->page && a->channel == b->channel;
}

/* A column shows the fullest of its bins, so that a narrow peak keeps its height. */
static double count_in_column(const Bin *bins, int count, int column, int columns) {
    int first = column * count / columns, end = int_max((column + 1) * count / columns, first + 1);
    double most = 0;
    for (int i = first; i < end; i++)
        most = fmax(most, bins[i].count);
    return most;
}

/* A bin that is not empty shows at least an eighth of a line. Returns the greatest count. */
static double put_bars(const Bin *bins, int count, int columns, int lines) {
    static const char *const blocks[] = {" ",      "\u2581", "\u2582", "\u2583", "\u2584",
                                         "\u2585", "\u2586", "\u2587", "\u2588"};
    double most = count_in_column(bins, count, 0, 1);
    for (int line = lines - 1; line >= 0; line--) {
        for (int column = 0; column < columns; column++) {
            int height =
                (int)ceil(count_in_column(bins, count, column, columns) / fmax(most, 1) * lines * EIGHTHS);
            fputs(blocks[int_clamp(height - line * EIGHTHS, 0, EIGHTHS)], stdout);
        }
        putchar('\n');
    }
    return most;
}

/* The ends of the range, with what the chart is of between them if there is room. */
static void put_axis(Terminal terminal, const Bin *first, const Bin *last, int columns, Phrase middle) {
    Phrase low = {0}, high = {0}, line = {0};
    phrase_add(&low, "%.6g", first->low);
    phrase_add(&high, "%.6g", last->high);
    int room = columns - (int)low.length - (int)high.length;
    bool fits = room >= (int)middle.length + 2;
    int before = fits ? (room + (int)middle.length) / 2 : 1;
    phrase_add(&line, "%s%*s%*s%s", low.text, before, fits ? middle.text : "", int_max(room - before, 0), "",
               high.text);
    terminal_put_line(terminal, line.text);
}

void show_histogram(const Table *table, const char *name) {
    Terminal terminal = terminal_find();
    const Bin *bins = table->cells.data;
    int total = (int)(table->cells.size / sizeof *bins), each = 1;
    while (each < total && are_of_one_chart(&bins[each], bins))
        each++;
    int charts = total / each, room = terminal.lines - 2;
    int shown = int_min(charts, int_max(room / (LEAST_BAR_LINES + 1), 1));
    int columns = each < terminal.columns ? terminal.columns / each * each : terminal.columns;
    for (const Bin *first = bins; first < bins + (size_t)shown * each; first += each) {
        double most = put_bars(first, each, columns, int_clamp(room / shown - 1, 1, MOST_BAR_LINES));
        Phrase middle = {0};
        if (bins[total - 1].page != bins->page)
            phrase_add(&middle, "page %.0f, ", first->page);
        if (bins[total - 1].channel > 0)
            phrase_add(&middle, "channel %.0f, ", first->channel);
        phrase_add(&middle, "up to %.0f", most);
        put_axis(terminal, first, first + each - 1, columns, middle);
    }
    Phrase caption = {0};
    if (name)
        phrase_add(&caption, "%s%s", name, shown < charts ? ": " : "");
    if (shown < charts)
        phrase_add(&caption, "the first %d of %d charts", shown, charts);
    if (caption.length > 0)
        terminal_put_line(terminal, caption.text);
}
