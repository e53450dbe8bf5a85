// SPDX-License-Identifier: GPL-2.0
/*
 * The microstate tracker's hooks are NOPs unless one of its events is open.
 * The test looks at the running kernel's text.
 */
#include "cputime_bpf.h"
#include "cputime_test.h"

#define MAX_TEXT	8192
/* The hooks go some time after the last event. */
#define UNPATCH_NS	(2500 * MSEC)

struct nop {
	int len;
	const char *bytes;
};

#if defined(__x86_64__)
#define SYSCALL_ENTRY	"do_syscall_64"
static const struct nop nops[] = { { 2, "\x66\x90" }, { 5, "\x0f\x1f\x44\x00\x00" } };
#elif defined(__aarch64__)
#define SYSCALL_ENTRY	"el0_svc"
static const struct nop nops[] = { { 4, "\x1f\x20\x03\xd5" } };
#else
#define SYSCALL_ENTRY	"vector_swi"
/* 32-bit ARM: nop, mov r0, r0 and Thumb-2's nop.w */
static const struct nop nops[] = {
	{ 4, "\x00\xf0\x20\xe3" }, { 4, "\x00\x00\xa0\xe1" }, { 4, "\xaf\xf3\x00\x80" },
};
#endif

struct function {
	const char *name;
	__u64 address;
	int size;
	int map, prog;
	char off[MAX_TEXT], on[MAX_TEXT];
};

static void find_function(struct __test_metadata *_metadata, struct function *function)
{
	char line[1024], name[512];
	struct program prog = {};
	__u64 address;
	FILE *symbols;

	symbols = fopen("/proc/kallsyms", "re");
	REQUIRE(symbols, "no /proc/kallsyms");
	while (!function->size && fgets(line, sizeof(line), symbols) &&
	       sscanf(line, "%llx %*c %511s", &address, name) == 2) {
		if (function->address)
			function->size = address - function->address;
		else if (!strcmp(name, function->name))
			function->address = address;
	}
	fclose(symbols);
	REQUIRE(function->size && function->size <= MAX_TEXT, "cannot find %s()", function->name);

	function->map = map_create(BPF_MAP_TYPE_ARRAY, function->size, 1);
	emit_load(&prog, BPF_REG_3, BPF_REG_1, 0);
	emit_map(&prog, BPF_REG_1, BPF_PSEUDO_MAP_VALUE, function->map);
	emit_move(&prog, BPF_REG_2, function->size);
	emit_call(&prog, BPF_FUNC_probe_read_kernel);
	function->prog = program_try_load(&prog);
	REQUIRE(function->prog >= 0 && !program_run(function->prog, function->address),
		"cannot read the kernel's text");
}

static void read_text(const struct function *function, char *text)
{
	if (program_run(function->prog, function->address))
		errx(KSFT_FAIL, "cannot read %s()", function->name);
	map_access(BPF_MAP_LOOKUP_ELEM, function->map, 0, text);
}

static bool within_nop(const char *text, int offset)
{
	for (const struct nop *nop = nops; nop < nops + ARRAY_SIZE(nops); nop++) {
		for (int start = offset; start >= 0 && start > offset - nop->len; start--) {
			if (!memcmp(text + start, nop->bytes, nop->len))
				return true;
		}
	}
	return false;
}

/* Whether @text has a NOP wherever the tracker patches the function. */
static bool hooks_are_nops(const struct function *function, const char *text)
{
	for (int i = 0; i < function->size; i++) {
		if (function->off[i] != function->on[i] && !within_nop(text, i))
			return false;
	}
	return true;
}

TEST(hooks_are_nops_without_microstate_events)
{
	static struct function functions[] = { { SYSCALL_ENTRY }, { "irq_enter_rcu" } };
	struct function *function, *end = functions + ARRAY_SIZE(functions);
	static char text[MAX_TEXT];
	struct group group;

	require_observer(_metadata, MICROSTATE);
	REQUIRE(have_bpf(), "cannot load BPF tracing programs");
	sleep_ns(UNPATCH_NS);
	for (function = functions; function < end; function++) {
		find_function(_metadata, function);
		read_text(function, function->off);
	}

	group_open(PROCSTAT, of_task(0));
	group_open(PROCSTAT, of_cpu(work_cpu));
	for (function = functions; function < end; function++) {
		read_text(function, text);
		EXPECT_EQ(0, memcmp(text, function->off, function->size))
			TH_LOG("procstat events patched %s()", function->name);
	}

	/* Inherited events come and go without upsetting the count of users. */
	group = group_open_inherited(MICROSTATE);
	child_kill(child_create(work_cpu, spin_forever));
	for (function = functions; function < end; function++) {
		read_text(function, function->on);
		REQUIRE(_metadata->exit_code || memcmp(function->on, function->off, function->size),
			"%s() was not patched: no jump labels, or the tracker is in use",
			function->name);
		EXPECT_TRUE(hooks_are_nops(function, function->off))
			TH_LOG("in %s()", function->name);
	}

	group_close(&group);
	sleep_ns(UNPATCH_NS);
	for (function = functions; function < end; function++) {
		read_text(function, text);
		EXPECT_TRUE(hooks_are_nops(function, text))
			TH_LOG("%s() stayed patched", function->name);
	}
}

TEST_HARNESS_MAIN
