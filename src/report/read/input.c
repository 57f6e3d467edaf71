#include "src/report/read/input.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

talp_input talp_input_open(const char *path, FILE *file, size_t piece_size, talp_problem *problem) {
    return (talp_input){
        .path = path, .text = "", .problem = problem, .file = file, .piece_size = piece_size};
}

static size_t count_newlines(const char *text, size_t size) {
    /* Compilers vectorize a loop of fixed length. */
    enum { STEP = 128 };
    size_t count = 0;
    for (; size >= STEP; text += STEP, size -= STEP) {
        unsigned char found = 0;
        for (int at = 0; at < STEP; at++)
            found += text[at] == '\n';
        count += found;
    }
    while (size)
        count += text[--size] == '\n';
    return count;
}

size_t talp_input_line(talp_input *input, size_t offset) {
    if (offset >= input->counted)
        input->newlines += count_newlines(input->text + input->counted, offset - input->counted);
    else
        input->newlines -= count_newlines(input->text + offset, input->counted - offset);
    input->counted = offset;
    return input->newlines + 1;
}

bool talp_input_extend(talp_input *input, size_t *at) {
    if (!input->file)
        return false;
    /* One more byte stays, so that the text's last is in the window at the end. */
    size_t dropped = *at ? *at - 1 : 0;
    size_t kept = input->size - dropped;
    talp_input_line(input, dropped);
    input->counted = 0;
    *at -= dropped;
    if (kept)
        memmove(input->buffer, input->text + dropped, kept);

    /* A reader begins a value anew if the window ended in it, so the window must double. */
    size_t wanted = kept > input->piece_size ? kept : input->piece_size;
    input->text = input->buffer = talp_allocated(realloc(input->buffer, kept + wanted + 1));
    size_t got = fread(input->buffer + kept, 1, wanted, input->file);
    input->error = ferror(input->file) ? errno : 0;
    input->size = kept + strnlen(input->buffer + kept, got);
    input->buffer[input->size] = '\0';
    input->has_nul = input->size < kept + got;
    if (input->size < kept + wanted)
        input->file = NULL;
    return true;
}

bool talp_input_close(talp_input *input) {
    if (input->has_nul)
        talp_fail_at(input->problem, input->path, talp_input_line(input, input->size),
                     "a NUL byte: the file is binary, damaged or UTF-16; save it as UTF-8 text");
    else if (input->error)
        talp_fail_at(input->problem, input->path, 0, "%s", strerror(input->error));
    free(input->buffer);
    return !input->has_nul && !input->error;
}
