/* A reply made of a head, items and a tail, which drops its last items to fit a reply line and a number
 * of tokens. The user appends the head to `out`, then each item, marking where it begins. For one thread. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "data/schema.h"
#include "driver/receipt.h"
#include "token/token.h"

#include <jansson.h>

/* Why items are missing. */
typedef enum {
    CUT_NONE,
    CUT_COUNT, /* the tool's own cap */
    CUT_TOKENS,
    CUT_BYTES,
} Cut;

typedef struct Reply Reply;

/* Appends the tail that follows the first `count` items. Called for several counts. */
typedef void ReplyTail(const Reply *reply, Buffer *out, size_t count, Cut cut);

struct Reply {
    Buffer *out;
    uint64_t max_tokens; /* 0 is no limit */
    bool counts_bytes;   /* at four to a token too, as hosts reckon when they cut a reply */
    bool is_plain;       /* text that is sent once; else JSON, which is sent again as a string */
    ReplyTail *tail;
    const void *data; /* for the tail */
    Receipt *receipt; /* optional: its members close the JSON object */

    Buffer starts; /* of size_t: where each item begins */
    size_t count;
    size_t measured_length;
    Cut overflow; /* why an item was turned away */
    TokenCounter *counter;
};

void reply_clear(Reply *reply);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reply, reply_clear)

/* Call before appending each item; it adds the comma that JSON needs. False if what is there is too long
 * already, so that no further item could be kept. */
bool reply_start_item(Reply *reply);

/* reply_start_item, then the value, which it takes. If that is an object that would use over half of the
 * tokens, its long texts and lists are shortened. */
bool reply_add_json(Reply *reply, json_t *value);

/* Keeps as many items as fit, leaves their number in `count`, and appends the tail. `cut` says whether
 * items were left out before. Fails if not even the head and tail fit. */
bool reply_finish(Reply *reply, Cut cut, GError **error);

/* The limit that a text would pass, or CUT_NONE. */
Cut reply_measure(Reply *reply, const char *text, size_t length);

/* The same for what is in `out`, if the tail for `count` items followed. It changes nothing. */
Cut reply_try(Reply *reply, size_t count, Cut cut);

/* A copy of an error's text with as much of its middle left out as it takes to fit. */
char *reply_fit_message(Reply *reply, const char *message);

/* For CUT_TOKENS and CUT_BYTES, appends a sentence such as "Cut to fit max_tokens=500." */
void reply_append_reason(const Reply *reply, Buffer *out, Cut cut);

/* The tail of a JSON object that ends with the array of items. `data` is what to do about a cut. */
ReplyTail reply_close_list;

/* An object with the receipt's `notes` and `bytes_billed`, each only if there is something to say. */
json_t *reply_describe_receipt(Receipt *receipt);
#define PROPERTIES_OF_A_RECEIPT \
    {"notes", PROPERTY_STRING, .is_list = true}, { \
        "bytes_billed", .type = PROPERTY_INTEGER \
    }

/* Appends the value, which it takes, as compact JSON. */
void reply_append_json(Buffer *out, json_t *value);

void reply_append_format(Buffer *out, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Appends `"columns":[…],"types":[…]`. */
void reply_append_columns(Buffer *out, const Schema *schema);
