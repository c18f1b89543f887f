#include "demo/accounts.h"

#include "demo/simulation.h"

#define EARTH_SCIENCES "earth-sciences"
#define LIFE_SCIENCES "life-sciences"
#define PHYSICAL_SCIENCES "physical-sciences"
#define TECHNOLOGY "technology"

/* Users draw an account by its index, so the order determines the simulated jobs. */
const DemoAccount demo_accounts[DEMO_ACCOUNT_COUNT] = {
    { "chemistry", PHYSICAL_SCIENCES }, { "materials", TECHNOLOGY },
    { "physics", PHYSICAL_SCIENCES },   { "climate", EARTH_SCIENCES },
    { "genomics", LIFE_SCIENCES },      { "engineering", TECHNOLOGY },
    { "astronomy", PHYSICAL_SCIENCES }, { "biology", LIFE_SCIENCES },
    { "medicine", LIFE_SCIENCES },      { "geology", EARTH_SCIENCES },
    { "neuroscience", LIFE_SCIENCES },  { "mathematics", PHYSICAL_SCIENCES },
};

bool simulation_write_associations(const Simulation *, FILE *stream)
{
    static const char *const departments[] = { EARTH_SCIENCES, LIFE_SCIENCES, PHYSICAL_SCIENCES,
                                               TECHNOLOGY };

    fputs("Cluster|Account|ParentName|User\n" SIMULATION_CLUSTER "|root||\n", stream);
    for (size_t i = 0; i < G_N_ELEMENTS(departments); i++)
        fprintf(stream, SIMULATION_CLUSTER "|%s|root|\n", departments[i]);
    for (int i = 0; i < DEMO_ACCOUNT_COUNT; i++)
        fprintf(stream, SIMULATION_CLUSTER "|%s|%s|\n", demo_accounts[i].name,
                demo_accounts[i].department);
    return !ferror(stream);
}
