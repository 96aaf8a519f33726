/* The process's one thread pool. Kernels reach it through pc_cpu.parallel_for. */
#ifndef PADDLE_CORE_KERNELS_THREAD_POOL_H
#define PADDLE_CORE_KERNELS_THREAD_POOL_H

#include "paddle_core/cpu.h"

enum { PCK_MAX_THREADS = 256 };

/* While the pool is busy with another loop, the caller runs all of its own tasks, as worker 0. */
void pck_pool_parallel_for(const pc_cpu* cpu, int64_t count, pc_task_fn task, void* argument);

#endif
