/* Child processes on Windows. Each is in a job that only this process holds, and that kills when
 * it closes. */
#include "os/child.h"

#include "os/windows/native.h"

#define WAIT_MILLISECONDS 20 /* an anonymous pipe cannot be waited for */
#define READ_BYTES 65536

struct OsChild {
    HANDLE job, process, stream;
};

/* The system's own search would begin in the working directory. GLib tries the extensions of PATHEXT. */
static char *find_program(const char *name) {
    if (g_path_is_absolute(name))
        return g_find_program_in_path(name);
    g_auto(GStrv) folders = g_strsplit(g_getenv("PATH") ?: "", G_SEARCHPATH_SEPARATOR_S, -1);
    char *found = NULL;
    for (char **folder = folders; *folder && !found; folder++) {
        g_autofree char *path = g_build_filename(*folder, name, NULL);
        found = g_path_is_absolute(path) ? g_find_program_in_path(path) : NULL;
    }
    return found;
}

/* The C library halves the backslashes that come before a quote. */
static void append_argument(GString *line, const char *argument) {
    g_string_append(line, line->len ? " " : "");
    if (*argument && !strpbrk(argument, " \t\n\"&|<>^(),;")) {
        g_string_append(line, argument);
        return;
    }
    g_string_append_c(line, '"');
    for (const char *at = argument; *at; at++) {
        char after_backslashes = at[strspn(at, "\\")];
        if (after_backslashes == '"' || !after_backslashes)
            g_string_append_c(line, '\\');
        g_string_append_c(line, *at);
    }
    g_string_append_c(line, '"');
}

/* A batch file, such as az.cmd, is run by cmd, which acts on some characters even within quotes. */
static wchar_t *write_command_line(const char *program, char **arguments) {
    bool is_batch = g_regex_match_simple("\\.(bat|cmd)[. ]*$", program, G_REGEX_CASELESS, 0);
    g_autoptr(GString) line = g_string_new(NULL);
    append_argument(line, program);
    for (char **argument = arguments + 1; *argument; argument++) {
        if (is_batch && strpbrk(*argument, "\"%\r\n"))
            return NULL;
        append_argument(line, *argument);
    }
    return g_utf8_to_utf16(line->str, -1, NULL, NULL, NULL);
}

static GArray *write_environment(char **environment) {
    GArray *block = g_array_new(true, false, sizeof(wchar_t));
    for (; environment && *environment; environment++) {
        glong length = 0;
        g_autofree wchar_t *variable = g_utf8_to_utf16(*environment, -1, NULL, &length, NULL);
        if (variable)
            g_array_append_vals(block, variable, (guint)length + 1);
    }
    return block;
}

/* The program inherits only its two handles. It runs no code before it is in the job. */
static bool launch(OsChild *child, const wchar_t *program, wchar_t *line, void *environment,
                   OsChildStream stream, HANDLE pipe, HANDLE nothing) {
    HANDLE inherited[] = {pipe, nothing};
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(NULL, 1, 0, &size);
    g_autofree void *attributes = g_malloc(size);
    if (!InitializeProcThreadAttributeList(attributes, 1, 0, &size))
        return false;
    STARTUPINFOEXW start = {.StartupInfo = {.cb = sizeof start,
                                            .dwFlags = STARTF_USESTDHANDLES,
                                            .hStdInput = nothing,
                                            .hStdOutput = stream == OS_CHILD_OUTPUT ? pipe : nothing,
                                            .hStdError = stream == OS_CHILD_OUTPUT ? nothing : pipe},
                            .lpAttributeList = attributes};
    PROCESS_INFORMATION made = {0};
    bool ok = UpdateProcThreadAttribute(attributes, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, inherited,
                                        sizeof inherited, NULL, NULL) &&
              CreateProcessW(program, line, NULL, NULL, TRUE,
                             CREATE_SUSPENDED | CREATE_NO_WINDOW | CREATE_UNICODE_ENVIRONMENT |
                                 EXTENDED_STARTUPINFO_PRESENT,
                             environment, NULL, &start.StartupInfo, &made);
    DeleteProcThreadAttributeList(attributes);
    if (!ok)
        return false;
    child->process = made.hProcess;
    ok = AssignProcessToJobObject(child->job, child->process) && ResumeThread(made.hThread) != (DWORD)-1;
    if (!ok)
        TerminateProcess(child->process, 1);
    CloseHandle(made.hThread);
    return ok;
}

static void close_handle(HANDLE handle) {
    if (handle && handle != INVALID_HANDLE_VALUE)
        CloseHandle(handle);
}

OsChild *os_child_start(char **arguments, char **environment, OsChildStream stream, const char **fault) {
    g_autofree char *path = find_program(arguments[0]);
    g_autofree wchar_t *line = path ? write_command_line(path, arguments) : NULL;
    if (!line) {
        *fault = path ? "a batch file cannot be given \", % or a line break" : "it was not found";
        return NULL;
    }
    g_autofree wchar_t *program = g_utf8_to_utf16(path, -1, NULL, NULL, NULL);
    g_autoptr(GArray) block = write_environment(environment);
    OsChild *child = g_new(OsChild, 1);
    *child = (OsChild){.job = CreateJobObjectW(NULL, NULL)};
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags =
                                                       JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE};
    SECURITY_ATTRIBUTES inheritable = {.nLength = sizeof inheritable, .bInheritHandle = TRUE};
    HANDLE pipe = NULL, nothing = CreateFileW(L"NUL", GENERIC_READ | GENERIC_WRITE, NATIVE_SHARE_ALL,
                                              &inheritable, OPEN_EXISTING, 0, NULL);
    bool ok =
        SetInformationJobObject(child->job, JobObjectExtendedLimitInformation, &limits, sizeof limits) &&
        CreatePipe(&child->stream, &pipe, &inheritable, READ_BYTES) &&
        launch(child, program, line, environment ? block->data : NULL, stream, pipe, nothing);
    close_handle(pipe);
    close_handle(nothing);
    if (ok)
        return child;
    *fault = "the system could not run it";
    os_child_finish(child);
    return NULL;
}

void os_child_wait(OsChild *child) {
    WaitForSingleObject(child->process, WAIT_MILLISECONDS);
}

bool os_child_read(OsChild *child, GString *text) {
    bool has_ended = WaitForSingleObject(child->process, 0) != WAIT_TIMEOUT;
    char bytes[READ_BYTES];
    DWORD waiting = 0, count = 0;
    if (PeekNamedPipe(child->stream, NULL, 0, NULL, &waiting, NULL) && waiting &&
        ReadFile(child->stream, bytes, MIN(waiting, READ_BYTES), &count, NULL))
        g_string_append_len(text, bytes, count);
    return count > 0 || !has_ended;
}

void os_child_kill(OsChild *child) {
    TerminateJobObject(child->job, (UINT)-1);
}

int os_child_finish(OsChild *child) {
    DWORD code = (DWORD)-1;
    os_child_kill(child);
    if (child->process && WaitForSingleObject(child->process, INFINITE) == WAIT_OBJECT_0)
        GetExitCodeProcess(child->process, &code);
    close_handle(child->process);
    close_handle(child->stream);
    close_handle(child->job);
    g_free(child);
    return (int)code;
}
