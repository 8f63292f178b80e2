/* Runs a program that prints a secret. Nothing that it writes, nor any of its arguments, reaches
 * a message. */
#pragma once

#include "base/cancel.h"

/* Gives its output as UTF-8, for the caller to free. `label` stands for the program in messages. A NULL
 * environment is this process's. */
char *secret_command_run(char **arguments, char **environment, const char *label, Cancel *cancel,
                         GError **error);
