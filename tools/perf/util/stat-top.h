/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STAT_TOP_H
#define __PERF_STAT_TOP_H

struct evlist;
struct perf_stat_config;
struct stat_top;
struct target;
struct timespec;

struct stat_top *stat_top__new(struct evlist *evlist, struct perf_stat_config *config,
			       struct target *target, const char *source);
int stat_top__lay_out(struct stat_top *top, const char *command, int open_err);
int stat_top__set_origin(struct stat_top *top);
void stat_top__count_from_origin(struct stat_top *top);
void stat_top__print(struct stat_top *top, const struct timespec *ts);
void stat_top__delete(struct stat_top *top);

#endif /* __PERF_STAT_TOP_H */
