/* A task graph as one CUDA graph. Each node becomes a chain of the driver's nodes, a link a step.
 *
 * An if or a while becomes a kernel that reads the condition, and then a conditional node. A while
 * has the kernel again at the end of its body. Those one or two kernels are its links.
 *
 * An extending plugin's work is captured, and is one link: a child graph. */
#pragma once

#include "steps.h"

typedef struct cuda_link {
    CUgraphNode node;
    CUgraphNodeType kind;
    bool disabled;
} cuda_link;

typedef struct cuda_chain {
    CUgraphNode last; /* what its dependents follow; NULL inside a body that is left out */
    CUgraphConditionalHandle condition;
    size_t first_link;
    uint32_t link_count;
    bool is_conditional, has_dependents;
} cuda_chain;

typedef struct cuda_exec {
    cuda_device *device;
    CUgraph graph; /* updates name its nodes, so it lives as long as the exec */
    CUgraphExec native;
    CUfunction condition; /* the kernel, if there is a conditional */
    /* What disabled nodes record and wait for, or NULL. Nothing waits for the first, and nothing
     * records the second. */
    CUevent unwatched, unrecorded;
    gpu_text links; /* of all chains, as cuda_link */
    cuda_chain chains[];
} cuda_exec;

static inline cuda_link *cuda_links_of(const cuda_exec *exec, const cuda_chain *chain)
{
    return chain->link_count ? (cuda_link *)exec->links.bytes + chain->first_link : NULL;
}

static inline bool cuda_is_conditional(const gpuc_task *task)
{
    return task->kind == GPUC_CMD_IF || task->kind == GPUC_CMD_WHILE;
}

/* The step that sets a chain's condition from an element, or with NULL to false. */
void cuda_describe_condition(const cuda_exec *exec, const cuda_chain *chain,
                             const gpuc_operand *element, cuda_step *step);

/* capture.c: the step for work that has an extender. The caller destroys its child. */
gpuc_status cuda_capture(const cuda_device *device, const gpuc_work *work, cuda_step *step);

/* update.c: the table's `set`. */
gpuc_status cuda_exec_set(void *exec, uint32_t index, const gpuc_work *work);
