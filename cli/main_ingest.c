/* sreport-eff executes this program for the commands that load data or contact Slurm. */
#include "cli/command_table.h"
#include "cli/execute.h"

int main(int, char **argv)
{
    COMMAND_TABLE(SKIP_COMMAND, DISPATCH_COMMAND, SKIP_COMMAND, SKIP_COMMAND)
    console_write_message("This program is a part of sreport-eff; see `sreport-eff --help`.");
    return STATUS_USAGE;
}
