#include "engine/checks.h"

#include <assert.h>

#include "simd/level.h"

#ifndef NDEBUG

static bool range_holds(Range outer, Range inner) {
    return outer.start <= inner.start && inner.end <= outer.end;
}

static bool region_holds(Region outer, Region inner) {
    return range_holds(outer.x, inner.x) && range_holds(outer.y, inner.y);
}

static Region whole_image(const Node *node) {
    return (Region){{0, node->shape.width}, {0, node->shape.height}};
}

/* reach_range() looks only at the two ends of a range of outputs, which is right only for such tables. */
static void check_reach(const Reach *reach, int outputs) {
    if (!reach->first) {
        assert(reach->extent >= 1);
        return;
    }
    for (int i = 0; i < outputs; i++) {
        assert(reach->first[i] <= reach->last[i]);
        assert(i == 0 || reach->first[i - 1] <= reach->first[i]);
        assert(i == 0 || reach->last[i - 1] <= reach->last[i]);
    }
}

static void check_input(const Node *node, const Input *input, const Feed *feed) {
    Shape shape = node->shape;
    assert(input->node->index < node->index);
    assert(input->type == input->node->shape.type || input->type == SAMPLE_F32);
    assert(input->edge.mode != EDGE_CONSTANT || sample_holds(input->type, input->edge.value));
    assert(!input->shifts || feed->store);
    if (!input->region) {
        check_reach(&input->reach[AXIS_X], input->transposed ? shape.height : shape.width);
        check_reach(&input->reach[AXIS_Y], input->transposed ? shape.width : shape.height);
    }
    if (!input->flat_pages || node->kind != NODE_OTHER)
        check_reach(&input->reach[AXIS_Z], input->flat_pages ? shape_pages(shape) : shape_depth(shape));
}

static void check_step(const Group *group, const Step *step) {
    const Node *node = step->node;
    assert(!region_is_empty(whole_image(node)) && shape_pages(node->shape) > 0);
    assert(node->compute || node->reader || node->writer);
    assert(node->compute || group->step_count == 1);
    assert(node->is_chunked || node->block_width % ROW_BLOCK == 0);
    assert((node->block_width > 0) == (node->block_height > 0));
    assert(node == group->root || (!node->stored && node->shape.channels > 0));
    for (int k = 0; k < node->input_count; k++)
        check_input(node, &node->inputs[k], &step->feeds[k]);
}

bool nodes_keep_contract(const Plan *plan) {
    for (int i = 0; i < plan->group_count; i++) {
        const Group *group = plan->groups[i];
        assert(group->steps[group->step_count - 1].node == group->root);
        for (int k = 0; k < group->step_count; k++)
            check_step(group, &group->steps[k]);
    }
    return true;
}

bool tasks_are_in_order(const Plan *plan) {
    for (int i = 0; i < plan->task_count; i++) {
        const Task *task = &plan->tasks[i];
        assert(task->after < i && task->also_after < i);
        assert(!task_makes_band(task) || group_task(task->group, task->page, task->band) == i);
        for (int k = 0; k < task->input_count; k++) {
            int input = task_need(plan, task, k);
            assert(input != NONE && input < i && task_makes_band(&plan->tasks[input]));
        }
    }
    return true;
}

static void check_need(const TileSite *site, int index, int k) {
    const Step *step = &site->group->steps[index];
    const Input *input = &step->node->inputs[k];
    const Feed *feed = &step->feeds[k];
    Region need = input_need_on_page(input, site->regions[index], site->page);
    assert(!region_is_empty(need));
    assert(!(input->region || input->shifts) || region_holds(whole_image(input->node), need));

    /* The workspace has room for the table of rows, for copies, and for the columns beyond the image. */
    assert(range_length(need.x) <= feed->width && range_length(need.y) <= feed->height);
    assert(range_length(input_slices(input, step->node, site->page)) <= feed->depth);
    assert(-need.x.start <= feed->overhang && need.x.end - input->node->shape.width <= feed->overhang);
    assert(!feed->padded || feed->overhang <= feed->store->overhang);

    if (feed->store && input->node->shape.channels > 0 && !region_is_empty(input_hull(input, need)))
        assert(region_holds(box_region(feed->store->extent), input_hull(input, need)) ||
               input_page(input, step->node, site->page, input_slices(input, step->node, site->page).start) ==
                   OUTSIDE);
    /* A fused input has been made wherever this tile reaches it, and its buffer has not been reused since. */
    if (!feed->store) {
        Region hull = input_hull(input, need);
        assert(region_is_empty(hull) || region_holds(site->regions[feed->step], hull));
        assert(feed->step < index && index <= site->group->steps[feed->step].last_use);
    }
}

bool tile_fits_plan(const TileSite *site, int index) {
    const Step *step = &site->group->steps[index];
    const Node *node = step->node;
    Region region = site->regions[index];
    int width = range_length(region.x), height = range_length(region.y);
    assert(region_holds(whole_image(node), region));
    assert(width <= step->width && height <= step->height);
    assert(!node->whole || region_holds(region, whole_image(node)));
    if (node->block_width && !node->whole && !node->is_chunked) {
        assert(region.x.start % node->block_width == 0 && width <= node->block_width);
        assert(region.y.start % node->block_height == 0 && height <= node->block_height);
    }
    /* The scratch was sized for the largest tile, so no smaller one may want more. Asking can be slow, so
     * only the last row of tiles, which is often smaller, is checked. */
    if (node->scratch_size && region.y.end == node->shape.height)
        assert(step->scratch_at + node->scratch_size(node, width, height) <= site->group->workspace_bytes);
    for (int k = 0; k < node->input_count; k++)
        check_need(site, index, k);
    return true;
}

#endif
