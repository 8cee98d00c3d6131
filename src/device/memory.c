#include "device/memory.h"

#include <limits.h>

#include "device/transform.h"

typedef struct {
    size_t at, bytes;
    int last_sweep;
} Tenant;

/* What is in use, in the order of its places. */
typedef struct {
    Island *island;
    Tenant *tenants;
    int count;
} Rooms;

/* The lowest free place at the time of `sweep`. */
static size_t place(Rooms *rooms, size_t count, size_t size, int sweep, int last_sweep) {
    Island *island = rooms->island;
    int kept = 0, next = 0;
    for (int i = 0; i < rooms->count; i++)
        if (rooms->tenants[i].last_sweep >= sweep)
            rooms->tenants[kept++] = rooms->tenants[i];
    Tenant own = {island->control_bytes,
                  count < INT_MAX / 2 ? size_round_up(count * size, PLACE_UNIT) : SIZE_MAX, last_sweep};
    for (; next < kept && size_add(own.at, own.bytes) > rooms->tenants[next].at; next++)
        own.at = size_add(rooms->tenants[next].at, rooms->tenants[next].bytes);
    memmove(rooms->tenants + next + 1, rooms->tenants + next, (kept - next) * sizeof own);
    rooms->tenants[next] = own;
    rooms->count = kept + 1;
    island->bytes = size_max(island->bytes, size_add(own.at, own.bytes));
    return own.at;
}

static void place_value(Rooms *rooms, Value *value, int sweep, int last_sweep) {
    size_t count = size_mul((size_t)value->most[AXIS_X] * value->most[AXIS_Y],
                            (size_t)value->most[AXIS_Z] * value->node->shape.channels);
    value->at = place(rooms, count, sample_size(value->node->shape.type), sweep, last_sweep);
}

static int longest_table(const Island *island, const Sweep *sweep, const Source *source, Axis axis) {
    int longest = 0;
    for (int box = 0; box < island->boxes[axis].count; box++)
        longest = int_max(longest,
                          table_length(&source->reach[axis], value_range(island, axis, box, sweep->value)));
    return longest;
}

static void lay_out_control(Island *island) {
    size_t words = 0;
    for (Sweep *sweep = island->sweeps; sweep < island->sweeps + island->sweep_count; sweep++) {
        const Sweep *owner = &island->sweeps[sweep->data_of];
        sweep->data = owner == sweep ? words * WORD : owner->data;
        words += owner == sweep ? sweep->launch.data_words : 0;
    }
    island->tables_at = words * WORD;
    island->most_calls = island->sweep_count;
    for (Sweep *sweep = island->sweeps; sweep < island->sweeps + island->sweep_count; sweep++) {
        const Launch *launch = &sweep->launch;
        words += (sizeof(Header) + launch->source_count * sizeof(View)) / WORD;
        for (const Source *source = launch->sources; source < launch->sources + launch->source_count;
             source++)
            for (Axis axis = AXIS_X; source->input && axis < AXIS_COUNT; axis++)
                words += (size_t)longest_table(island, sweep, source, axis);
        if (sweep_transforms(sweep))
            words += transform_plan(island, sweep);
    }
    island->bytes = island->control_bytes = size_round_up(words * WORD, PLACE_UNIT);
}

static void find_last_uses(const Island *island, int *of_values, int *of_spectra) {
    for (int i = 0; i < island->sweep_count; i++) {
        const Sweep *sweep = &island->sweeps[i];
        for (int k = 0; k < sweep->launch.source_count; k++)
            of_values[value_behind(island, sweep->launch.sources[k].value)] = i;
        if (sweep_transforms(sweep))
            of_spectra[sweep->transform.spectrum_of] = i;
    }
}

void memory_lay_out(Graph *graph, Island *island) {
    lay_out_control(island);
    int *last_uses = graph_alloc(graph, (size_t)island->value_count + island->sweep_count, sizeof *last_uses);
    int *last_spectrum_uses = last_uses + island->value_count;
    find_last_uses(island, last_uses, last_spectrum_uses);
    Rooms rooms = {island,
                   graph_alloc(graph, (size_t)island->value_count + island->sweep_count + 2, sizeof(Tenant))};
    for (int v = 0; v < island->upload_count; v++)
        place_value(&rooms, &island->values[v], 0, last_uses[v]);
    for (int i = 0; i < island->sweep_count; i++) {
        Sweep *sweep = &island->sweeps[i];
        Transform *transform = &sweep->transform;
        place_value(&rooms, &island->values[sweep->value], i, int_max(last_uses[sweep->value], i));
        if (!sweep_transforms(sweep))
            continue;
        for (int k = 0; k < 2; k++)
            transform->work[k] = place(&rooms, (size_t)transform->header.count, 2 * sizeof(float), i, i);
        transform->spectrum = transform->spectrum_of == i
                                  ? place(&rooms, (size_t)transform->header.spectrum_count, 2 * sizeof(float),
                                          i, last_spectrum_uses[i])
                                  : island->sweeps[transform->spectrum_of].transform.spectrum;
    }
    graph_discard(graph, rooms.tenants);
    graph_discard(graph, last_uses);
}
