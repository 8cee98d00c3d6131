/* A store's chunks, as a graph's source and as its sink. A chunk is many pages deep and is coded whole, so
 * both work on slabs (see slab.h), a chunk to a tile. The engine then decodes each chunk once, keeps only
 * what a plan needs of it, and shares the chunks among its workers. */
#pragma once

#include "base/box.h"
#include "engine/graph.h"

/* The image of a section with chunks. Slabs of more than `most_bytes` are made thinner, which decodes their
 * chunks again. The node's one input is the node that decodes. */
Node *chunk_source(Graph *graph, const Reader *reader, const Section *section, size_t most_bytes);
/* When the chunks behind a box of that input last changed. */
Moment chunk_source_changed_at(const Node *slabs, ImageBox box);

/* Sends `node` to a store whose section has begun. The sink's slices count slabs. */
Node *chunk_sink(Graph *graph, Node *node, const ImageInfo *info, Writer *writer, const PieceLayout *layout);
