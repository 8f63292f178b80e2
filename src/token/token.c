/* Counts tokens: it cuts the text into pieces (split.h), and counts each by byte-pair merging (merge.h).
 * Exports repeat the same pieces, so their counts are cached. */
#include "token/token.h"

#include "base/limits.h"
#include "base/vector.h"
#include "token/merge.h"
#include "token/split.h"

#define CACHE_BITS 16
#define CACHED_BYTES_MAX 15

/* A piece of up to 15 bytes, padded with zeros. The last byte has its length in the low four bits, and its
 * count of tokens in the high four. */
typedef struct {
    uint64_t low, high;
} CachedCount;

struct TokenCounter {
    CachedCount cache[1 << CACHE_BITS];
    Buffer room;
};

TokenCounter *token_counter_new(void) {
    return g_new0(TokenCounter, 1);
}

void token_counter_free(TokenCounter *counter) {
    if (!counter)
        return;
    buffer_clear(&counter->room);
    g_free(counter);
}

static inline bool has_crossing(uint32_t left, uint32_t right) {
    size_t bit = crossing_bit(left, right);
    return token_tables.crossings[bit / 8] >> bit % 8 & 1;
}

/* Whether some token might hold bytes of both characters. If none does, the two sides can be
 * counted apart. */
static inline bool may_join(const char *boundary, size_t left_length, size_t right_length) {
    uint32_t left = token_pack(boundary - left_length, left_length), last = token_pack(boundary - 1, 1);
    uint32_t right = token_pack(boundary, right_length), first = token_pack(boundary, 1);
    return (int)has_crossing(left, right) | (int)has_crossing(left, first) | (int)has_crossing(last, right) |
           (int)has_crossing(last, first);
}

/* The length up to the first boundary that no token crosses. Scripts without spaces have long pieces that
 * never repeat, but these parts do, and so can be cached. */
static inline size_t first_part(const char *piece, size_t length) {
    size_t left = token_character_length(*piece);
    for (size_t at = left; at < length; at += left) {
        size_t right = token_character_length(piece[at]);
        if (left + right > 2 && right <= length - at && !may_join(piece + at, left, right))
            return at;
        left = right;
    }
    return length;
}

static size_t count_by_merging(TokenCounter *counter, const char *piece, size_t length) {
    /* Merging a token's own bytes gives that token, for every token of this vocabulary. */
    return merge_is_token(piece, length) ? 1 : merge_count(piece, length, &counter->room);
}

/* `readable` bytes may be read at `piece`. */
static inline size_t count_part(TokenCounter *counter, const char *piece, size_t length, size_t readable) {
    if (length > CACHED_BYTES_MAX)
        return count_by_merging(counter, piece, length);
    CachedCount key = {0};
    if (G_LIKELY(readable >= VECTOR_BYTES)) {
        const Vector places = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
        vector_store(&key, vector_load(piece) & (Vector)(places < (uint8_t)length));
    } else {
        memcpy(&key, piece, length);
    }
    key.high |= (uint64_t)length << 56;
    CachedCount *entry =
        &counter->cache[(token_mix(key.low) ^ key.high) * HASH_MULTIPLIER >> (64 - CACHE_BITS)];
    if (G_UNLIKELY(entry->low != key.low || entry->high << 4 != key.high << 4))
        *entry = (CachedCount){key.low, key.high | (uint64_t)count_by_merging(counter, piece, length) << 60};
    return entry->high >> 60;
}

static size_t count_long_piece(TokenCounter *counter, const char *piece, const char *piece_end,
                               const char *end) {
    size_t count = 0;
    while (piece < piece_end) {
        size_t length = first_part(piece, (size_t)(piece_end - piece));
        count += count_part(counter, piece, length, (size_t)(end - piece));
        piece += length;
    }
    buffer_recycle(&counter->room, MEBIBYTE);
    return count;
}

/* Exports are mostly ASCII digits and lone symbols between them. Each such symbol, and each three digits
 * of a run, is one token, so a vector of them is counted at once. Returns the bytes taken, which end with
 * a symbol that a digit follows, and may be none. */
static inline size_t count_numbers(const char *at, size_t *count) {
    Vector bytes = vector_load(at);
    unsigned digits = vector_top_bits((Vector)((Vector)(bytes - '0') < 10));
    unsigned symbols = vector_top_bits((Vector)((Vector)(bytes - ' ') < 32)) & ~digits & digits >> 1;
    unsigned plain = (unsigned)__builtin_ctz(~(digits | symbols));
    symbols &= vector_first_bits(plain);
    if (!symbols)
        return 0;
    unsigned taken = 32 - (unsigned)__builtin_clz(symbols);
    digits &= vector_first_bits(taken);
    unsigned starts = symbols, run_goes_on = digits & digits << 1 & digits << 2 & digits << 3;
    for (unsigned group = digits & ~(digits << 1); group; group = group << 3 & run_goes_on)
        starts |= group;
    *count += (size_t)__builtin_popcount(starts);
    return taken;
}

size_t token_count(TokenCounter *counter, const char *text, size_t length) {
    size_t count = 0;
    for (const char *at = text, *end = text + length; at < end;) {
        size_t taken = (uint8_t)(*at - '0') < 10 && end - at >= VECTOR_BYTES ? count_numbers(at, &count) : 0;
        if (taken) {
            at += taken;
            continue;
        }
        const char *piece_end = split_piece(at, end);
        taken = (size_t)(piece_end - at);
        count += taken <= CACHED_BYTES_MAX ? count_part(counter, at, taken, (size_t)(end - at))
                                           : count_long_piece(counter, at, piece_end, end);
        at = piece_end;
    }
    return count;
}
