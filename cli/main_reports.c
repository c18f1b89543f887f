/* sreport-eff executes this program for the commands that render reports or send mail. */
#include "cli/command_table.h"
#include "cli/execute.h"

int main(int, char **argv)
{
    COMMAND_TABLE(SKIP_COMMAND, SKIP_COMMAND, DISPATCH_COMMAND, SKIP_COMMAND)
    console_write_message("This program is a part of sreport-eff; see `sreport-eff --help`.");
    return STATUS_USAGE;
}
