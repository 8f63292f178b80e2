/* Chooses the rows that a profile describes. */
#pragma once

#include "catalog/profile/table_profile.h"
#include "catalog/profile/tally.h"

/* Sets the profile's sample, of at most `rows`. `tally` gets those rows' fetched columns, unless there are
 * none or they cannot be had soon. It may leave the profile `is_uncounted`. */
bool sampler_take(TableProfile *profile, uint64_t rows, const Access *access, Tally **tally, GError **error);

/* Takes the first rows as the sample, and finds out whether there are more. */
bool sampler_count(TableProfile *profile, uint64_t rows, const Access *access, GError **error);
