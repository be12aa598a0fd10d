/* ---- Sort and merge ---- */
#include "../../api/commands/sort.h"

#include "../check.h"

gpuc_command gpuc_cmd_sort(gpuc_view destination, gpuc_view source,
                           const gpuc_sort_options *options)
{
    GPUC__DEFAULTS(gpuc_sort_options, options);
    return GPUC__COMMAND(
        options, .kind = GPUC_CMD_SORT, .descending = options->descending != 0,
        .views = {destination, source, GPUC__ABSENT, GPUC__ABSENT, GPUC__ABSENT, options->offsets});
}

gpuc_command gpuc_cmd_sort_pairs(gpuc_view keys_out, gpuc_view values_out, gpuc_view keys,
                                 gpuc_view values, const gpuc_sort_options *options)
{
    GPUC__DEFAULTS(gpuc_sort_options, options);
    return GPUC__COMMAND(
        options, .kind = GPUC_CMD_SORT, .descending = options->descending != 0,
        .views = {keys_out, keys, values, GPUC__ABSENT, values_out, options->offsets});
}

gpuc_command gpuc_cmd_argsort(gpuc_view indices, gpuc_view keys, const gpuc_sort_options *options)
{
    gpuc_command command = gpuc_cmd_sort(indices, keys, options);
    command.indices = true;
    return command;
}

gpuc_command gpuc_cmd_merge(gpuc_view destination, gpuc_view first, gpuc_view second,
                            const gpuc_merge_options *options)
{
    GPUC__DEFAULTS(gpuc_merge_options, options);
    return GPUC__COMMAND(options, .kind = GPUC_CMD_MERGE, .descending = options->descending != 0,
                         .views = {destination, first, options->first_values, GPUC__ABSENT,
                                   options->values_out, second, options->second_values});
}

GPUC__SHARED gpuc_status gpuc__check_sort(gpuc__check *check)
{
    const bool pairs =
        gpuc__given(check, GPUC_SECOND) || gpuc__given(check, GPUC_SECOND_DESTINATION);
    const bool indices = check->command->indices;
    GPUC__TRY(gpuc__takes(check, GPUC_USES_DESCENDING | (pairs ? 0 : GPUC_USES_INDICES)));
    GPUC__TRY(gpuc__claim(check, GPUC_SOURCE, pairs || indices ? "keys" : "source", GPUC__WALKED));
    GPUC__TRY(gpuc__require_type(check, GPUC_SOURCE,
                                 gpuc__is_number(gpuc__type_in(check, GPUC_SOURCE)),
                                 "numbers; sort structs as the values of gpuc_cmd_sort_pairs"));
    if (gpuc__given(check, GPUC_TABLE))
        GPUC__TRY(gpuc__claim_offsets(check));
    if (indices) {
        GPUC__TRY(gpuc__claim(check, GPUC_DESTINATION, "indices", GPUC__OUTPUT));
        return gpuc__require_indices(check, GPUC_DESTINATION, check->task->count);
    }
    GPUC__TRY(gpuc__claim_like(check, GPUC_DESTINATION, pairs ? "keys_out" : "destination",
                               GPUC__OUTPUT, GPUC_SOURCE));
    if (!pairs)
        return GPUC_OK;
    GPUC__TRY(gpuc__claim(check, GPUC_SECOND, "values", GPUC__WALKED));
    return gpuc__claim_like(check, GPUC_SECOND_DESTINATION, "values_out", GPUC__OUTPUT,
                            GPUC_SECOND);
}

GPUC__SHARED gpuc_status gpuc__check_merge(gpuc__check *check)
{
    GPUC__TRY(gpuc__takes(check, GPUC_USES_DESCENDING));
    GPUC__TRY(gpuc__claim(check, GPUC_SOURCE, "first", GPUC__WALKED | GPUC__NUMBERS));
    GPUC__TRY(gpuc__claim_like(check, GPUC_TABLE, "second", GPUC__TABLE, GPUC_SOURCE));
    GPUC__TRY(gpuc__claim_like(check, GPUC_DESTINATION, "destination", GPUC__WRITTEN, GPUC_SOURCE));
    const uint64_t second = check->task->operands[GPUC_TABLE].count,
                   both = check->task->count + second;
    GPUC__TRY(
        gpuc__require_count(check, GPUC_DESTINATION, both, "those of first and second together"));
    if (!gpuc__given(check, GPUC_SECOND) && !gpuc__given(check, GPUC_THIRD) &&
        !gpuc__given(check, GPUC_SECOND_DESTINATION))
        return GPUC_OK;
    GPUC__TRY(gpuc__claim(check, GPUC_SECOND, "first_values", GPUC__WALKED));
    GPUC__TRY(gpuc__claim_like(check, GPUC_THIRD, "second_values", GPUC__TABLE, GPUC_SECOND));
    GPUC__TRY(gpuc__require_count(check, GPUC_THIRD, second, "that of second"));
    GPUC__TRY(
        gpuc__claim_like(check, GPUC_SECOND_DESTINATION, "values_out", GPUC__WRITTEN, GPUC_SECOND));
    return gpuc__require_count(check, GPUC_SECOND_DESTINATION, both, "that of destination");
}
