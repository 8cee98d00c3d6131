/* A quicker Huffman decoder for libjpeg. Entropy decoding is serial and most of the time that a JPEG takes,
 * and libjpeg's own looks only eight bits ahead and branches on every value. */
#pragma once

#include "io/jpeg/library.h"

/* Call after jpeg_start_decompress(), with a source that never suspends. Takes over a file of one Huffman
 * scan, and leaves any other to libjpeg. Damage gives the warnings that libjpeg gives. */
void jpeg_use_quick_huffman(j_decompress_ptr codec);
