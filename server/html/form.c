#include "server/html/form.h"

#include "reports/render/html_writer.h"

static void append_option(GString *html, FormOption option, bool is_selected)
{
    html_append(html, "<option value=\"%s\"%s>%s</option>", option.value,
                is_selected ? " selected" : "", option.label);
}

/* A value from the URL that is not among the options is added, so that submitting keeps it. */
static void append_select(GString *html, const FormInput *input, const char *value)
{
    bool is_listed = !*value;

    html_append(html, "<select name=\"%s\">", input->name);
    for (unsigned i = 0; i < input->options->len; i++) {
        const FormOption option = g_array_index(input->options, FormOption, i);

        is_listed |= g_str_equal(option.value, value);
        append_option(html, option, g_str_equal(option.value, value));
    }
    if (!is_listed)
        append_option(html, (FormOption){ value, value }, true);
    g_string_append(html, "</select>");
}

/* A date input would discard any other value, such as "now-7days". */
static bool is_date_or_empty(const char *value)
{
    return g_regex_match_simple("^(\\d{4}-\\d\\d-\\d\\d)?$", value, 0, 0);
}

static void append_input(GString *html, const FormInput *input)
{
    const char *value = input->value ? input->value : "";
    const char *placeholder = input->placeholder ? input->placeholder : "";

    if (input->kind == INPUT_HIDDEN) {
        if (input->value)
            html_append(html, "<input type=\"hidden\" name=\"%s\" value=\"%s\">\n", input->name,
                        value);
        return;
    }
    html_append(html, "<label><span>%s</span>", input->label);
    if (input->kind == INPUT_SELECT)
        append_select(html, input, value);
    else if (input->kind == INPUT_CHECKBOX)
        html_append(html, "<input type=\"checkbox\" name=\"%s\" value=\"true\"%s>", input->name,
                    input->value ? " checked" : "");
    else if (input->kind == INPUT_TEXTAREA)
        /* The parser drops one newline after the start tag. */
        html_append(html,
                    "<textarea name=\"%s\" placeholder=\"%s\" rows=\"12\" spellcheck=\"false\" "
                    "autocapitalize=\"none\">\n%s</textarea>",
                    input->name, placeholder, value);
    else
        html_append(html,
                    "<input type=\"%s\" name=\"%s\" value=\"%s\" placeholder=\"%s\" title=\"%s\" "
                    "spellcheck=\"false\" autocapitalize=\"none\">",
                    input->kind == INPUT_DATE && is_date_or_empty(value) ? "date" : "text",
                    input->name, value, placeholder, placeholder);
    g_string_append(html, "</label>\n");
}

static void append_inputs(GString *html, const Form *form, bool is_advanced)
{
    for (unsigned i = 0; i < form->inputs->len; i++)
        if (g_array_index(form->inputs, FormInput, i).is_advanced == is_advanced)
            append_input(html, &g_array_index(form->inputs, FormInput, i));
}

static bool has_input(const Form *form, bool (*matches)(const FormInput *input))
{
    for (unsigned i = 0; i < form->inputs->len; i++)
        if (matches(&g_array_index(form->inputs, FormInput, i)))
            return true;
    return false;
}

static bool is_advanced_input(const FormInput *input)
{
    return input->is_advanced;
}

static bool is_filled_advanced_input(const FormInput *input)
{
    return input->is_advanced && input->value && *input->value;
}

static bool is_essential_input(const FormInput *input)
{
    return !input->is_advanced && input->kind != INPUT_HIDDEN && input->kind != INPUT_DATE;
}

bool form_is_collapsed(const Form *form)
{
    return !has_input(form, is_essential_input);
}

static void append_details_start(GString *html, const Form *form, const char *summary)
{
    html_append(html, "<details%s><summary>%s</summary>\n<div class=\"inputs\">\n",
                has_input(form, is_filled_advanced_input) ? " open" : "", summary);
}

static void append_submit_button(GString *html, const Form *form)
{
    html_append(html, "<button class=\"button primary\">%s</button>\n", form->submit_label);
}

void form_append_html(GString *html, const Form *form, const char *base_path)
{
    html_append(html, "<form action=\"%s%s\" method=\"%s\">\n", base_path, form->path,
                form->is_post ? "post" : "get");
    if (form_is_collapsed(form)) {
        append_details_start(html, form, "Dates and filters");
        append_inputs(html, form, false);
        append_inputs(html, form, true);
        append_submit_button(html, form);
        g_string_append(html, "</div></details>\n</form>\n");
        return;
    }
    append_inputs(g_string_append(html, "<div class=\"inputs\">\n"), form, false);
    append_submit_button(html, form);
    g_string_append(html, "</div>\n");
    if (has_input(form, is_advanced_input)) {
        append_details_start(html, form, "More options");
        append_inputs(html, form, true);
        g_string_append(html, "</div></details>\n");
    }
    g_string_append(html, "</form>\n");
}
