/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_EXPR_PROG_H
#define __PERF_EXPR_PROG_H

#include "expr.h"

enum expr_op {
	/* No operands. */
	EXPR_OP__CONST,
	EXPR_OP__LOAD,
	EXPR_OP__COPY,
	/* One operand. */
	EXPR_OP__NEG,
	/* Two operands. */
	EXPR_OP__ADD,
	EXPR_OP__SUB,
	EXPR_OP__MUL,
	EXPR_OP__DIV,
	EXPR_OP__MOD,
	EXPR_OP__D_RATIO,
	EXPR_OP__LT,
	EXPR_OP__GT,
	EXPR_OP__OR,
	EXPR_OP__AND,
	EXPR_OP__XOR,
	EXPR_OP__MIN,
	EXPR_OP__MAX,
	/* Three operands. */
	EXPR_OP__IF,
};

/** An expression in postfix form, which can be evaluated without parsing. */
struct expr_prog;

/** Gives a property of the ID that was added with expr__add_id_slot(). */
typedef double (*expr_load_t)(void *data, int slot, enum expr_id_kind kind);

struct expr_prog *expr_prog__new(void);
void expr_prog__delete(struct expr_prog *prog);

/* For the parser. These do nothing if @prog is NULL. */
void expr_prog__add_op(struct expr_prog *prog, enum expr_op op);
void expr_prog__add_const(struct expr_prog *prog, double val);
void expr_prog__add_load(struct expr_prog *prog, int slot, enum expr_id_kind kind);
void expr_prog__add_copy(struct expr_prog *prog, int insn);
void expr_prog__truncate(struct expr_prog *prog, int len);

/* The number of instructions, or -ENOMEM if one could not be added. */
int expr_prog__len(const struct expr_prog *prog);

double expr_prog__run(struct expr_prog *prog, expr_load_t load, void *data);

#endif /* __PERF_EXPR_PROG_H */
