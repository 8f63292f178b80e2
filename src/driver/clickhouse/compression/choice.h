/* Decides whether a statement's answer is to be compressed. That pays on a long or narrow link, and costs
 * time on any other. A tunnel or a proxy makes every server look near, so the link is measured. */
#pragma once

#include "driver/clickhouse/connection.h"

/* Sets `compression` in the submission. It may first ask the server up to two questions, each at most once
 * for a connection. */
bool clickhouse_choose_compression(Submission *submission, const Query *query, GError **error);
