/* Writes the XML around the cells. The elements are those of ECMA-376: part 2 for the package, part 1 for the
 * workbook. */
#include "format/xlsx/parts.h"

#include "data/temporal.h"

#define LETTERS 26
#define DECLARATION "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n"
#define SCHEMAS "http://schemas.openxmlformats.org/"
#define MAIN " xmlns=\"" SCHEMAS "spreadsheetml/2006/main\""
#define RELATIONS SCHEMAS "officeDocument/2006/relationships"
#define RELATIONSHIPS(list) \
    "<Relationships xmlns=\"" SCHEMAS "package/2006/relationships\">" list "</Relationships>"
#define RELATIONSHIP(id, type, target) \
    "<Relationship Id=\"" id "\" Type=\"" RELATIONS "/" type "\" Target=\"" target "\"/>"
#define PART_TYPE(part, type) \
    "<Override PartName=\"/xl/" part \
    ".xml\" ContentType=\"application/vnd.openxmlformats-officedocument.spreadsheetml." type "+xml\"/>"
#define FONT(weight) "<font>" weight "<sz val=\"11\"/><name val=\"Calibri\"/></font>"

// clang-format off
static const struct {
    const char *name, *xml;
} fixed_parts[] = {
    {"[Content_Types].xml",
     "<Types xmlns=\"" SCHEMAS "package/2006/content-types\">"
     "<Default Extension=\"rels\" ContentType=\"application/vnd.openxmlformats-package.relationships+xml\"/>"
     "<Default Extension=\"xml\" ContentType=\"application/xml\"/>"
     PART_TYPE("workbook", "sheet.main") PART_TYPE("styles", "styles") PART_TYPE("worksheets/sheet1", "worksheet")
     "</Types>"},
    {"_rels/.rels", RELATIONSHIPS(RELATIONSHIP("rId1", "officeDocument", "xl/workbook.xml"))},
    {"xl/_rels/workbook.xml.rels",
     RELATIONSHIPS(RELATIONSHIP("rId1", "worksheet", "worksheets/sheet1.xml")
                   RELATIONSHIP("rId2", "styles", "styles.xml"))},
};

static const char style_basics[] =
    "<fonts count=\"2\">" FONT("") FONT("<b/>") "</fonts>"
    "<fills count=\"2\"><fill><patternFill patternType=\"none\"/></fill>"
    "<fill><patternFill patternType=\"gray125\"/></fill></fills>"
    "<borders count=\"1\"><border><left/><right/><top/><bottom/><diagonal/></border></borders>"
    "<cellStyleXfs count=\"1\"><xf numFmtId=\"0\" fontId=\"0\" fillId=\"0\" borderId=\"0\"/></cellStyleXfs>";
// clang-format on

enum {
    STYLE_GENERAL,
    STYLE_DATE = XLSX_TEXT_STYLE + 1,
    STYLE_TIME,                                          /* followed by the same with milliseconds */
    STYLE_TIMESTAMP = STYLE_TIME + 2,                    /* likewise */
    STYLE_NUMBER = STYLE_TIMESTAMP + 2,                  /* one for each number of places */
    STYLE_INSTANT = STYLE_NUMBER + XLSX_MOST_PLACES + 1, /* two for each offset, as for timestamps */
    BUILT_IN_TEXT_FORMAT = 49,
    FIRST_OWN_FORMAT = 164,
};

unsigned xlsx_style(const XlsxCell *cell, const XlsxPlan *plan) {
    unsigned places = cell->head.places;
    switch (cell->head.kind) {
    case XLSX_NUMBER:
        return places == XLSX_GENERAL ? STYLE_GENERAL : STYLE_NUMBER + places;
    case XLSX_DATE:
        return STYLE_DATE;
    case XLSX_TIME:
        return STYLE_TIME + (places > 0);
    case XLSX_TIMESTAMP:
        return STYLE_TIMESTAMP + (places > 0);
    case XLSX_INSTANT:
        return STYLE_INSTANT + 2 * xlsx_plan_find_offset(plan, cell->moment.offset) + (places > 0);
    default:
        return STYLE_GENERAL;
    }
}

static void append_format_code(GString *xml, int style, const XlsxPlan *plan) {
    static const char *const moments[] = {"yyyy\\-mm\\-dd", "hh:mm:ss", "hh:mm:ss.000",
                                          "yyyy\\-mm\\-dd\\ hh:mm:ss", "yyyy\\-mm\\-dd\\ hh:mm:ss.000"};
    if (style < STYLE_NUMBER) {
        g_string_append(xml, moments[style - STYLE_DATE]);
    } else if (style < STYLE_INSTANT) {
        g_string_append_printf(xml, "%.*f", style - STYLE_NUMBER, 0.0);
    } else {
        char offset[TEMPORAL_TEXT_MAX];
        *temporal_write_offset(offset, plan->offsets[(style - STYLE_INSTANT) / 2]) = '\0';
        append_format_code(xml, STYLE_TIMESTAMP + (style - STYLE_INSTANT) % 2, plan);
        g_string_append_printf(xml, "&quot;%s&quot;", offset);
    }
}

static GString *make_styles(const XlsxPlan *plan) {
    int count = STYLE_INSTANT + 2 * (int)plan->offset_count;
    GString *xml = g_string_new(NULL);
    g_string_append_printf(xml, "<styleSheet" MAIN "><numFmts count=\"%d\">", count - STYLE_DATE);
    for (int style = STYLE_DATE; style < count; style++) {
        g_string_append_printf(xml, "<numFmt numFmtId=\"%d\" formatCode=\"", FIRST_OWN_FORMAT + style);
        append_format_code(xml, style, plan);
        g_string_append(xml, "\"/>");
    }
    g_string_append_printf(xml, "</numFmts>%s<cellXfs count=\"%d\">", style_basics, count);
    for (int style = 0; style < count; style++) {
        /* Text has the text format, so that even editing the cell makes no formula of it. */
        int format = style >= STYLE_DATE ? FIRST_OWN_FORMAT + style : style ? BUILT_IN_TEXT_FORMAT : 0;
        g_string_append_printf(xml,
                               "<xf numFmtId=\"%d\" fontId=\"%d\" fillId=\"0\" borderId=\"0\" xfId=\"0\""
                               " applyNumberFormat=\"1\" applyFont=\"1\"/>",
                               format, style == XLSX_HEADER_STYLE);
    }
    return g_string_append(
        xml, "</cellXfs><cellStyles count=\"1\">"
             "<cellStyle name=\"Normal\" xfId=\"0\" builtinId=\"0\"/></cellStyles></styleSheet>");
}

/* Wide enough for the name, its filter button and typical values: a number that does not fit shows
 * as `####`. */
static long column_width(const Field *field) {
    static const uint8_t widths[TYPE_ANY + 1] = {
        [TYPE_TEXT] = 20,      [TYPE_INTEGER] = 17, [TYPE_DECIMAL] = 18, [TYPE_FLOAT] = 17,
        [TYPE_TIMESTAMP] = 24, [TYPE_INSTANT] = 32, [TYPE_ANY] = 17};
    return MAX(CLAMP(g_utf8_strlen(field->name, -1) + 4, 13, 50), widths[field->kind]) + 1;
}

static GString *make_sheet_start(const Schema *schema) {
    GString *xml =
        g_string_new("<worksheet" MAIN "><sheetViews><sheetView workbookViewId=\"0\">"
                     "<pane ySplit=\"1\" topLeftCell=\"A2\" activePane=\"bottomLeft\" state=\"frozen\"/>"
                     "</sheetView></sheetViews>");
    for (size_t i = 0; i < schema->count; i++)
        g_string_append_printf(xml, "%s<col min=\"%zu\" max=\"%zu\" width=\"%ld\" customWidth=\"1\"/>",
                               i ? "" : "<cols>", i + 1, i + 1, column_width(&schema->fields[i]));
    return g_string_append(xml, schema->count ? "</cols><sheetData>" : "<sheetData>");
}

static bool add_part(Zip *zip, const char *name, const char *xml, GError **error) {
    if (!zip_begin_member(zip, name, error))
        return false;
    buffer_append_string(zip_contents(zip), DECLARATION);
    buffer_append_string(zip_contents(zip), xml);
    return true;
}

bool xlsx_parts_begin(Zip *zip, const Schema *schema, GError **error) {
    for (size_t i = 0; i < G_N_ELEMENTS(fixed_parts); i++)
        if (!add_part(zip, fixed_parts[i].name, fixed_parts[i].xml, error))
            return false;
    g_autoptr(GString) sheet = make_sheet_start(schema);
    return add_part(zip, "xl/worksheets/sheet1.xml", sheet->str, error);
}

char *xlsx_write_column_name(char *out, size_t column) {
    if (column >= LETTERS)
        out = xlsx_write_column_name(out, column / LETTERS - 1);
    *out = (char)('A' + column % LETTERS);
    return out + 1;
}

/* The filter's range is given twice: in the sheet, and under a name that spreadsheets reserve for it. */
bool xlsx_parts_finish(Zip *zip, const XlsxPlan *plan, size_t rows, GError **error) {
    char last[sizeof "XFD"];
    *xlsx_write_column_name(last, MAX(plan->schema->count, 1) - 1) = '\0';
    g_autofree char *sheet_end =
        g_strdup_printf("</sheetData><autoFilter ref=\"A1:%s%zu\"/></worksheet>", last, rows);
    g_autofree char *workbook = g_strdup_printf(
        "<workbook" MAIN " xmlns:r=\"" RELATIONS "\"><workbookPr/><bookViews><workbookView/></bookViews>"
        "<sheets><sheet name=\"Sheet1\" sheetId=\"1\" r:id=\"rId1\"/></sheets><definedNames>"
        "<definedName name=\"_xlnm._FilterDatabase\" localSheetId=\"0\" hidden=\"1\">"
        "Sheet1!$A$1:$%s$%zu</definedName></definedNames></workbook>",
        last, rows);
    g_autoptr(GString) styles = make_styles(plan);
    buffer_append_string(zip_contents(zip), sheet_end);
    return add_part(zip, "xl/workbook.xml", workbook, error) &&
           add_part(zip, "xl/styles.xml", styles->str, error) && zip_finish(zip, error);
}
