/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _ASM_X86_PERF_APERFMPERF_H
#define _ASM_X86_PERF_APERFMPERF_H

/* Around system sleep, which clears APERF and MPERF. */
#ifdef CONFIG_PERF_EVENTS_APERFMPERF
void perf_aperfmperf_save(void);
void perf_aperfmperf_restore(void);
#else
static inline void perf_aperfmperf_save(void) { }
static inline void perf_aperfmperf_restore(void) { }
#endif

#endif /* _ASM_X86_PERF_APERFMPERF_H */
