/* Finds the islands. A node joins that of its readers if they all have the same one, and else ends its own.
 */
#include "device/island.h"

enum { ON_CPU = -1 };

typedef struct {
    bool is_refused;
    int section; /* only nodes of one section share an island */
    /* Of the last node of an island, once it is settled: */
    Island *island;
    int member_count;
} Verdict;

/* What one pass over the graph finds. An island goes by the index of its last node. */
typedef struct {
    bool is_needed, is_stored;
    int island, readers_island;
    int first_member, next_member;
    int cpu_stage; /* of a reader on the CPU, or 0 */
} Membership;

typedef struct {
    Graph *graph;
    Device *device;
    const Warnings *warnings;
    Verdict *verdicts;
    Membership *found;
    Node **members; /* of the island at hand */
    int sections;
    bool has_warned;
} Survey;

static void join_islands(Survey *survey) {
    const Graph *graph = survey->graph;
    Membership *found = memset(survey->found, 0, graph->node_count * sizeof *found);
    for (int i = graph->node_count - 1; i >= 0; i--) {
        const Node *node = graph->nodes[i];
        Membership *own = &found[i];
        own->island = ON_CPU;
        if (!own->is_needed && !node_is_sink(node))
            continue;
        if (!survey->verdicts[i].is_refused && node_has_program(definition_of(node))) {
            node = definition_of(node);
            bool joins = !own->is_stored &&
                         survey->verdicts[own->readers_island].section == survey->verdicts[i].section;
            own->island = joins ? own->readers_island : i;
            own->next_member = joins ? found[own->island].first_member : ON_CPU;
            found[own->island].first_member = i;
        }
        for (const Input *input = node->inputs; input < node->inputs + node->input_count; input++) {
            Membership *read = &found[input->node->index];
            read->is_stored |=
                own->island == ON_CPU || (read->is_needed && read->readers_island != own->island);
            read->readers_island = own->island;
            read->cpu_stage = own->island == ON_CPU ? node->stage : read->cpu_stage;
            read->is_needed = true;
        }
    }
}

static bool only_moves(const Node *node) {
    bool resamples = false;
    for (Axis axis = AXIS_X; node->kind == NODE_MOVE && axis < AXIS_COUNT; axis++)
        resamples |= node->inputs->reach[axis].first || node->inputs->reach[axis].step > 1;
    return node->kind == NODE_CHANNELS || (node->kind == NODE_MOVE && !resamples);
}

/* Moves, conversions and the light steps by which a stage prepares its work on the CPU cost less than their
 * journey.
 */
static bool is_worth_the_journey(const Survey *survey, int count) {
    int cpu_stage = survey->found[survey->members[count - 1]->index].cpu_stage;
    for (int i = 0; i < count; i++) {
        const Node *node = definition_of(survey->members[i]);
        if (node_has_window(node) || node->kind == NODE_RESAMPLE || node->kind == NODE_FORMULA ||
            (node->stage > 0 && node->stage != cpu_stage && !only_moves(node)))
            return true;
    }
    return false;
}

static void refuse(Survey *survey, Node *const *nodes, int count, const char *cause) {
    for (int i = 0; i < count; i++) {
        survey->verdicts[nodes[i]->index].is_refused = true;
        if (cause && nodes[i]->stage_name && !survey->has_warned) {
            survey->has_warned = true;
            warning(survey->warnings, "%s: %s: a step runs on the CPU, since it needs more than %s",
                    survey->graph->file, nodes[i]->stage_name, cause);
        }
    }
}

/* Between the sweeps that have halos, where it has several. */
static bool split(Survey *survey, const Island *island, int count, bool must) {
    int windows = 0, seen = 0, last = island->sweep_count / 2 - 1;
    for (int i = 0; i < island->sweep_count; i++)
        windows += island->sweeps[i].launch.has_window;
    for (int i = 0; windows > 1 && seen < windows / 2; i++)
        seen += island->sweeps[last = i].launch.has_window;
    if (last < 0 || (windows < 2 && !must))
        return false;
    survey->sections++;
    for (int i = 0;
         i < count && survey->members[i]->index <= island->values[island->sweeps[last].value].node->index;
         i++)
        survey->verdicts[survey->members[i]->index].section = survey->sections;
    return true;
}

/* False if the islands must be found again. */
static bool settle(Survey *survey, int last) {
    Verdict *verdict = &survey->verdicts[last];
    int count = 0;
    for (int i = survey->found[last].first_member; i != ON_CPU; i = survey->found[i].next_member)
        survey->members[count++] = survey->graph->nodes[i];
    if (verdict->island && verdict->member_count == count)
        return true;
    if (!is_worth_the_journey(survey, count)) {
        refuse(survey, survey->members, count, NULL);
        return false;
    }
    Node *unfit;
    Island *island = island_new(survey->graph, survey->device, survey->members, count, &unfit);
    if (!island) {
        refuse(survey, &unfit, 1, "the OpenCL device's local memory");
        return false;
    }
    Fit fit = island_cut(survey->graph, island);
    if (fit != ISLAND_FITS && split(survey, island, count, fit == ISLAND_TOO_LARGE))
        return false;
    if (fit == ISLAND_TOO_LARGE) {
        refuse(survey, survey->members, count, "the OpenCL device's memory, or its share of --max-memory");
        return false;
    }
    verdict->island = island;
    verdict->member_count = count;
    return true;
}

void device_take_over(Device *device, Graph *graph, const Warnings *warnings) {
    int count = graph->node_count;
    Survey survey = {graph,
                     device,
                     warnings,
                     graph_alloc(graph, (size_t)count, sizeof(Verdict)),
                     graph_alloc(graph, (size_t)count, sizeof(Membership)),
                     graph_alloc(graph, (size_t)count, sizeof(Node *))};
    for (bool is_settled = false; !is_settled;) {
        join_islands(&survey);
        is_settled = true;
        for (int i = 0; i < count; i++)
            is_settled &= survey.found[i].island != i || settle(&survey, i);
    }
    for (int i = count - 1; i >= 0; i--)
        if (survey.found[i].island == i)
            island_install(graph, survey.verdicts[i].island);
}
