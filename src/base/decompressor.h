/* Decompresses in bounded steps, since a few bytes can stand for gigabytes. One thread uses a decompressor at
 * a time. */
#pragma once

#include "base/buffer.h"

#include <stdbool.h>

typedef enum {
    STEP_WITHIN, /* the data may not end here */
    STEP_AT_END, /* it may, or another stream may follow */
    STEP_FAILED,
} StepOutcome;

/* One way to compress. */
typedef struct {
    void *(*create)(void); /* NULL for lack of memory */
    void (*free)(void *state);
    /* Appends a bounded amount to `out`, and sets `used` to how much of the input it is done with. */
    StepOutcome (*step)(void *state, const char *input, size_t length, size_t *used, Buffer *out);
} Coding;

/* By its name, as in a Content-Encoding header. NULL for NULL, or a name that is not known. */
const Coding *coding_find(const char *name);

/* Zeroed, it has no coding. The caller sets that, and then appends to `input`. */
typedef struct {
    const Coding *coding;
    Buffer input;
    size_t used; /* of the input */
    void *state;
    StepOutcome outcome; /* of the last step */
    bool has_more;       /* the coding may hold output that did not fit that step */
} Decompressor;

/* False if it can do no more without further input, or has failed. */
bool decompressor_step(Decompressor *decompressor, Buffer *out);

void decompressor_clear(Decompressor *decompressor);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Decompressor, decompressor_clear)
