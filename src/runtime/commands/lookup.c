/* ---- Gather, scatter, histogram and bounds ---- */
#include "../../api/commands/lookup.h"

#include "../check.h"

gpuc_command gpuc_cmd_gather(gpuc_view destination, gpuc_view source, gpuc_view indices,
                             const gpuc_gather_options *options)
{
    GPUC__DEFAULTS(gpuc_gather_options, options);
    return GPUC__COMMAND(
        options, .kind = GPUC_CMD_GATHER,
        .views = {destination, GPUC__ABSENT, indices, GPUC__ABSENT, GPUC__ABSENT, source});
}

gpuc_command gpuc_cmd_scatter(gpuc_view destination, gpuc_view source, gpuc_view indices,
                              const gpuc_scatter_options *options)
{
    GPUC__DEFAULTS(gpuc_scatter_options, options);
    return GPUC__COMMAND(options, .kind = GPUC_CMD_SCATTER, .distinct = options->distinct != 0,
                         .views = {destination, source, indices});
}

gpuc_command gpuc_cmd_histogram(gpuc_view bins, gpuc_view source,
                                const gpuc_histogram_options *options)
{
    GPUC__DEFAULTS(gpuc_histogram_options, options);
    return GPUC__COMMAND(
        options, .kind = GPUC_CMD_HISTOGRAM, .value = options->lower, .step = options->upper,
        .views = {bins, source, GPUC__ABSENT, GPUC__ABSENT, GPUC__ABSENT, options->edges});
}

gpuc_command gpuc_cmd_lower_bound(gpuc_view indices, gpuc_view sorted, gpuc_view queries,
                                  const gpuc_bound_options *options)
{
    GPUC__DEFAULTS(gpuc_bound_options, options);
    return GPUC__COMMAND(
        options, .kind = GPUC_CMD_LOWER_BOUND, .descending = options->descending != 0,
        .views = {indices, queries, GPUC__ABSENT, GPUC__ABSENT, GPUC__ABSENT, sorted});
}

gpuc_command gpuc_cmd_upper_bound(gpuc_view indices, gpuc_view sorted, gpuc_view queries,
                                  const gpuc_bound_options *options)
{
    gpuc_command command = gpuc_cmd_lower_bound(indices, sorted, queries, options);
    command.kind = GPUC_CMD_UPPER_BOUND;
    return command;
}

GPUC__SHARED gpuc_status gpuc__check_gather(gpuc__check *check)
{
    GPUC__TRY(gpuc__takes(check, 0));
    check->task->uses |= GPUC_USES_FAULT;
    GPUC__TRY(gpuc__claim(check, GPUC_SECOND, "indices", GPUC__WALKED | GPUC__INDICES));
    GPUC__TRY(gpuc__claim(check, GPUC_TABLE, "source", GPUC__TABLE));
    return gpuc__claim_like(check, GPUC_DESTINATION, "destination", GPUC__OUTPUT, GPUC_TABLE);
}

GPUC__SHARED gpuc_status gpuc__check_scatter(gpuc__check *check)
{
    GPUC__TRY(gpuc__takes(check, GPUC_USES_DISTINCT));
    check->task->uses |= GPUC_USES_FAULT;
    GPUC__TRY(gpuc__claim(check, GPUC_SOURCE, "source", GPUC__WALKED));
    GPUC__TRY(gpuc__claim(check, GPUC_SECOND, "indices", GPUC__WALKED | GPUC__INDICES));
    return gpuc__claim_like(check, GPUC_DESTINATION, "destination", GPUC__TABLE | GPUC__WRITTEN,
                            GPUC_SOURCE);
}

static gpuc_status gpuc__check_integer_bins(gpuc__check *check)
{
    const bool is_signed = GPUC_TYPE_FAMILY(gpuc__type_in(check, GPUC_SOURCE)) == GPUC_SIGNED;
    const gpuc_scalar *const scalars[2] = {&check->command->value, &check->command->step};
    uint64_t *ends = check->task->value;
    for (int i = 0; i < 2; i++) {
        const char *name = i ? "upper" : "lower";
        GPUC__TRY(gpuc__scalar_as(scalars[i], name, is_signed ? GPUC_I64 : GPUC_U64, &ends[i]));
        /* Elsewhere a scalar may wrap, but an end of a range must mean what it says. */
        const gpuc_type given = scalars[i]->type;
        const bool negative = given == GPUC_F64 ? scalars[i]->as.f64 < 0 : given == GPUC_I64;
        if (ends[i] >> 63 && gpuc__is_number(given) && negative != is_signed)
            return gpuc__refuse("%s is outside the range of %s", name, is_signed ? "i64" : "u64");
    }
    if (is_signed ? (int64_t)ends[0] >= (int64_t)ends[1] : ends[0] >= ends[1])
        return gpuc__refuse("lower must be below upper");
    ends[1] -= ends[0];
    return GPUC_OK;
}

static gpuc_status gpuc__check_float_bins(gpuc__check *check)
{
    gpuc_task *task = check->task;
    const bool wide = gpuc__type_in(check, GPUC_SOURCE) == GPUC_F64;
    const gpuc_type type = wide ? GPUC_F64 : GPUC_F32;
    GPUC__TRY(gpuc__scalar_as(&check->command->value, "lower", type, &task->value[0]));
    GPUC__TRY(gpuc__scalar_as(&check->command->step, "upper", type, &task->value[1]));
    const gpuc__number lower = {task->value[0]}, upper = {task->value[1]};
    const double span = wide ? upper.f64 - lower.f64 : (double)upper.f32 - (double)lower.f32;
    const gpuc_scalar scale = gpuc_real((double)task->operands[GPUC_DESTINATION].count / span);
    const double most = wide ? __DBL_MAX__ : (double)__FLT_MAX__;
    if (!(span > 0 && span <= most && scale.as.f64 <= most))
        return gpuc__refuse(
            "upper - lower is %g, and must be above 0, and with the bins' scale finite as %s", span,
            gpuc_type_name(type));
    return gpuc__scalar_as(&scale, "scale", type, &task->step);
}

GPUC__SHARED gpuc_status gpuc__check_histogram(gpuc__check *check)
{
    const bool edged = gpuc__given(check, GPUC_TABLE);
    GPUC__TRY(gpuc__takes(check, GPUC_USES_VALUE | GPUC_USES_STEP));
    if (!edged && !check->task->uses)
        return gpuc__refuse("the bins have no range; set lower and upper, or edges");
    if (edged && check->task->uses)
        return gpuc__refuse("edges is set, and so is lower or upper; give one or the other");
    GPUC__TRY(gpuc__claim(check, GPUC_SOURCE, "source", GPUC__WALKED | GPUC__NUMBERS));
    GPUC__TRY(gpuc__claim(check, GPUC_DESTINATION, "bins", GPUC__WRITTEN));
    GPUC__TRY(gpuc__require_indices(check, GPUC_DESTINATION, check->task->count + 1));
    const uint64_t bins = check->task->operands[GPUC_DESTINATION].count;
    if (bins < 1 || bins > UINT64_C(1) << 31)
        return gpuc__refuse("bins has count %" PRIu64 ", and must have from 1 to 2^31", bins);
    if (!edged)
        return gpuc__is_integer(gpuc__type_in(check, GPUC_SOURCE)) ? gpuc__check_integer_bins(check)
                                                                   : gpuc__check_float_bins(check);
    check->task->uses |= GPUC_USES_TABLE;
    GPUC__TRY(gpuc__claim_like(check, GPUC_TABLE, "edges", 0, GPUC_SOURCE));
    return gpuc__require_count(check, GPUC_TABLE, bins + 1, "one more than bins");
}

GPUC__SHARED gpuc_status gpuc__check_lower_bound(gpuc__check *check)
{
    GPUC__TRY(gpuc__takes(check, GPUC_USES_DESCENDING));
    GPUC__TRY(gpuc__claim(check, GPUC_TABLE, "sorted", GPUC__TABLE | GPUC__NUMBERS));
    GPUC__TRY(gpuc__claim_like(check, GPUC_SOURCE, "queries", GPUC__WALKED, GPUC_TABLE));
    GPUC__TRY(gpuc__claim(check, GPUC_DESTINATION, "indices", GPUC__OUTPUT));
    return gpuc__require_indices(check, GPUC_DESTINATION,
                                 check->task->operands[GPUC_TABLE].count + 1);
}

GPUC__SHARED gpuc_status gpuc__check_upper_bound(gpuc__check *check)
{
    return gpuc__check_lower_bound(check);
}
