#include "server/pages/sections.h"

#include "base/rules.h"

/* Whoever has more has recurring jobs, so the advice has lines to copy. */
static constexpr int MAX_BRIEF_EXAMPLE_JOBS = 1000;

static void link_finding_cards(Document *document)
{
    for (unsigned i = 0; i < document->blocks->len; i++) {
        DocumentBlock *block = &g_array_index(document->blocks, DocumentBlock, i);

        if (block->kind == BLOCK_CARD && block->card.tag && !block->card.link.column &&
            rule_find_by_code(block->card.tag))
            block->card.link = (DocumentLink){ .column = "code", .value = block->card.tag };
    }
}

static bool has_note_with_text(const Document *document, const char *text)
{
    for (const DocumentBlock *block = document_get_blocks(document); block->kind; block++)
        if (block->kind == BLOCK_NOTE && strstr(block->text, text))
            return true;
    return false;
}

/* Reports omit a document's warnings, so some sections repeat theirs in a note. */
static void remove_duplicate_warnings(Document *document)
{
    for (unsigned i = document->warnings->len; i-- > 0;)
        if (has_note_with_text(document, document->warnings->pdata[i]))
            g_ptr_array_remove_index(document->warnings, i);
}

bool sections_add(PageContext *context, const ReportSection *const *sections, SectionDetail detail,
                  GError **error)
{
    Document *document = context->page->document;
    g_auto(ReportContext) report = {};

    report_context_init(&report, &context->spec, NULL);
    report.connection_options = context->spec.connection_options;
    report.skips_slow_queries = detail == DETAIL_ROLLUPS;
    report.max_example_jobs = detail == DETAIL_BRIEF ? MAX_BRIEF_EXAMPLE_JOBS : 0;
    if (!report_add_sections(document, &report, sections, error))
        return false;

    const DocumentBlock *first = document_get_blocks(document);
    if (first->kind == BLOCK_SECTION && g_str_equal(first->text, document->title))
        g_array_remove_index(document->blocks, 0);
    link_finding_cards(document);
    remove_duplicate_warnings(document);
    return true;
}
