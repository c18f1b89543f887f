#include "server/html/page.h"

/* A request may hold any bytes, and HTML escaping requires UTF-8. Returns NULL for NULL. */
static const char *copy_text(GStringChunk *texts, const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;

    return valid ? g_string_chunk_insert(texts, valid) : NULL;
}

static void clear_input(void *input)
{
    g_array_unref(((FormInput *)input)->options);
}

static void free_form(void *form)
{
    g_array_unref(((Form *)form)->inputs);
    g_free(form);
}

PortalPage *portal_page_new(const char *base_path, const char *url)
{
    PortalPage *page = g_new0(PortalPage, 1);

    page->texts = g_string_chunk_new(1024);
    page->document = document_new();
    page->base_path = copy_text(page->texts, base_path);
    page->url = copy_text(page->texts, url);
    for (MenuKind menu = 0; menu < MENU_COUNT; menu++)
        page->menus[menu] = g_array_new(false, false, sizeof(MenuItem));
    page->forms = g_ptr_array_new_with_free_func(free_form);
    page->table_controls = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return page;
}

void portal_page_free(PortalPage *page)
{
    document_free(page->document);
    for (MenuKind menu = 0; menu < MENU_COUNT; menu++)
        g_array_unref(page->menus[menu]);
    g_ptr_array_unref(page->forms);
    g_hash_table_unref(page->table_controls);
    g_string_chunk_free(page->texts);
    g_free(page);
}

void portal_page_set_document(PortalPage *page, Document *document)
{
    document_free(page->document);
    g_hash_table_remove_all(page->table_controls);
    page->document = document;
}

void portal_page_add_menu_item(PortalPage *page, MenuKind menu, MenuItem item)
{
    item.label = copy_text(page->texts, item.label);
    item.url = copy_text(page->texts, item.url);
    g_array_append_val(page->menus[menu], item);
}

void portal_page_set_notice(PortalPage *page, Notice notice)
{
    page->notice =
        (Notice){ notice.kind, copy_text(page->texts, notice.title),
                  copy_text(page->texts, notice.text), copy_text(page->texts, notice.code) };
}

Form *portal_page_add_form(PortalPage *page, const char *path, const char *submit_label,
                           bool is_post)
{
    Form *form = g_new(Form, 1);

    *form = (Form){ copy_text(page->texts, path), copy_text(page->texts, submit_label), is_post,
                    g_array_new(false, false, sizeof(FormInput)), page->texts };
    g_array_set_clear_func(form->inputs, clear_input);
    g_ptr_array_add(page->forms, form);
    return form;
}

void form_add_input(Form *form, FormInput input)
{
    const char **texts[] = { &input.name, &input.label, &input.value, &input.placeholder };

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = copy_text(form->texts, *texts[i]);
    input.options = g_array_new(false, false, sizeof(FormOption));
    g_array_append_val(form->inputs, input);
}

void form_add_option(Form *form, const char *value, const char *label)
{
    const FormOption option = { copy_text(form->texts, value), copy_text(form->texts, label) };

    g_array_append_val(g_array_index(form->inputs, FormInput, form->inputs->len - 1).options,
                       option);
}

static int get_block_index(const PortalPage *page, const DocumentTable *table)
{
    return (int)((size_t)((const char *)table - page->document->blocks->data) /
                 sizeof(DocumentBlock));
}

void portal_page_set_table_controls(PortalPage *page, const DocumentTable *table,
                                    TableControls controls)
{
    const char **texts[] = { &controls.sort_parameter, &controls.sort, &controls.page_parameter,
                             &controls.csv_url, &controls.command };

    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = copy_text(page->texts, *texts[i]);
    g_hash_table_insert(page->table_controls, GINT_TO_POINTER(get_block_index(page, table)),
                        g_memdup2(&controls, sizeof controls));
}
