// SPDX-License-Identifier: GPL-2.0
/* Steal time for the guest: real, from a competing thread, or forged. */
#include <asm/kvm_para.h>

#include "vmm.h"

static void *hog(void *arg)
{
	struct vcpu *vcpu = arg;

	while (__atomic_load_n(&vcpu->hogged, __ATOMIC_RELAXED))
		;
	return NULL;
}

/* The hog inherits the vCPU thread's affinity, which is a single CPU. */
void steal_set_hog(struct vcpu *vcpu, bool on)
{
	if (__atomic_exchange_n(&vcpu->hogged, on, __ATOMIC_RELAXED) == on)
		return;

	if (on)
		start_thread(&vcpu->hog, hog, vcpu);
	else
		pthread_join(vcpu->hog, NULL);
}

/* KVM adds to whatever it finds in the guest's record. */
bool steal_add(struct vcpu *vcpu, __s64 ns)
{
	union {
		struct kvm_msrs msrs;
		char room[sizeof(struct kvm_msrs) + sizeof(struct kvm_msr_entry)];
	} get = { .msrs.nmsrs = 1 };
	struct kvm_msr_entry *msr = get.msrs.entries;
	struct kvm_steal_time *record;

	msr->index = MSR_KVM_STEAL_TIME;
	must_ioctl(vcpu->fd, KVM_GET_MSRS, &get);
	if (!(msr->data & KVM_MSR_ENABLED) || msr->data >= RAM_SIZE)
		return false;

	record = (void *)(ram + (msr->data & ~KVM_MSR_ENABLED));
	record->steal += ns;
	return true;
}
