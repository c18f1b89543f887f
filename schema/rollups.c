#include "schema/rollups.h"

#include "base/period.h"

int64_t grain_get_first_day(Grain grain, int64_t day, int offset)
{
    if (grain == GRAIN_YEAR)
        return period_get_unit_first_day(PERIOD_UNIT_YEAR, day, offset);
    return grain == GRAIN_MONTH ? month_get_first_day(day, offset) : day + offset;
}

const RollupKeyDefinition rollup_keys[KEY_COUNT] = {
    [KEY_CLUSTER] = { .column = "cluster" },
    [KEY_USER] = { .column = "username" },
    [KEY_ACCOUNT] = { .column = "account" },
    [KEY_PARTITION] = { .column = "partition" },
    [KEY_ARCH] = { .column = "arch" },
    [KEY_QOS] = { .column = "qos" },
    [KEY_GPU_TYPE] = { .column = "gpu_type" },
    [KEY_INTERRUPTION] = { .column = "interruption", .integer_bytes = 2 },
    [KEY_UNKNOWN_UNITS] = { .column = "unknown_units", .integer_bytes = 2 },
    [KEY_STATE] = { .column = "state_code", .integer_bytes = 2 },
    [KEY_LAUNCHER] = { .column = "launcher_code", .integer_bytes = 2 },
    [KEY_COVERAGE] = { .column = "coverage_code", .integer_bytes = 2 },
    [KEY_SIZE] = { .column = "size", .integer_bytes = 8 },
    [KEY_MEM_SIZE] = { .column = "mem_size", .integer_bytes = 8 },
    [KEY_RESERVATION] = { .column = "reservation" },
    [KEY_WCKEY] = { .column = "wckey" },
    [KEY_WAIT_REASON] = { .column = "wait_reason" },
    [KEY_WORKFLOW_ENGINE] = { .column = "workflow_engine_code", .integer_bytes = 2 },
    [KEY_STEP_TYPE] = { .column = "step_type", .integer_bytes = 2 },
    [KEY_RULE] = { .column = "code", .integer_bytes = 2 },
    [KEY_FLOOD_USER] = { .column = "flood_username" },
    [KEY_FLOOD_DAY] = { .column = "flood_day", .integer_bytes = 4 },
};

#define KEY(name) (1U << KEY_##name)
static constexpr unsigned PARTITION_KEYS = KEY(CLUSTER) | KEY(PARTITION) | KEY(ARCH);
static constexpr unsigned USER_KEYS = KEY(CLUSTER) | KEY(USER) | KEY(ACCOUNT);
static constexpr unsigned USAGE_KEYS =
    PARTITION_KEYS | USER_KEYS | KEY(QOS) | KEY(GPU_TYPE) | KEY(INTERRUPTION) | KEY(UNKNOWN_UNITS);
static constexpr unsigned OUTCOME_KEYS = KEY(CLUSTER) | KEY(STATE) | KEY(LAUNCHER) | KEY(COVERAGE);
static constexpr unsigned SIZE_KEYS = KEY(CLUSTER) | KEY(SIZE) | KEY(MEM_SIZE);
static constexpr unsigned LABEL_KEYS = KEY(CLUSTER) | KEY(QOS) | KEY(GPU_TYPE) | KEY(RESERVATION) |
                                       KEY(WCKEY) | KEY(WAIT_REASON) | KEY(WORKFLOW_ENGINE);
static constexpr unsigned STEP_KEYS = KEY(CLUSTER) | KEY(STEP_TYPE);
static constexpr unsigned FINDING_KEYS =
    KEY(CLUSTER) | KEY(RULE) | KEY(FLOOD_USER) | KEY(FLOOD_DAY);

/* Only usage_day has users by day: another such rollup would be nearly as large. */
/* clang-format off */
const Rollup rollups[ROLLUP_COUNT] = {
    { "eff_store.partition_month", &job_measures, GRAIN_MONTH, ROLLUP_RETAINED, PARTITION_KEYS },
    { "eff_store.partition_day", &job_measures, GRAIN_DAY, ROLLUP_RETAINED, PARTITION_KEYS },
    { "eff_store.outcome_month", &job_measures, GRAIN_MONTH, ROLLUP_PRUNABLE, OUTCOME_KEYS },
    { "eff_store.outcome_day", &job_measures, GRAIN_DAY, ROLLUP_PRUNABLE, OUTCOME_KEYS },
    { "eff_store.size_month", &job_measures, GRAIN_MONTH, ROLLUP_PRUNABLE, SIZE_KEYS },
    { "eff_store.size_day", &job_measures, GRAIN_DAY, ROLLUP_PRUNABLE, SIZE_KEYS },
    { "eff_store.label_month", &job_measures, GRAIN_MONTH, ROLLUP_PRUNABLE, LABEL_KEYS },
    { "eff_store.label_day", &job_measures, GRAIN_DAY, ROLLUP_PRUNABLE, LABEL_KEYS },
    { "eff_store.user_year", &job_measures, GRAIN_YEAR, ROLLUP_RETAINED, USER_KEYS },
    { "eff_store.user_month", &job_measures, GRAIN_MONTH, ROLLUP_RETAINED, USER_KEYS },
    { "eff_store.usage_month", &job_measures, GRAIN_MONTH, ROLLUP_RETAINED, USAGE_KEYS },
    { "eff_store.usage_day", &job_measures, GRAIN_DAY, ROLLUP_RETAINED, USAGE_KEYS },
    { "eff_store.step_month", &step_measures, GRAIN_MONTH, ROLLUP_PRUNABLE, STEP_KEYS },
    { "eff_store.step_day", &step_measures, GRAIN_DAY, ROLLUP_PRUNABLE, STEP_KEYS },
    { "eff_store.finding_day", &finding_measures, GRAIN_DAY, ROLLUP_PRUNABLE, FINDING_KEYS },
    { "eff_store.user_finding_month", &finding_measures, GRAIN_MONTH, ROLLUP_PRUNABLE, FINDING_KEYS | USER_KEYS },
};
/* clang-format on */

static bool has_column(const Rollup *rollup, const char *column)
{
    for (int key = 0; key < KEY_COUNT; key++)
        if (strcmp(column, rollup_keys[key].column) == 0)
            return rollup->keys >> key & 1;
    return strcmp(column, "day") == 0 || strcmp(column, "gpu_job") == 0;
}

const Rollup *rollup_find_smallest(const MeasureSet *measures, const GPtrArray *columns,
                                   Grain grain, unsigned retention_mask)
{
    for (const Rollup *rollup = rollups; rollup < rollups + ROLLUP_COUNT; rollup++) {
        unsigned index = 0;

        while (index < columns->len && has_column(rollup, columns->pdata[index]))
            index++;
        if (index == columns->len && rollup->measures == measures && rollup->grain >= grain &&
            rollup->retention & retention_mask)
            return rollup;
    }
    return NULL;
}

const Rollup *rollup_find_source(const Rollup *rollup)
{
    const Rollup *source = &rollups[ROLLUP_COUNT - 1];

    while (source->measures != rollup->measures || source->retention != rollup->retention ||
           source->grain < rollup->grain || rollup->keys & ~source->keys)
        source--;
    return source;
}

const Rollup *rollup_find_monthly(const Rollup *yearly)
{
    const Rollup *monthly = yearly;

    while (monthly->measures != yearly->measures || monthly->retention != yearly->retention ||
           monthly->grain != GRAIN_MONTH || monthly->keys != yearly->keys)
        monthly++;
    return monthly;
}

/* A packed run is a bit mask of the fields that changed, followed by those fields. A number is
 * stored as a byte count and the low bytes of its XOR with the previous value. A text is
 * NUL-terminated. */
#define FIELD_OFFSET(name) offsetof(AllocationRun, name),
static const size_t number_offsets[] = { RUN_NUMBERS(FIELD_OFFSET) };
static const size_t text_offsets[] = { RUN_TEXTS(FIELD_OFFSET) };
#define NUMBER_COUNT G_N_ELEMENTS(number_offsets)
#define TEXT_COUNT G_N_ELEMENTS(text_offsets)
#define CHANGE_MASK_BYTES ((NUMBER_COUNT + TEXT_COUNT + 7) / 8)

struct RunPacker {
    GString *bytes;
    int64_t numbers[NUMBER_COUNT];
    size_t text_starts[TEXT_COUNT], text_lengths[TEXT_COUNT]; /* in `bytes` */
};

RunPacker *run_packer_new(void)
{
    RunPacker *packer = g_new0(RunPacker, 1);

    packer->bytes = g_string_new(NULL);
    return packer;
}

void run_packer_free(RunPacker *packer)
{
    g_string_free(packer->bytes, true);
    g_free(packer);
}

Span run_packer_get_bytes(const RunPacker *packer)
{
    return (Span){ packer->bytes->str, packer->bytes->len };
}

void run_packer_add(RunPacker *packer, const AllocationRun *run)
{
    const size_t start = packer->bytes->len;
    size_t max_size = CHANGE_MASK_BYTES + NUMBER_COUNT * (1 + sizeof(int64_t)),
           position = start + CHANGE_MASK_BYTES;
    uint32_t change_mask = 0;

    for (size_t i = 0; i < TEXT_COUNT; i++)
        max_size += G_STRUCT_MEMBER(Span, run, text_offsets[i]).length + 1;

    char *out = g_string_set_size(packer->bytes, start + max_size)->str;
    for (size_t i = 0; i < NUMBER_COUNT; i++) {
        const int64_t number = G_STRUCT_MEMBER(int64_t, run, number_offsets[i]);
        const uint64_t difference = (uint64_t)(number ^ packer->numbers[i]);

        if (!difference)
            continue;
        const size_t size = (size_t)(71 - __builtin_clzll(difference)) / 8;
        change_mask |= 1U << i;
        packer->numbers[i] = number;
        out[position] = (char)size;
        memcpy(out + position + 1, &(uint64_t){ GUINT64_TO_LE(difference) }, sizeof difference);
        position += 1 + size;
    }
    for (size_t i = 0; i < TEXT_COUNT; i++) {
        const Span text = G_STRUCT_MEMBER(Span, run, text_offsets[i]);

        if (span_equal(text, (Span){ out + packer->text_starts[i], packer->text_lengths[i] }))
            continue;
        change_mask |= 1U << (NUMBER_COUNT + i);
        packer->text_starts[i] = position;
        packer->text_lengths[i] = text.length;
        if (text.length)
            memcpy(out + position, text.data, text.length);
        out[position + text.length] = '\0';
        position += text.length + 1;
    }
    memcpy(out + start, &(uint32_t){ GUINT32_TO_LE(change_mask) }, CHANGE_MASK_BYTES);
    g_string_truncate(packer->bytes, position);
}

static uint64_t consume_little_endian(Span *packed, size_t size)
{
    uint64_t bits = 0;

    size = MIN(size, packed->length);
    for (size_t i = size; i-- > 0;)
        bits = bits << 8 | (uint8_t)packed->data[i];
    *packed = span_drop_bytes(*packed, size);
    return bits;
}

bool run_unpack(Span *packed, AllocationRun *run)
{
    if (!packed->length)
        return false;
    for (uint64_t change_mask = consume_little_endian(packed, CHANGE_MASK_BYTES); change_mask;
         change_mask &= change_mask - 1) {
        const size_t field = (size_t)__builtin_ctzll(change_mask);

        if (field < NUMBER_COUNT)
            G_STRUCT_MEMBER(int64_t, run, number_offsets[field]) ^=
                (int64_t)consume_little_endian(packed, consume_little_endian(packed, 1));
        else if (field < NUMBER_COUNT + TEXT_COUNT)
            G_STRUCT_MEMBER(Span, run, text_offsets[field - NUMBER_COUNT]) =
                span_consume_field(packed, '\0');
    }
    return true;
}
