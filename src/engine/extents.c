/* Finds the part of each group's image that a plan needs.
 *
 * A plan for a box runs the same nodes as one for the whole image, at the same coordinates, and every node
 * gives a sample the same value in any tile. So however an image is cut into boxes, its samples are those of
 * one run. The box is followed backwards through the reaches, and grows by each window's halo. It also grows
 * to whole blocks for a node with a grid, and to whole pages for work that needs those. */
#include <math.h>

#include "engine/plan.h"

/* In Node.cost's units. */
static const double work_of_a_decoded_byte = 16;

static Range whole_blocks(Range range, int side, int length) {
    Range blocks = range_of_parts(range, side);
    return (Range){blocks.start * side, int_min(blocks.end * side, length)};
}

static void round_out(Group *group) {
    const Node *root = group->root;
    Range *along = group->extent.along;
    ImageBox all = box_of_shape(root->shape);
    bool needs_pages = root->whole || root->in_one_band || root->shape.channels == 0;
    if (root->is_chunked)
        return;
    if (needs_pages || root->reader) {
        along[AXIS_X] = all.along[AXIS_X];
        along[AXIS_Y] = all.along[AXIS_Y];
    } else if (group->tile_width) {
        along[AXIS_X] = whole_blocks(along[AXIS_X], group->tile_width, root->shape.width);
        along[AXIS_Y] = whole_blocks(along[AXIS_Y], group->tile_height, root->shape.height);
    }
}

/* The pages that `input` of `node` reads for the group's own, with a region of one pixel. */
static ImageBox pages_read(const Group *group, const Node *node, const Input *input) {
    ImageBox own = group_page_box(group), read = {0};
    BoxIndex at = box_first(own);
    do {
        int page = shape_page_at(group->root->shape, at);
        Range slices = input_slices(input, node, page);
        for (int slice = slices.start; slice < slices.end; slice++) {
            int from = input_page(input, node, page, slice);
            if (from != OUTSIDE)
                read = box_hull(read, box_of_index(shape_index_of_page(input->node->shape, from)));
        }
    } while (box_advance(own, &at));
    return read;
}

/* A tile that sees only a constant edge still looks at the rows beside it, so no range is left empty. */
static void extend_store(const Plan *plan, const Group *group, const Node *node, const Input *input,
                         Region outputs) {
    ImageBox read = pages_read(group, node, input), all = box_of_shape(input->node->shape);
    Region need = input->shifts ? box_region(all) : input_need(input, outputs);
    read.along[AXIS_X] = input_cover(input, AXIS_X, need.x);
    read.along[AXIS_Y] = input_cover(input, AXIS_Y, need.y);
    Group *store = plan->group_of[input->node->index];
    store->extent = box_hull(store->extent, read);
}

static void follow_box(Plan *plan) {
    Region *regions = graph_alloc(plan->graph, (size_t)plan->graph->node_count, sizeof *regions);
    for (int g = plan->group_count - 1; g >= 0; g--) {
        Group *group = plan->groups[g];
        if (node_is_sink(group->root))
            group->extent = *plan->box;
        /* Nothing may be read of a group. It then gets no task, but is still laid out. */
        if (box_volume(group->extent) == 0)
            group->extent = box_of_index((BoxIndex){0});
        round_out(group);
        group_regions(group, box_region(group->extent), regions);
        for (int i = 0; i < group->step_count; i++) {
            const Step *step = &group->steps[i];
            for (int k = 0; k < step->node->input_count && !region_is_empty(regions[i]); k++)
                if (step->feeds[k].store)
                    extend_store(plan, group, step->node, &step->node->inputs[k], regions[i]);
        }
    }
}

void plan_extents(Plan *plan) {
    if (plan->box)
        follow_box(plan);
    for (int i = 0; i < plan->group_count; i++) {
        Group *group = plan->groups[i];
        const Node *root = group->root;
        if (!plan->box)
            group->extent = box_of_shape(root->shape);
        BoxIndex last;
        for (int axis = 0; axis < BOX_AXES; axis++)
            last.along[axis] = group->extent.along[axis].end - 1;
        group->pages = (Range){shape_page_at(root->shape, box_first(group->extent)),
                               shape_page_at(root->shape, last) + 1};
        group->left = group_columns(group).start;
        if (root->is_chunked)
            group->left -= group->left % root->block_width;
    }
}

/* A chunk is decoded whole, however little of it is needed. */
static double group_work(const Group *group, Region *regions) {
    const Node *root = group->root;
    Region region = box_region(group->extent);
    if (root->is_chunked)
        region = (Region){whole_blocks(region.x, root->block_width, root->shape.width),
                          whole_blocks(region.y, root->block_height, root->shape.height)};
    group_regions(group, region, regions);
    double work = 0;
    for (int i = 0; i < group->step_count; i++) {
        const Node *node = group->steps[i].node;
        double cost = node->cost;
        if (node->reader || node->is_chunked)
            cost = work_of_a_decoded_byte * (double)sample_size(node->shape.type);
        if (!region_is_empty(regions[i]))
            work += cost * int_max(node->shape.channels, 1) * range_length(regions[i].x) *
                    range_length(regions[i].y);
    }
    return work * box_volume(group_page_box(group));
}

BoxSurvey plan_survey(const Plan *plan, const Node *source) {
    Region *regions = graph_alloc(plan->graph, (size_t)plan->graph->node_count, sizeof *regions);
    BoxSurvey survey = {0};
    for (int i = 0; i < plan->group_count; i++) {
        const Group *group = plan->groups[i];
        const Node *root = group->root;
        Region region = box_region(group->extent);
        double pixel_bytes = (double)sample_size(root->shape.type) * root->shape.channels;
        survey.work += group_work(group, regions);
        survey.page_bytes =
            fmax(survey.page_bytes, pixel_bytes * range_length(region.x) * range_length(region.y));
        survey.reads_a_stream |= group_is_sequential(group);
        /* A second pass over a source is a copy of its node. */
        if (source && root->params == source->params)
            survey.reach = box_hull(survey.reach, group->extent);
    }
    return survey;
}
