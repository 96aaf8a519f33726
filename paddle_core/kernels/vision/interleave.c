#include "interleave.h"

#include "spatial.h"

void pck_interleave(const pc_cpu* cpu, const pck_interleaving* job) {
    /* It reads and writes twice as many floats as a source has. */
    pck_for_rows(cpu, job->pixels, 4 * job->pixels * job->channels, PCK_PICK(cpu, pck_interleave_pixels), job);
}
