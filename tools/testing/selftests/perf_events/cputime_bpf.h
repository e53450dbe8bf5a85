/* SPDX-License-Identifier: GPL-2.0 */
/* A BPF program that reads cputime events, written out so that it needs no toolchain. */
#ifndef CPUTIME_BPF_H
#define CPUTIME_BPF_H

#include <stddef.h>

#include <linux/bpf.h>

#include "cputime_event.h"

struct program {
	int len;
	struct bpf_insn insns[256];
};

static inline int sys_bpf(int cmd, union bpf_attr *attr)
{
	return syscall(__NR_bpf, cmd, attr, sizeof(*attr));
}

static inline void emit(struct program *prog, int code, int dst, int src, int off, int imm)
{
	prog->insns[prog->len++] = (struct bpf_insn){ code, dst, src, off, imm };
}

static inline void emit_move(struct program *prog, int dst, int imm)
{
	emit(prog, BPF_ALU64 | BPF_MOV | BPF_K, dst, 0, 0, imm);
}

static inline void emit_load(struct program *prog, int dst, int src, int off)
{
	emit(prog, BPF_LDX | BPF_MEM | BPF_DW, dst, src, off, 0);
}

static inline void emit_store(struct program *prog, int dst, int off, int src)
{
	emit(prog, BPF_STX | BPF_MEM | BPF_DW, dst, src, off, 0);
}

/* @kind is BPF_PSEUDO_MAP_FD for the map, or BPF_PSEUDO_MAP_VALUE for its only value. */
static inline void emit_map(struct program *prog, int dst, int kind, int map)
{
	emit(prog, BPF_LD | BPF_IMM | BPF_DW, dst, kind, 0, map);
	emit(prog, 0, 0, 0, 0, 0);
}

static inline void emit_call(struct program *prog, int helper)
{
	emit(prog, BPF_JMP | BPF_CALL, 0, 0, 0, helper);
}

static inline void emit_exit_unless_r0_is(struct program *prog, int imm)
{
	emit(prog, BPF_JMP | BPF_JEQ | BPF_K, BPF_REG_0, 0, 1, imm);
	emit(prog, BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
}

/* Three instructions. */
static inline void emit_increment(struct program *prog, int base, int off)
{
	emit_load(prog, BPF_REG_3, base, off);
	emit(prog, BPF_ALU64 | BPF_ADD | BPF_K, BPF_REG_3, 0, 0, 1);
	emit_store(prog, base, off, BPF_REG_3);
}

/* Ends @prog, which returns r0, and loads it as a raw tracepoint program. */
static inline int program_try_load(struct program *prog)
{
	union bpf_attr attr = {};

	emit(prog, BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
	attr.prog_type = BPF_PROG_TYPE_RAW_TRACEPOINT;
	attr.insn_cnt = prog->len;
	attr.insns = (unsigned long)prog->insns;
	attr.license = (unsigned long)"GPL";
	return sys_bpf(BPF_PROG_LOAD, &attr);
}

static inline bool have_bpf(void)
{
	struct program prog = {};

	emit_move(&prog, BPF_REG_0, 0);
	return !close(program_try_load(&prog));
}

/* Runs a program once, on this CPU, and returns its result. */
static inline int program_run(int prog, __u64 argument)
{
	union bpf_attr attr = {};

	attr.test.prog_fd = prog;
	attr.test.ctx_in = (unsigned long)&argument;
	attr.test.ctx_size_in = sizeof(argument);
	must(sys_bpf(BPF_PROG_TEST_RUN, &attr), "BPF_PROG_TEST_RUN");
	return attr.test.retval;
}

/* The program stays attached until the returned descriptor is closed. */
static inline int program_try_attach(int prog, const char *tracepoint)
{
	union bpf_attr attr = {};

	attr.raw_tracepoint.name = (unsigned long)tracepoint;
	attr.raw_tracepoint.prog_fd = prog;
	return sys_bpf(BPF_RAW_TRACEPOINT_OPEN, &attr);
}

static inline int map_create(enum bpf_map_type type, int value_size, int entries)
{
	union bpf_attr attr = {};

	attr.map_type = type;
	attr.key_size = sizeof(int);
	attr.value_size = value_size;
	attr.max_entries = entries;
	return must(sys_bpf(BPF_MAP_CREATE, &attr), "BPF_MAP_CREATE");
}

static inline void map_access(int cmd, int map, int key, const void *value)
{
	union bpf_attr attr = {};

	attr.map_fd = map;
	attr.key = (unsigned long)&key;
	attr.value = (unsigned long)value;
	must(sys_bpf(cmd, &attr), "access to a BPF map");
}

struct bpf_findings {
	__u64 reads;
	__u64 decreases;
	struct times last;
};

struct bpf_reader {
	int events;
	int findings;
	int prog;
};

/*
 * Whenever it runs on @cpu, and for a task's events in that task, the program
 * reads every member of @group and compares it with the last time.
 */
static inline struct bpf_reader bpf_reader_create(const struct group *group, int cpu)
{
	const int value_size = sizeof(struct bpf_perf_event_value);
	struct bpf_reader reader = {
		.events = map_create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, sizeof(int), NR_MODES),
		.findings = map_create(BPF_MAP_TYPE_ARRAY, sizeof(struct bpf_findings), 1),
	};
	struct program prog = {};

	emit_call(&prog, BPF_FUNC_get_smp_processor_id);
	emit_exit_unless_r0_is(&prog, cpu);
	emit_map(&prog, BPF_REG_6, BPF_PSEUDO_MAP_VALUE, reader.findings);

	for (int mode = 0; mode < group->nr; mode++) {
		int last = offsetof(struct bpf_findings, last.ns[mode]);

		map_access(BPF_MAP_UPDATE_ELEM, reader.events, mode, &group->fd[mode]);

		emit_map(&prog, BPF_REG_1, BPF_PSEUDO_MAP_FD, reader.events);
		emit_move(&prog, BPF_REG_2, mode);
		emit_move(&prog, BPF_REG_3, -value_size);
		emit(&prog, BPF_ALU64 | BPF_ADD | BPF_X, BPF_REG_3, BPF_REG_10, 0, 0);
		emit_move(&prog, BPF_REG_4, value_size);
		emit_call(&prog, BPF_FUNC_perf_event_read_value);
		emit_exit_unless_r0_is(&prog, 0);

		emit_load(&prog, BPF_REG_1, BPF_REG_10, -value_size);
		emit_load(&prog, BPF_REG_2, BPF_REG_6, last);
		emit_store(&prog, BPF_REG_6, last, BPF_REG_1);
		emit(&prog, BPF_JMP | BPF_JGE | BPF_X, BPF_REG_1, BPF_REG_2, 3, 0);
		emit_increment(&prog, BPF_REG_6, offsetof(struct bpf_findings, decreases));
	}
	emit_increment(&prog, BPF_REG_6, offsetof(struct bpf_findings, reads));

	reader.prog = must(program_try_load(&prog), "BPF_PROG_LOAD");
	return reader;
}

static inline struct bpf_findings bpf_reader_findings(const struct bpf_reader *reader)
{
	struct bpf_findings findings = {};

	map_access(BPF_MAP_LOOKUP_ELEM, reader->findings, 0, &findings);
	findings.last.nr = NR_MODES;
	return findings;
}

static inline void bpf_reader_destroy(const struct bpf_reader *reader)
{
	close(reader->prog);
	close(reader->findings);
	close(reader->events);
}

#endif /* CPUTIME_BPF_H */
