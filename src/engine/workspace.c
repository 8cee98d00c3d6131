/* Lays out a worker's memory for one group. From its start, that holds:
 * - the region of each step, for the tile at hand;
 * - a buffer for each step but the root, which reuses the room of those whose last reader is done;
 * - what only the running step needs: its tables of rows, its copies of inputs, and its scratch. All steps
 *   share this room.
 *
 * Each size is the most that any tile needs. A step's width follows from the root's columns alone, and its
 * height from the root's rows, so it is enough to measure one row and one column of tiles. */
#include "engine/plan.h"
#include "simd/level.h"

size_t padded_stride(int width, SampleType type, size_t margins) {
    size_t bytes = size_round_up((size_t)width, ROW_BLOCK) * sample_size(type) + margins;
    return bytes | CACHE_LINE;
}

static void raise_to(int *most, int value) {
    *most = int_max(*most, value);
}

/* `root` is one tile long along `axis`, and spans the image across it. Notes the sizes that follow `axis`. */
static void measure_tile(Group *group, Region root, Axis axis, Region *regions) {
    group_regions(group, root, regions);
    for (int i = 0; i < group->step_count; i++) {
        Step *step = &group->steps[i];
        if (region_is_empty(regions[i]))
            continue;
        if (axis == AXIS_X)
            raise_to(&step->width, range_length(regions[i].x));
        else
            raise_to(&step->height, range_length(regions[i].y));
        for (int k = 0; k < step->node->input_count; k++) {
            const Input *input = &step->node->inputs[k];
            Feed *feed = &step->feeds[k];
            Region need = input_need(input, regions[i]);
            bool gives_rows = input->transposed ? axis == AXIS_X : axis == AXIS_Y;
            if (gives_rows) {
                raise_to(&feed->height, range_length(need.y));
            } else {
                raise_to(&feed->width, range_length(need.x));
                raise_to(&feed->overhang, int_max(-need.x.start, need.x.end - input->node->shape.width));
            }
        }
    }
}

static void measure_tiles(Graph *graph, Group *group) {
    Region *regions = graph_alloc(graph, (size_t)group->step_count, sizeof *regions);
    Region all = box_region(group->extent);
    for (int i = 0; i < group_count_across(group, group->tile_width); i++)
        measure_tile(group, (Region){group_columns_of(group, i, group->tile_width), all.y}, AXIS_X, regions);
    Range down = range_of_parts(all.y, group->tile_height);
    for (int i = down.start; i < down.end; i++)
        measure_tile(group, (Region){all.x, group_rows_of(group, i, group->tile_height)}, AXIS_Y, regions);
}

/* Only a reach by tables differs from page to page. */
static int most_slices(const Input *input, const Node *node) {
    int most = range_length(input_slices(input, node, 0));
    for (int page = 1; input->reach[AXIS_Z].first && page < shape_pages(node->shape); page++)
        raise_to(&most, range_length(input_slices(input, node, page)));
    return most;
}

/* Of each page, within its sides. */
static bool is_crop(const Node *node) {
    if (node->kind != NODE_MOVE)
        return false;
    const Input *input = node->inputs;
    if (input->transposed || input->shifts || input->flat_pages || input->type != input->node->shape.type ||
        !input_stays_on_page(input, node))
        return false;
    for (Axis axis = AXIS_X; axis < AXIS_Z; axis++) {
        const Reach *reach = &input->reach[axis];
        int spare = shape_length(input->node->shape, axis) - shape_length(node->shape, axis);
        if (reach->first || reach->step != 1 || reach->offset < 0 || reach->offset > spare)
            return false;
    }
    return true;
}

/* A copy is still made of a view that some reader would not take. */
static bool can_skip(const Group *group, const Step *crop) {
    if (crop->node == group->root || !is_crop(crop->node) || !crop->feeds->store)
        return false;
    for (const Step *step = crop + 1; step < group->steps + group->step_count; step++)
        for (int k = 0; k < step->node->input_count; k++)
            if (step->node->inputs[k].node == crop->node && crop->feeds->store->is_viewed &&
                !input_suits_view(step->node, &step->node->inputs[k], crop->feeds->store->stride))
                return false;
    return true;
}

/* Chooses how each input gets its columns beyond the image: see gather.c. */
static void add_margins(Group *group, Step *step) {
    for (int k = 0; k < step->node->input_count; k++) {
        const Input *input = &step->node->inputs[k];
        Feed *feed = &step->feeds[k];
        feed->pads_in_place = !feed->store && !group->steps[feed->step].is_skipped &&
                              input->type == input->node->shape.type && feed->overhang <= MOST_OVERHANG;
        feed->padded = feed->store && feed->store->overhang > 0 && input->type == input->node->shape.type;
        /* Two inputs of one step could ask for different edges in the same margin. */
        for (int other = 0; other < k; other++)
            feed->pads_in_place &= step->node->inputs[other].node != input->node;
        if (feed->pads_in_place) {
            size_t *margin = &group->steps[feed->step].margin;
            *margin = size_max(*margin, size_round_up(feed->overhang * sample_size(input->type), CACHE_LINE));
        }
    }
}

/* The lowest offset, from `at` on, that no buffer still in use covers. */
static size_t first_fit(const Group *group, int index, size_t at) {
    size_t bytes = group->steps[index].buffer_bytes;
    for (int i = 0; i < index;) {
        const Step *other = &group->steps[i];
        size_t end = size_add(other->buffer_at, other->buffer_bytes);
        if (other->last_use >= index && at < end && other->buffer_at < size_add(at, bytes)) {
            /* The buffers are in no order, so the new offset has to be tried against all of them again. */
            at = end;
            i = 0;
        } else {
            i++;
        }
    }
    return at;
}

static size_t lay_out_step(Step *step, size_t end) {
    const Node *node = step->node;
    step->rows_at = size_reserve(&end, (size_t)step->height * node->shape.channels, sizeof(void *));
    step->tiles_at = size_reserve(&end, (size_t)node->input_count, sizeof(Tile));
    for (int k = 0; k < node->input_count; k++) {
        const Input *input = &node->inputs[k];
        Feed *feed = &step->feeds[k];
        feed->depth = most_slices(input, node);
        size_t rows = size_mul((size_t)feed->depth * feed->height, (size_t)input->node->shape.channels);
        bool widens = input->type != input->node->shape.type;
        feed->copies_for_edges = !widens && feed->overhang > 0 && !feed->pads_in_place && !feed->padded;
        bool copies = widens || feed->copies_for_edges;
        feed->copy_stride = padded_stride(feed->width + ROW_BLOCK, input->type, 0);
        feed->rows_at = size_reserve(&end, rows, sizeof(void *));
        feed->columns_at = size_reserve(&end, feed->overhang > 0 ? (size_t)feed->width : 0, sizeof(int));
        feed->constant_at = size_reserve(&end, input->edge.mode == EDGE_CONSTANT, feed->copy_stride);
        feed->copy_at = size_reserve(&end, copies ? rows : 0, feed->copy_stride);
    }
    bool scratches = node->scratch_size && step->width > 0 && step->height > 0;
    step->scratch_at =
        size_reserve(&end, 1, scratches ? node->scratch_size(node, step->width, step->height) : 0);
    return end;
}

void group_lay_out(Graph *graph, Group *group) {
    measure_tiles(graph, group);
    for (int i = 0; i < group->step_count; i++) {
        group->steps[i].is_skipped = can_skip(group, &group->steps[i]);
        add_margins(group, &group->steps[i]);
    }

    size_t buffers_at = 0;
    size_reserve(&buffers_at, (size_t)group->step_count, sizeof(Region));
    size_t buffers_end = buffers_at;
    for (int i = 0; i < group->step_count - 1; i++) {
        Step *step = &group->steps[i];
        if (step->is_skipped)
            continue;
        step->stride = padded_stride(step->width, step->node->shape.type, 2 * step->margin);
        step->buffer_bytes = size_mul(step->stride, (size_t)step->height * step->node->shape.channels);
        step->buffer_at = first_fit(group, i, buffers_at);
        buffers_end = size_max(buffers_end, size_add(step->buffer_at, step->buffer_bytes));
    }
    size_t end = buffers_end;
    for (int i = 0; i < group->step_count; i++)
        end = size_max(end, lay_out_step(&group->steps[i], buffers_end));
    /* A loop may read past the end of whatever comes last. */
    group->workspace_bytes = size_add(end, ROW_SLACK * sizeof(float));
}
