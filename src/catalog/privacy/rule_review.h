/* Holds rules up to a source's catalog, for the person who wrote them. For one thread. */
#pragma once

#include "source/source.h"

typedef struct RuleReview RuleReview;

RuleReview *rule_review_new(void);
void rule_review_free(RuleReview *review);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RuleReview, rule_review_free)

/* Matches each of the PrivacyRules with all the source's columns. A rule that several sources share needs a
 * match in only one. */
bool rule_review_read(RuleReview *review, Source *source, const GPtrArray *rule_sets, const Access *access,
                      GError **error);

/* A sentence for each rule that matches nothing, or that has two meanings, and for each source whose server
 * cannot keep rules. */
GPtrArray *rule_review_doubts(const RuleReview *review);

/* Rules for the database's unprotected columns that are named like secrets or personal data, as members of a
 * source's JSON object. It is empty if there are none. */
char *rule_review_suggest(Source *source, const char *database, const Access *access, GError **error);
