/* Tells by its name that a column probably holds secrets, or tells of a person. Any thread may call these. */
#pragma once

#include <stdbool.h>

/* True for `password`, `PasswordHash` and `stripe_api_key`, and false for `password_changed_at`. */
bool secret_names_match(const char *column);

/* The same for what tells of a person: `email`, `c_phone`, `LastName`. */
bool secret_names_match_personal(const char *column);
