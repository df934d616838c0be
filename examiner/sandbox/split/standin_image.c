#include "examiner/sandbox/split/standin_image.h"

#include <stdint.h>

/* The Makefile sets STANDIN_FILE. */
__asm__(".pushsection .rodata\n"
        "image_start: .incbin \"" STANDIN_FILE "\"\n"
        "image_end: .balign 8\n"
        "image_size: .quad image_end - image_start\n"
        ".popsection");

extern const char image_start[] __attribute__((visibility("hidden")));
extern const uint64_t image_size __attribute__((visibility("hidden")));

const void *standin_image(void) {
    return image_start;
}

size_t standin_image_size(void) {
    return image_size;
}
