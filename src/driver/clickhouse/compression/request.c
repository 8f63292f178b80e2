/* Asks for zstd at its quickest level where the login allows, and else for ClickHouse's own frames. */
#include "driver/clickhouse/compression/request.h"

#include "driver/clickhouse/compression/frames.h"

#define ENABLE "enable_http_compression"
#define LEVEL "http_zlib_compression_level" /* it serves zstd too */
#define DEFAULT_LEVEL "3"
#define QUICK_LEVEL "1" /* the default takes nearly twice as long to save a few more percent */
#define FLUSHING_RELEASE 2510

WireCompression compression_find_best(const Profile *profile) {
    return profile_can_have(profile, ENABLE, "1") ? COMPRESSED_BY_HTTP : COMPRESSED_IN_FRAMES;
}

bool compression_flushes_blocks(const Profile *profile) {
    char *rest = NULL;
    guint64 year = g_ascii_strtoull(profile_value(profile, FACT_VERSION), &rest, 10);
    guint64 month = *rest == '.' ? g_ascii_strtoull(rest + 1, NULL, 10) : 0;
    return year * 100 + month >= FLUSHING_RELEASE && compression_find_best(profile) == COMPRESSED_BY_HTTP;
}

/* A value that the statement has put there stays. */
static void set_if_free(const Profile *profile, GString *url, const char *name, const char *value) {
    g_autofree char *pattern = g_strconcat("[?&]", name, "=", NULL);
    if (profile_can_have(profile, name, value) && !g_str_equal(profile_value(profile, name), value) &&
        !g_regex_match_simple(pattern, url->str, 0, 0))
        http_append_parameter(url, name, value);
}

void compression_ask_in_url(WireCompression compression, const Profile *profile, GString *url) {
    if (compression == COMPRESSED_IN_FRAMES)
        http_append_parameter(url, "compress", "1");
    if (compression != COMPRESSED_BY_HTTP || !profile)
        return;
    set_if_free(profile, url, ENABLE, "1");
    if (g_str_equal(profile_value(profile, LEVEL), DEFAULT_LEVEL))
        set_if_free(profile, url, LEVEL, QUICK_LEVEL);
}

void compression_ask_in_request(WireCompression compression, HttpRequest *request) {
    request->accepts_zstd = compression == COMPRESSED_BY_HTTP;
    request->unnamed_coding = compression == COMPRESSED_IN_FRAMES ? &clickhouse_frames : NULL;
}
