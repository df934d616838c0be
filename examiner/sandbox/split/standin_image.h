/* The stand-in program (standin/), carried inside warrant so that warrant is one file. */
#pragma once

#include <stddef.h>

const void *standin_image(void);
size_t standin_image_size(void);
