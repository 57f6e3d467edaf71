/* One grid and one document, in each of the library's syntaxes. */
#include "output/document.h"
#include "output/grid.h"
#include "tests/unit/output/capture.h"
#include "tests/unit/unit.h"

static void fill(talp_grid *grid) {
    talp_grid_add_headings(grid, (const char *[]){"Region", "Kind", "Share"});
    talp_grid_add(grid, "=\"a\",b");
    talp_grid_add(grid, "loop");
    talp_grid_add_share(grid, 0.5, "");
    talp_grid_add_cell(grid, (talp_grid_cell){.text = "inner", .indent = 1});
    talp_grid_add(grid, "");
    talp_grid_add_share(grid, NAN, "n/a");
}

static void a_terminal_sets_rows_in_below_a_title(void) {
    talp_grid grid = {.columns = "nkr", .titled = true, .footer = "and more"};
    fill(&grid);
    talp_grid_print(&grid, &(talp_page){.out = capture(), .width = TALP_PAGE_WIDTH});
    ASSERT_TEXT(captured(), "Region     Kind  Share\n"
                            "  =\"a\",b   loop  50.0%\n"
                            "    inner          n/a\n"
                            "  and more\n");
}

static void an_indent_counts_when_a_name_is_shortened(void) {
    talp_grid grid = {.columns = "nr", .headless = true};
    talp_grid_add_cell(&grid, (talp_grid_cell){.text = "abcdefghijklmnopq", .indent = 2});
    talp_grid_add(&grid, "1");
    talp_grid_print(&grid, &(talp_page){.out = capture(), .width = 18});
    ASSERT_TEXT(captured(), "    abcdef...mnopq\n"
                            "  1\n");
}

static void a_csv_quotes_text_and_keeps_no_cell(void) {
    talp_grid grid = talp_csv_grid(capture(), "nkr", "\r\n");
    fill(&grid);
    CU_ASSERT_PTR_NULL(grid.cells);
    ASSERT_TEXT(captured(), "Region,Kind,Share\r\n"
                            "\"'=\"\"a\"\",b\",loop,50.0%\r\n"
                            "\"inner\",,n/a\r\n");
}

static const char *written(talp_document document, talp_spacing of_list) {
    talp_document_open(&document, "root", TALP_SHAPE_OBJECT);
    talp_document_open(&document, "region", TALP_SHAPE_MAP);
    talp_document_open_spaced(&document, "<\">", TALP_SHAPE_LIST, of_list);
    talp_document_open(&document, "item", TALP_SHAPE_OBJECT);
    talp_document_integer(&document, "n", NAN);
    talp_document_flag(&document, "ok", true);
    talp_document_close(&document);
    talp_document_text(&document, "item", "x");
    talp_document_close(&document);
    talp_document_close(&document);
    talp_document_open(&document, "none", TALP_SHAPE_LIST);
    talp_document_close(&document);
    talp_document_close(&document);
    return captured();
}

static void json_keeps_the_spacing_of_each_level(void) {
    ASSERT_TEXT(written(talp_json_document(capture()), TALP_SPACING_INLINE),
                "{\n"
                "  \"region\": {\n"
                "    \"<\\\">\": [{\"n\": null, \"ok\": true}, \"x\"]\n"
                "  },\n"
                "  \"none\": []\n"
                "}\n");
    ASSERT_TEXT(written(talp_json_document(capture()), TALP_SPACING_LINES),
                "{\n"
                "  \"region\": {\n"
                "    \"<\\\">\": [\n"
                "{\"n\":null,\"ok\":true},\n"
                "\"x\"\n"
                "]\n"
                "  },\n"
                "  \"none\": []\n"
                "}\n");
}

static void xml_puts_the_names_of_a_map_into_elements(void) {
    ASSERT_TEXT(written(talp_xml_document(capture()), TALP_SPACING_INDENTED),
                "<?xml version=\"1.0\" encoding=\"UTF-8\" ?>\n"
                "<root>\n"
                "  <region>\n"
                "    <name>&lt;&quot;&gt;</name>\n"
                "    <item>\n"
                "      <n></n>\n"
                "      <ok>true</ok>\n"
                "    </item>\n"
                "    <item>x</item>\n"
                "  </region>\n"
                "</root>\n");
}

CU_TestInfo unit_tests[] = {
    UNIT_TEST(a_terminal_sets_rows_in_below_a_title),
    UNIT_TEST(an_indent_counts_when_a_name_is_shortened),
    UNIT_TEST(a_csv_quotes_text_and_keeps_no_cell),
    UNIT_TEST(json_keeps_the_spacing_of_each_level),
    UNIT_TEST(xml_puts_the_names_of_a_map_into_elements),
    CU_TEST_INFO_NULL,
};
