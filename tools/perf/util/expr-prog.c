// SPDX-License-Identifier: GPL-2.0
/*
 * The parser reduces operands before their operator, so noting each reduction
 * gives the expression in postfix form. Evaluation is eager, as in the parser.
 */
#include "expr-prog.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <linux/zalloc.h>

struct expr_insn {
	enum expr_op op;
	enum expr_id_kind kind;
	/* The slot to load, or the instruction whose result to copy. */
	int index;
	/* The constant, or the result in the current run. */
	double val;
};

struct expr_prog {
	struct expr_insn *insns;
	double *stack;
	int len, alloc;
	bool failed;
};

struct expr_prog *expr_prog__new(void)
{
	return zalloc(sizeof(struct expr_prog));
}

void expr_prog__delete(struct expr_prog *prog)
{
	if (!prog)
		return;

	free(prog->insns);
	free(prog->stack);
	free(prog);
}

static bool expr_prog__grow(struct expr_prog *prog)
{
	int alloc = 2 * prog->alloc + 16;
	struct expr_insn *insns = reallocarray(prog->insns, alloc, sizeof(*insns));

	if (!insns)
		return false;

	prog->insns = insns;
	free(prog->stack);
	prog->stack = calloc(alloc, sizeof(*prog->stack));
	prog->alloc = alloc;
	return prog->stack;
}

static void expr_prog__add(struct expr_prog *prog, struct expr_insn insn)
{
	if (!prog || prog->failed)
		return;

	if (prog->len == prog->alloc && !expr_prog__grow(prog))
		prog->failed = true;
	else
		prog->insns[prog->len++] = insn;
}

void expr_prog__add_op(struct expr_prog *prog, enum expr_op op)
{
	expr_prog__add(prog, (struct expr_insn){ .op = op });
}

void expr_prog__add_const(struct expr_prog *prog, double val)
{
	expr_prog__add(prog, (struct expr_insn){ .op = EXPR_OP__CONST, .val = val });
}

void expr_prog__add_load(struct expr_prog *prog, int slot, enum expr_id_kind kind)
{
	expr_prog__add(prog, (struct expr_insn){
		.op = EXPR_OP__LOAD,
		.kind = kind,
		.index = slot,
	});
}

void expr_prog__add_copy(struct expr_prog *prog, int insn)
{
	expr_prog__add(prog, (struct expr_insn){ .op = EXPR_OP__COPY, .index = insn });
}

void expr_prog__truncate(struct expr_prog *prog, int len)
{
	if (prog && !prog->failed)
		prog->len = len;
}

int expr_prog__len(const struct expr_prog *prog)
{
	if (!prog)
		return 0;

	return prog->failed ? -ENOMEM : prog->len;
}

/* A true operand decides an OR, and a false one an AND, whatever the other is. */
static double logical(double a, double b, bool decisive)
{
	if ((isfinite(a) && (bool)a == decisive) || (isfinite(b) && (bool)b == decisive))
		return decisive;
	if (isfinite(a))
		return isfinite(b) ? !decisive : b;
	return isfinite(b) ? a : NAN;
}

double expr_prog__run(struct expr_prog *prog, expr_load_t load, void *data)
{
	struct expr_insn *insn, *end = prog->insns + prog->len;
	double *sp = prog->stack;

	for (insn = prog->insns; insn < end; insn++) {
		double a = 0, b = 0, val = insn->val;

		if (insn->op >= EXPR_OP__ADD)
			b = *--sp;
		if (insn->op >= EXPR_OP__NEG)
			a = *--sp;

		switch (insn->op) {
		case EXPR_OP__LOAD:
			val = load(data, insn->index, insn->kind);
			break;
		case EXPR_OP__COPY:
			val = prog->insns[insn->index].val;
			break;
		case EXPR_OP__NEG:
			val = -a;
			break;
		case EXPR_OP__ADD:
			val = a + b;
			break;
		case EXPR_OP__SUB:
			val = a - b;
			break;
		case EXPR_OP__MUL:
			val = a * b;
			break;
		case EXPR_OP__DIV:
			val = b == 0 ? NAN : a / b;
			break;
		case EXPR_OP__MOD:
			val = fmod(trunc(a), trunc(b));
			break;
		case EXPR_OP__D_RATIO:
			val = b == 0 ? 0 : a / b;
			break;
		case EXPR_OP__LT:
			val = isunordered(a, b) ? NAN : a < b;
			break;
		case EXPR_OP__GT:
			val = isunordered(a, b) ? NAN : a > b;
			break;
		case EXPR_OP__OR:
			val = logical(a, b, /*decisive=*/true);
			break;
		case EXPR_OP__AND:
			val = logical(a, b, /*decisive=*/false);
			break;
		case EXPR_OP__XOR:
			val = isfinite(a) && isfinite(b) ? (a == 0) != (b == 0) : NAN;
			break;
		case EXPR_OP__MIN:
			val = a < b ? a : b;
			break;
		case EXPR_OP__MAX:
			val = a > b ? a : b;
			break;
		case EXPR_OP__IF:
			sp--;
			val = a == 0 ? b : *sp;
			break;
		case EXPR_OP__CONST:
		default:
			break;
		}
		insn->val = val;
		*sp++ = val;
	}
	return prog->stack[0];
}
