#include "examiner/snapshot/tar.h"

#include <string.h>

enum { BLOCK = 512, NAME_SIZE = 100 };

typedef struct {
    char name[NAME_SIZE];
    char mode[8];
    char owner[8];
    char group[8];
    char size[12];
    char time[12];
    char checksum[8];
    char type;
    char target[NAME_SIZE];
    char magic[8];
    char unused[247];
} Header;

_Static_assert(sizeof(Header) == BLOCK, "a header is one block");

enum { TYPE_FILE = '0', TYPE_LINK = '2', TYPE_LONG_TARGET = 'K', TYPE_LONG_NAME = 'L' };

static const char ZEROS[2 * BLOCK];

/* Zero-padded digits, then a NUL. */
static void put_octal(char *field, size_t width, uint64_t value) {
    field[width - 1] = '\0';
    for (size_t i = width - 1; i > 0; i--) {
        field[i - 1] = (char)('0' + value % 8);
        value /= 8;
    }
}

static void add_block(Buf *out, char type, const char *name, const char *target, unsigned mode,
                      uint64_t size, uint64_t time) {
    Header header = {.type = type, .magic = "ustar  "};
    memcpy(header.name, name, strnlen(name, NAME_SIZE));
    memcpy(header.target, target, strnlen(target, NAME_SIZE));
    put_octal(header.mode, sizeof header.mode, mode);
    put_octal(header.owner, sizeof header.owner, 0);
    put_octal(header.group, sizeof header.group, 0);
    put_octal(header.size, sizeof header.size, size);
    put_octal(header.time, sizeof header.time, time);

    /* The checksum is the sum of the header's bytes, with its own field counted as spaces. */
    memset(header.checksum, ' ', sizeof header.checksum);
    unsigned sum = 0;
    for (size_t i = 0; i < sizeof header; i++)
        sum += ((const unsigned char *)&header)[i];
    put_octal(header.checksum, sizeof header.checksum - 1, sum);
    buf_add(out, &header, sizeof header);
}

/* A long name goes in an entry of its own, as in GNU tar. Unlike pax, this format takes names as
 * bytes in no particular encoding. */
static void add_if_long(Buf *out, char type, const char *text) {
    const size_t size = strlen(text) + 1;
    if (size - 1 <= NAME_SIZE)
        return;
    add_block(out, type, "././@LongLink", "", 0644, size, 0);
    buf_add(out, text, size);
    tar_add_padding(out, size);
}

void tar_add_header(Buf *out, const TreeFile *file) {
    const bool is_link = file->kind == FILE_LINK;
    const char *target = is_link ? file->target : "";
    const char type = is_link ? TYPE_LINK : TYPE_FILE;
    const unsigned mode = file->kind == FILE_PLAIN ? 0644 : 0755;
    add_if_long(out, TYPE_LONG_TARGET, target);
    add_if_long(out, TYPE_LONG_NAME, file->path);
    add_block(out, type, file->path, target, mode, file->size, TAR_TIME);
}

void tar_add_padding(Buf *out, uint64_t size) {
    buf_add(out, ZEROS, (BLOCK - size % BLOCK) % BLOCK);
}

void tar_add_end(Buf *out) {
    buf_add(out, ZEROS, sizeof ZEROS);
}
