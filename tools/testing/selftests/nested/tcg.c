// SPDX-License-Identifier: GPL-2.0
/*
 * A workaround for hosts that QEMU emulates.
 *
 * After VMRUN has delivered an injected interrupt, QEMU keeps it pending until
 * the next exit from the guest. If QEMU leaves its CPU loop before then, for a
 * timer or another CPU's turn, the guest takes the interrupt a second time,
 * with IRQs disabled, and can die of a double fault.
 *
 * So make that exit come at once. The kvm_entry tracepoint fires with IRQs
 * disabled, and the wakeup for a perf sample leaves an IPI pending.
 */
#include <cpuid.h>

#include <sys/mman.h>
#include <sys/syscall.h>

#include <linux/perf_event.h>

#include "vmm.h"

#define KVM_ENTRY_ID	"/sys/kernel/tracing/events/kvm/kvm_entry/id"
/* EVENTINJ is valid, and its type is an external interrupt. */
#define INJECTS_IRQ	"intr_info >= 0x80000000 && intr_info <= 0x800000ff"

static bool host_is_tcg(void)
{
	unsigned int leaves, name[3];

	__cpuid(0x40000000, leaves, name[0], name[1], name[2]);
	return !memcmp(name, "TCGTCGTCGTCG", sizeof(name));
}

static int sample_kvm_entry(int period)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_TRACEPOINT,
		.sample_period = period,
		.wakeup_events = 1,
	};
	FILE *file = fopen(KVM_ENTRY_ID, "r");

	if (!file || fscanf(file, "%llu", &attr.config) != 1)
		err(KSFT_SKIP, "an emulated host needs " KVM_ENTRY_ID);
	fclose(file);

	return must(syscall(__NR_perf_event_open, &attr, 0, -1, -1, 0), "perf event on kvm_entry");
}

/* The calling thread must be the one that runs @vcpu. */
void tcg_exit_after_injection(struct vcpu *vcpu)
{
	struct kvm_guest_debug debug = { .control = KVM_GUESTDBG_ENABLE };
	int fd;

	if (!host_is_tcg())
		return;

	fd = sample_kvm_entry(1);
	if (ioctl(fd, PERF_EVENT_IOC_SET_FILTER, INJECTS_IRQ)) {
		/* Older kernels lack the field. Nearly all injections follow a real exit. */
		close(fd);
		fd = sample_kvm_entry(2);
		/* Or KVM retries a MOV to a debug register until no exit comes first. */
		must_ioctl(vcpu->fd, KVM_SET_GUEST_DEBUG, &debug);
	}

	/* A read-only buffer is overwritten, and so never fills. */
	if (mmap(NULL, 2 * getpagesize(), PROT_READ, MAP_SHARED, fd, 0) == MAP_FAILED)
		err(KSFT_FAIL, "mmap");
}
