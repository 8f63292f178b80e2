/* A workbook. The input is the whole file if it begins as an archive does. Else it is the XML of a sheet, the
 * shared strings and the styles, with a form feed after each. */
#include "driver/duckdb/readers/xlsx_file.h"
#include "format/xlsx/zip.h"

#define PART(id, type, target) "<Relationship Id='" id "' Type='/" type "' Target='" target "'/>"

static int descriptor;

static bool write_file(G_GNUC_UNUSED Sink *sink, const void *data, size_t length,
                       G_GNUC_UNUSED GError **error) {
    return os_file_write(descriptor, data, length);
}

static void add_part(Zip *zip, const char *name, const char *xml) {
    zip_begin_member(zip, name, NULL);
    buffer_append_string(zip_contents(zip), xml);
}

static void write_parts(const char *text) {
    static const char *const names[] = {"sheet", "strings", "styles"};
    g_auto(GStrv) parts = g_strsplit(text, "\f", G_N_ELEMENTS(names));
    Sink sink = {.write = write_file};
    Zip *zip = zip_new(&sink);
    add_part(zip, "_rels/.rels", PART("a", "officeDocument", "book"));
    add_part(zip, "_rels/book.rels",
             "<r>" PART("a", "worksheet", "sheet") PART("b", "sharedStrings", "strings")
                 PART("c", "styles", "styles") "</r>");
    add_part(zip, "book", "<sheet name='A' id='a'/>");
    for (size_t i = 0; parts[i]; i++)
        add_part(zip, names[i], parts[i]);
    zip_finish(zip, NULL);
    zip_free(zip);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static char *path;
    if (!path)
        descriptor = os_file_open_scratch_with_path(&path);
    os_file_end_at(descriptor, 0);
    g_autofree char *text = g_strndup((const char *)data, size);
    if (g_str_has_prefix(text, "PK"))
        os_file_write(descriptor, data, size);
    else
        write_parts(text);

    g_autoptr(Cancel) cancel = cancel_new(NULL);
    g_autoptr(GHashTable) options = file_options_new();
    g_autoptr(FileTable) table = file_table_new();
    g_autoptr(GError) error = NULL;
    DataFile file = {.path = path, .format = "xlsx"};
    FileReading reading = {&(DuckSession){.cancel = cancel}, &file, options, .wants_names_only = true};
    bool is_read = xlsx_file_examine(&reading, table, &error);
    g_assert_true(is_read == (error == NULL));
    TextHabits habits = outline_habits(table->columns, options);
    for (guint i = 0; i < table->columns->members->len; i++) {
        g_auto(Typing) typing = outline_typing(table->columns->members->pdata[i], &habits);
        g_assert_nonnull(typing.type);
    }
    return 0;
}
