/* Turning stages into a graph, for one run of one input's pages. */
#pragma once

#include "stage/build.h"

/* Builds run `run` of `reader`, which messages call `file`. `build` must not move, and needs build_free()
 * whatever the result. With several runs it may be repeated on one reader, until that is read. */
bool build_graph(Build *build, const Chain *chain, Reader *reader, int run, const char *file,
                 const BuildOptions *options, Error *error);
void build_free(Build *build);

/* For filters: */

Image build_chain(Build *build, const Chain *chain, Image in);
/* The image of a PARAM_OPERAND that is a file or a branch. */
Image build_operand(Build *build, const Arg *operand, Image in);
/* Reads `operand` as floats beside `in`: one page serves all pages. Fails on any other mismatch but one
 * channel against many, which the tile function broadcasts. */
Input build_operand_input(Build *build, Image operand, Image in);
