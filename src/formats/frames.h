/* Finding where each image of a stream ends, without decoding it. */
#pragma once

#include "os/input_file.h"

/* Copies the next PNG, JPEG or Netpbm image to the descriptor, and waits for nothing past its end. One that
 * is cut short is copied as far as it goes. False at the stream's end, or with `error` set. */
bool frame_copy(InputFile *stream, int to, Error *error);
