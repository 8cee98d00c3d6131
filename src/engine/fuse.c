/* Decides which nodes share tiles, and which are stored.
 *
 * A fused node is computed afresh for each tile of its group's root, while its samples are in the cache. That
 * saves writing them to a band and reading them back. But where a window lies between it and the root,
 * neighbouring tiles need some of the same rows, the halo, and each computes those again, along with all that
 * they are made from. So a node is fused for as long as the repeated work costs less than storing would.
 *
 * One pass forwards adds up what each node's samples cost to make. One pass backwards, from the sinks, lets
 * each node join the group of its consumers or become the root of a new one. Tile sizes are chosen only
 * later, so the halo is judged for a typical height. Only rows are counted, since tiles are usually far wider
 * than they are tall. */
#include <assert.h>
#include <math.h>

#include "engine/plan.h"

/* In Node.cost's units: writing a float to a band and reading it back, usually from another cache. */
static const double store_cost = 8;
/* Branches that rejoin count their stem twice, so a chain of them would double its cost at every link. */
static const double most_upstream_cost = 1e6;
/* The rows of a tile that fusion is judged for. */
static const double typical_rows = 48;
/* A steep shrink makes the tiles before it too tall for any cache. This is in heights of the root's tile. */
static const double tallest_tile = 16;
/* Keeps the halo's share finite where all output rows read the same input rows. */
static const double fewest_rows = 1e-3;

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

static bool stays_in_place(const Node *consumer, const Input *input) {
    return reach_is_identity(&input->reach[AXIS_X]) && reach_is_identity(&input->reach[AXIS_Y]) &&
           input->node->shape.width == consumer->shape.width &&
           input->node->shape.height == consumer->shape.height;
}

static bool is_always_stored(const Node *node) {
    return node->reader || node->stored || node->whole || node->in_one_band || node->shape.channels == 0;
}

static bool can_fuse(const Node *consumer, const Input *input) {
    if (is_always_stored(input->node) || consumer->writer || consumer->whole)
        return false;
    /* The sizes of a group's buffers are measured along each axis apart, so the axes must not mix. */
    if (input->transposed || input->region)
        return false;
    /* A tile at one side would need the opposite side too, and its rectangle would span the image. */
    if (input->edge.mode == EDGE_WRAP && !stays_in_place(consumer, input))
        return false;
    /* All of a group's steps work on one page. */
    return input_stays_on_page(input, consumer);
}

static void add_up_costs(const Graph *graph, Facts *facts) {
    for (int i = 0; i < graph->node_count; i++) {
        const Node *node = graph->nodes[i];
        double inputs = 0;
        for (const Input *input = node->inputs; input < node->inputs + node->input_count; input++)
            if (can_fuse(node, input))
                inputs +=
                    facts[input->node->index].upstream_cost * samples_of(input->node) / samples_of(node);
        facts[i].upstream_cost = fmin(node->cost + inputs, most_upstream_cost);
    }
}

/* How a consumer goes down its input, in the input's rows. */
typedef struct {
    double advance; /* for each output row, on average */
    double overlap; /* that the windows of two neighbouring output rows share */
    double drift;   /* from the middle of the input to that of the middle output's window */
} Pace;

static Pace pace_of(const Node *consumer, const Input *input) {
    const Reach *reach = &input->reach[AXIS_Y];
    int outputs = consumer->shape.height, middle = outputs / 2;
    Range window = reach_range(reach, (Range){middle, middle + 1});
    double height = range_length(window), advance = height;
    if (outputs > 1)
        advance = fabs(range_length(reach_range(reach, (Range){0, outputs})) - height) / (outputs - 1);
    return (Pace){advance, fmax(height - advance, 0),
                  fabs((window.start + window.end - input->node->shape.height) / 2.0)};
}

/* Tells an input what one more of its consumers needs of it. */
static void pass_to_input(Facts *facts, const Node *consumer, const Input *input) {
    const Facts *own = &facts[consumer->index];
    Facts *made = &facts[input->node->index];
    bool is_shared = made->needed;
    made->needed = true;
    /* A node belongs to one group, so one that two groups read is stored. */
    if (!can_fuse(consumer, input) || (is_shared && made->group != own->group))
        made->stored = true;
    made->group = own->group;
    if (made->stored)
        return;

    /* A step makes one rectangle for all its consumers. If this one reads rows far from the others', every
     * tile spans the gap; if it reads upside down, the gap grows to the whole image. */
    Pace pace = pace_of(consumer, input);
    if (is_shared && pace.drift > 2 * pace.advance + 2)
        pace.overlap += pace.drift;
    if (is_shared && input->reach[AXIS_Y].step < 0)
        made->stored = true;

    made->rows = fmax(made->rows, fmax(own->rows * pace.advance, fewest_rows));
    made->halo = fmax(made->halo, own->halo * pace.advance + pace.overlap);
    if (own->shifted || !stays_in_place(consumer, input))
        made->shifted = true;
}

static bool is_better_stored(const Node *node, const Facts *facts) {
    const Group *group = facts->group;
    /* A node with a grid of its own can be fused only if the whole group can follow that grid. */
    bool other_grid = group->tile_width &&
                      (group->tile_width != node->block_width || group->tile_height != node->block_height);
    if (node->block_width && (facts->shifted || other_grid))
        return true;
    if (facts->halo / facts->rows * facts->upstream_cost > store_cost)
        return true;
    return facts->rows + facts->halo > tallest_tile * fmax(typical_rows, group->tile_height);
}

/* Nodes come after their inputs, so going backwards all of a node's consumers are settled before it is. */
static void assign_groups(Plan *plan, Facts *facts) {
    Graph *graph = plan->graph;
    for (int i = graph->node_count - 1; i >= 0; i--) {
        const Node *node = graph->nodes[i];
        Facts *own = &facts[i];
        if (!own->needed && !node_is_sink(node))
            continue;
        if (node_is_sink(node) || own->stored || is_better_stored(node, own)) {
            /* A root's tiles do not overlap, so the halo starts again from nothing. */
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
            assert(feeds[k].store->root == node->inputs[k].node);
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
