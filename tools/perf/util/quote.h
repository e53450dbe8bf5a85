/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_QUOTE_H
#define __PERF_QUOTE_H

#include <stdio.h>

void fputs_json_escaped(const char *str, FILE *fp);
void fputs_csv_field(const char *str, const char *sep, FILE *fp);

#endif /* __PERF_QUOTE_H */
