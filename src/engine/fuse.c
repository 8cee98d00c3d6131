/* Decides which nodes share tiles, and which are stored. */
#include <math.h>

#include "engine/plan.h"

/* In Node.cost's units: writing a float to a band and reading it back, usually from another cache. */
static const double store_cost = 8;
/* The rows of a tile that fusion is judged for. */
static const double typical_rows = 48;

typedef struct {
    double upstream_cost; /* for each of its samples, of the node and all that it could be fused with */
    Group *group;         /* of its consumers so far */
    bool needed, stored;
    double rows, halo; /* a tile needs `rows` new ones, and `halo` that its neighbours make too */
    bool shifted;      /* its tiles are not the root's */
} Facts;

static double samples_of(const Node *node) {
    return (double)node->shape.width * node->shape.height * int_max(node->shape.channels, 1);
}

static bool stays_on_page(const Node *consumer, const Input *input) {
    return reach_is_identity(&input->reach[AXIS_Z]) && input->node->shape.slices == consumer->shape.slices &&
           shape_pages(input->node->shape) == shape_pages(consumer->shape);
}

static bool stays_in_place(const Node *consumer, const Input *input) {
    return reach_is_identity(&input->reach[AXIS_X]) && reach_is_identity(&input->reach[AXIS_Y]) &&
           input->node->shape.width == consumer->shape.width &&
           input->node->shape.height == consumer->shape.height;
}

static bool can_fuse(const Node *consumer, const Input *input) {
    const Node *node = input->node;
    bool wraps = input->edge.mode == EDGE_WRAP && !stays_in_place(consumer, input);
    return !node->reader && !node->stored && !node->whole && !node->in_one_band && node->shape.channels > 0 &&
           !consumer->writer && !consumer->whole && !input->transposed && !input->region && !wraps &&
           stays_on_page(consumer, input);
}

static void add_up_costs(const Graph *graph, Facts *facts) {
    for (int i = 0; i < graph->node_count; i++) {
        const Node *node = graph->nodes[i];
        double inputs = 0;
        for (const Input *input = node->inputs; input < node->inputs + node->input_count; input++)
            if (can_fuse(node, input))
                inputs +=
                    facts[input->node->index].upstream_cost * samples_of(input->node) / samples_of(node);
        /* Branches that rejoin count their stem twice, so this needs a cap. */
        facts[i].upstream_cost = fmin(node->cost + inputs, 1e6);
    }
}

/* How far the input moves for each output row, and how many more rows than that a window holds. */
static void measure_rows(const Reach *reach, int outputs, double *advance, double *overlap) {
    int middle = outputs / 2;
    double window = range_length(reach_range(reach, (Range){middle, middle + 1}));
    *advance = outputs > 1
                   ? fabs(range_length(reach_range(reach, (Range){0, outputs})) - window) / (outputs - 1)
                   : window;
    *overlap = fmax(window - fmin(*advance, window), 0);
}

static void pass_to_input(Facts *facts, const Node *consumer, const Input *input) {
    const Facts *own = &facts[consumer->index];
    Facts *made = &facts[input->node->index];
    made->needed = true;
    made->stored |= !can_fuse(consumer, input) || (made->group && made->group != own->group);
    made->group = own->group;
    if (made->stored)
        return;
    double advance, overlap;
    measure_rows(&input->reach[AXIS_Y], consumer->shape.height, &advance, &overlap);
    /* Consumers that read far-apart rows would make every tile span the gap. */
    int middle = consumer->shape.height / 2;
    Range window = reach_range(&input->reach[AXIS_Y], (Range){middle, middle + 1});
    double drift = fabs((window.start + window.end - input->node->shape.height) / 2.0);
    if (made->rows > 0 && drift > 2 * advance + 2)
        overlap += drift;
    made->stored |= made->rows > 0 && input->reach[AXIS_Y].step < 0;
    made->rows = fmax(made->rows, fmax(own->rows * advance, 1e-3));
    made->halo = fmax(made->halo, own->halo * advance + overlap);
    made->shifted |= own->shifted || !stays_in_place(consumer, input);
}

static bool is_better_stored(const Node *node, const Facts *facts) {
    const Group *group = facts->group;
    bool other_grid = group->tile_width &&
                      (group->tile_width != node->block_width || group->tile_height != node->block_height);
    if (node->block_width && (facts->shifted || other_grid))
        return true;
    if (facts->halo / facts->rows * facts->upstream_cost > store_cost)
        return true;
    /* A steep shrink makes tiles too tall for any cache. */
    return facts->rows + facts->halo > 16 * fmax(typical_rows, facts->group->tile_height);
}

static void assign_groups(Plan *plan, Facts *facts) {
    Graph *graph = plan->graph;
    for (int i = graph->node_count - 1; i >= 0; i--) {
        const Node *node = graph->nodes[i];
        Facts *own = &facts[i];
        if (!own->needed && !node_is_sink(node))
            continue;
        if (node_is_sink(node) || own->stored || is_better_stored(node, own)) {
            *own = (Facts){.group = graph_alloc(graph, 1, sizeof(Group)), .rows = typical_rows};
            own->group->root = node;
            plan->group_count++;
        }
        if (node->block_width) {
            own->group->tile_width = node->block_width;
            own->group->tile_height = node->block_height;
            own->rows = node->block_height;
        }
        plan->group_of[i] = own->group;
        own->group->step_count++;
        for (int k = 0; k < node->input_count; k++)
            pass_to_input(facts, node, &node->inputs[k]);
    }
}

static void add_step(Plan *plan, Group *group, const Node *node, int *step_of) {
    if (!group->steps) {
        group->steps = graph_alloc(plan->graph, (size_t)group->step_count, sizeof(Step));
        group->step_count = 0;
    }
    int index = step_of[node->index] = group->step_count++;
    Feed *feeds = graph_alloc(plan->graph, (size_t)node->input_count, sizeof(Feed));
    group->steps[index] = (Step){.node = node, .feeds = feeds};
    for (int k = 0; k < node->input_count; k++) {
        int maker = node->inputs[k].node->index;
        if (plan->group_of[maker] == group) {
            feeds[k].step = step_of[maker];
            group->steps[step_of[maker]].last_use = index;
        } else {
            feeds[k].store = plan->group_of[maker];
        }
    }
}

void plan_fuse(Plan *plan) {
    Graph *graph = plan->graph;
    size_t count = (size_t)graph->node_count;
    Facts *facts = graph_alloc(graph, count, sizeof *facts);
    plan->group_of = graph_alloc(graph, count, sizeof(Group *));
    add_up_costs(graph, facts);
    assign_groups(plan, facts);

    int *step_of = graph_alloc(graph, count, sizeof *step_of);
    plan->groups = graph_alloc(graph, (size_t)plan->group_count, sizeof(Group *));
    for (int i = 0, groups = 0; i < graph->node_count; i++) {
        Group *group = plan->group_of[i];
        if (!group)
            continue;
        add_step(plan, group, graph->nodes[i], step_of);
        if (group->root == graph->nodes[i])
            plan->groups[groups++] = group;
    }
}

void group_regions(const Group *group, Region root, Region *regions) {
    for (int i = 0; i < group->step_count; i++)
        regions[i] = (Region){0};
    regions[group->step_count - 1] = root;
    for (int i = group->step_count - 1; i > 0; i--) {
        const Step *step = &group->steps[i];
        for (int k = 0; k < step->node->input_count && !region_is_empty(regions[i]); k++) {
            const Input *input = &step->node->inputs[k];
            Region *made = &regions[step->feeds[k].step];
            if (!step->feeds[k].store)
                *made = region_union(*made, input_hull(input, input_need(input, regions[i])));
        }
    }
}
