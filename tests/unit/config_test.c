#include "tests/unit/check.h"

#include "base/config.h"

#include <unistd.h>

Test(config, a_pipe_can_be_read_repeatedly)
{
    static const char contents[] = "[report]\npaper = a4\n";
    int descriptors[2];

    cr_assert(pipe(descriptors) == 0 && write(descriptors[1], contents, strlen(contents)) > 0);
    close(descriptors[1]);

    g_autofree char *path = g_strdup_printf("/dev/fd/%d", descriptors[0]);
    for (int i = 0; i < 2; i++) {
        g_autoptr(GKeyFile) config = config_read(path, NULL);
        g_autofree char *paper = NULL;

        cr_assert(config);
        config_copy_if_unset(config, "report", "paper", &paper);
        expect_text("paper", paper ?: "unset", "a4");
    }
}

Test(config, a_device_may_be_empty_but_not_endless)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GKeyFile) empty = config_read("/dev/null", NULL);

    cr_expect(empty);
    cr_assert(!config_read("/dev/zero", &error));
    expect_text("the error", error->message, "/dev/zero: File too large");
}
