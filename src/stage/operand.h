/* A second image beside a stage's input. */
#pragma once

#include "stage/build.h"

/* The decoded image of a PARAM_OPERAND. A number makes a flat one, with the traits of `in`. */
Image operand_image(Build *build, const Arg *operand, Image in);
/* Fails if the two have one size, and come from maps of different ground. */
void operand_check_map(Build *build, Image operand, Image in);
/* Reads `operand` as floats beside `in`. A length of 1 is repeated along its axis. Fails on any other
 * mismatch but one channel against many, which the tile function broadcasts. */
Input operand_input(Build *build, Image operand, Image in);
/* An operand without its alpha, and 0 where it is missing, of one channel or, if `per_channel`, as many as
 * `in`. */
Image operand_as_mask(Build *build, const Arg *operand, Image in, bool per_channel);
Input operand_mask(Build *build, const Arg *operand, Image in, bool per_channel); /* the same, beside `in` */
/* An operand of one channel, with the numbers that it stores. */
Image operand_labels(Build *build, const Arg *operand, Image in);

/* The operand's white, where a value of the input's own scale counts as it stands. */
double operand_white(Values theirs, Values ours);
/* What the input's white is among the operand's samples, for sums and differences. */
double operand_matching_white(Values theirs, Values ours);
