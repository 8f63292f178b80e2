/* This file converts a UTF-16 value to UTF-8, straight into a batch. */
#include "driver/odbc/utf16.h"

#define SHORT_UNITS (64 * KIBIBYTE)

/* No fewer bytes than the text needs. Long text is counted, so that it takes no more memory than it must. */
static size_t room_for(const uint16_t *units, size_t count) {
    if (count <= SHORT_UNITS)
        return count * 3;
    size_t bytes = count;
    for (size_t i = 0; i < count; i++) {
        bool ends_pair = i > 0 && (units[i] & 0xFC00) == 0xDC00 && (units[i - 1] & 0xFC00) == 0xD800;
        bytes += ends_pair ? 0 : (size_t)(units[i] >= 0x80) + (units[i] >= 0x800);
    }
    return bytes;
}

/* g_utf16_to_utf8 would stop at a NUL, fail on half a pair, and allocate for each cell. */
bool utf16_set_cell(Batch *batch, Column *column, const uint16_t *units, size_t count, GError **error) {
    size_t room = room_for(units, count);
    if (!batch_admit(batch, room, error))
        return false;
    char *at = buffer_reserve(&batch->bytes, room);
    for (size_t i = 0; i < count; i++) {
        gunichar character = units[i];
        if (character < 0x80) {
            *at++ = (char)character;
            continue;
        }
        if ((character & 0xFC00) == 0xD800 && i + 1 < count && (units[i + 1] & 0xFC00) == 0xDC00)
            character = 0x10000 + ((character & 0x3FF) << 10 | (units[++i] & 0x3FF));
        at += g_unichar_to_utf8(character, at);
    }
    return batch_admit_written(batch, column, CELL_TEXT, at, error);
}
