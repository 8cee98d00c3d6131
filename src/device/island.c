/* From nodes to values, and to the sweeps that make them. */
#include "device/island.h"

#include "device/texts.h"

/* An iteration uses the same few weights again and again. */
enum { SWEEPS_LOOKED_BACK = 32 };

static void add_values(Graph *graph, Island *island, Node *const *nodes, int count) {
    int span = nodes[count - 1]->index + 1, inputs = 0;
    int *numbers = graph_alloc(graph, (size_t)span, sizeof *numbers); /* by node: its value, plus 1 */
    for (int i = 0; i < count; i++) {
        numbers[nodes[i]->index] = NO_VALUE;
        inputs += definition_of(nodes[i])->input_count;
    }
    island->values = graph_alloc(graph, (size_t)count + inputs, sizeof(Value));
    for (int i = 0; i < count; i++)
        for (int k = 0; k < definition_of(nodes[i])->input_count; k++) {
            Node *read = definition_of(nodes[i])->inputs[k].node;
            if (numbers[read->index] == 0) {
                island->values[island->value_count++].node = read;
                numbers[read->index] = island->upload_count = island->value_count;
            }
        }
    for (int i = 0; i < count; i++) {
        const Node *node = definition_of(nodes[i]);
        int *read = graph_alloc(graph, (size_t)node->input_count, sizeof *read), own = island->value_count++;
        for (int k = 0; k < node->input_count; k++) {
            Value *input = &island->values[read[k] = numbers[node->inputs[k].node->index] - 1];
            input->readers += input->last_reader != own;
            input->last_reader = own;
        }
        bool is_viewed = node->kind == NODE_MOVE && node->inputs->edge.mode != EDGE_CONSTANT && i < count - 1;
        island->values[own] = (Value){nodes[i], read, .is_viewed = is_viewed};
        numbers[nodes[i]->index] = island->value_count;
    }
    graph_discard(graph, numbers);
}

/* By value: the one whose samples it takes as they are made, or NO_VALUE. */
static int *find_leaders(Graph *graph, const Island *island) {
    int *leaders = graph_alloc(graph, (size_t)island->value_count, sizeof *leaders);
    memset(leaders, NO_VALUE, island->value_count * sizeof *leaders);
    for (int v = island->upload_count; v < island->value_count; v++) {
        const Value *value = &island->values[v];
        if (!value->is_viewed && value->readers == 1 &&
            node_can_follow(definition_of(island->values[value->last_reader].node), value->node))
            leaders[value->last_reader] = v;
    }
    return leaders;
}

static DeviceProgram *program_of(Graph *graph, Device *device, const char *text) {
    DeviceProgram *program = device_program(device, text);
    if (!program)
        graph_fail(graph, "out of memory");
    return program;
}

static void keep_data(Island *island, Sweep *sweep, const Draft *draft) {
    const Buffer *data = draft->data;
    int own = (int)(sweep - island->sweeps);
    sweep->launch.data_words = data->size / WORD;
    for (sweep->data_of = int_max(own - SWEEPS_LOOKED_BACK, 0); sweep->data_of < own; sweep->data_of++) {
        const Sweep *other = &island->sweeps[sweep->data_of];
        if (data->size > 0 && other->launch.data_words == sweep->launch.data_words &&
            memcmp(other->launch.data, data->data, data->size) == 0) {
            sweep->launch.data = other->launch.data;
            sweep->data_of = other->data_of;
            return;
        }
    }
    sweep->launch.data = graph_copy(draft->graph, data->data, data->size);
}

/* `chain` is `count` values, each the leader of the next. */
static bool add_sweep(Island *island, Draft *draft, const int *chain, int count) {
    const Node **nodes = graph_alloc(draft->graph, (size_t)count, sizeof *nodes);
    for (int i = 0; i < count; i++)
        nodes[i] = island->values[chain[i]].node;
    if (!launch_write(draft, nodes, count))
        return false;
    Sweep *sweep = &island->sweeps[island->sweep_count++];
    *sweep = (Sweep){draft->launch, chain[0], chain[count - 1]};
    sweep->launch.program = program_of(draft->graph, island->device, draft->text->data);
    keep_data(island, sweep, draft);
    for (int i = 0, source = 0; i < count; i++) {
        sweep->cost += nodes[i]->cost;
        for (int k = 0; k < definition_of(nodes[i])->input_count; k++)
            sweep->launch.sources[source++].value = island->values[chain[i]].inputs[k];
    }
    if (sweep_transforms(sweep)) {
        island->pack = program_of(draft->graph, island->device, pack_text);
        island->pass = program_of(draft->graph, island->device, transform_text);
    }
    return true;
}

Island *island_new(Graph *graph, Device *device, Node *const *nodes, int count, Node **unfit) {
    Island *island = graph_alloc(graph, 1, sizeof *island);
    island->device = device;
    add_values(graph, island, nodes, count);
    island->sweeps = graph_alloc(graph, (size_t)count, sizeof(Sweep));
    const int *leaders = find_leaders(graph, island);
    int *chain = graph_alloc(graph, (size_t)count, sizeof *chain);
    Buffer *buffers = graph_buffers(graph, 2);
    Draft draft = {graph, device_limits(device), &buffers[0], &buffers[1]};
    for (int v = island->upload_count; v < island->value_count; v++) {
        const Value *value = &island->values[v];
        if (value->is_viewed || (value->readers == 1 && leaders[value->last_reader] == v))
            continue;
        int first = count;
        for (int link = v; link != NO_VALUE; link = leaders[link])
            chain[--first] = link;
        *unfit = island->values[chain[first]].node;
        if (!add_sweep(island, &draft, chain + first, count - first))
            return NULL;
    }
    return island;
}
