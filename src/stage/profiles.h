/* Colours from one profile to another. */
#pragma once

#include "stage/build.h"

Image image_in_srgb(Build *build, Image image);
/* In the profile of `model`, if that is RGB or CMYK; otherwise in sRGB, if it has colour. */
Image image_in_profile_of(Build *build, Image image, Image model);
