/* ClickHouse's own compression, which `compress=1` in the URL asks for. That is no setting, so any login may
 * have it. No header tells of it. */
#pragma once

#include "base/decompressor.h"

extern const Coding clickhouse_frames;

/* For a body that is text, compressed or not. If it is compressed, replaces it with the text, up to about
 * `limit` bytes, and says so. */
bool frames_unpack_text(Buffer *body, size_t limit);
