/* ClickHouse's compressed frames. An input is a method, two bytes of size, and what one frame holds. */
#include "driver/clickhouse/compression/frames.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 3)
        return 0;
    uint32_t stated = GUINT32_TO_LE((uint32_t)size - 3 + 9);
    g_auto(Decompressor) frames = {.coding = &clickhouse_frames};
    buffer_append(&frames.input, (uint8_t[17]){[16] = data[0]}, 17);
    buffer_append(&frames.input, &stated, sizeof stated);
    buffer_append(&frames.input, (uint8_t[4]){data[1], data[2]}, 4);
    buffer_append(&frames.input, data + 3, size - 3);
    g_auto(Buffer) plain = {0};
    if (decompressor_step(&frames, &plain))
        g_assert_cmpuint(plain.length, ==, data[1] | data[2] << 8);
    return 0;
}
