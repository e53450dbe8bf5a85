// SPDX-License-Identifier: GPL-2.0
/*
 * A small KVM monitor that boots a kernel and runs one static program in it.
 *
 * It gives tests what an emulator lacks: APERF, MPERF and PPERF, and steal time
 * in the guest, and guest time in the host. The host can itself be emulated
 * (qemu -cpu qemu64,+svm,+npt), hence the name.
 *
 * The program's output and exit status become the monitor's. The kernel's
 * console is shown only if the guest dies, which it does on any warning. The
 * threads of the vCPUs are named vcpu0 and so on, and each keeps to one CPU.
 */
#include <sched.h>

#include <sys/mman.h>

#include <asm/kvm_para.h>

#include "vmm.h"

#define UART_DATA	0x3f8
#define UART_LCR	0x3fb
#define UART_LSR	0x3fd
#define UART_LCR_DLAB	0x80
#define UART_LSR_EMPTY	0x60

#define MAX_CPUID	256

#define CMDLINE	"earlycon=uart8250,io,0x3f8 keep_bootcon 8250.nr_uarts=0 loglevel=5 "	\
		"panic=-1 oops=panic panic_on_warn=1 reboot=t pci=off no_timer_check "	\
		"tsc=reliable mitigations=off msr.allow_writes=on "			\
		"rcupdate.rcu_cpu_stall_timeout=120"

static const struct model models[] = {
	{ .name = "full",  .nr_counters = 3, .invariant_tsc = true },
	{ .name = "basic", .nr_counters = 2 },
	{ .name = "zero",  .nr_counters = 3, .invariant_tsc = true, .stay_zero = true },
	{ .name = "phi",   .nr_counters = 2, .invariant_tsc = true, .signature = 0x50671 },
	{ .name = "none",  .nr_counters = 0, .invariant_tsc = true },
};

const struct model *model = models;
unsigned char *ram;
int tsc_khz;

static cpu_set_t host_cpus;
static FILE *console;
static char *console_text;
static size_t console_size;

static void __noreturn guest_died(struct vcpu *vcpu)
{
	flockfile(console);
	fflush(console);
	fwrite(console_text, 1, console_size, stderr);
	errx(KSFT_FAIL, "the guest died: KVM exit %u on CPU %d", vcpu->run->exit_reason, vcpu->id);
}

static void handle_io(struct vcpu *vcpu)
{
	struct kvm_run *run = vcpu->run;
	__u8 *data = (__u8 *)run + run->io.data_offset;
	bool write = run->io.direction == KVM_EXIT_IO_OUT;
	static __u8 lcr;

	if (run->io.size == 2 && acpi_port(vcpu, run->io.port, write, (__u16 *)data))
		return;

	/* Not all ones, as on a real bus: the RTC would look busy for ever. */
	if (!write)
		memset(data, run->io.port == UART_LSR ? UART_LSR_EMPTY : 0,
		       run->io.size * run->io.count);
	else if (run->io.port == UART_LCR)
		lcr = *data;
	else if (run->io.port == UART_DATA && !(lcr & UART_LCR_DLAB))
		fputc(*data, console);
}

/* Returns false for an access that should fault. */
static bool handle_msr(struct vcpu *vcpu, __u32 msr, bool is_write, __u64 *data)
{
	struct counters *counters = &vcpu->counters;

	switch (msr) {
	case MSR_APERF:
		return counters_access(counters, APERF, is_write, data);
	case MSR_MPERF:
		return counters_access(counters, MPERF, is_write, data);
	case MSR_PPERF:
		return counters_access(counters, PPERF, is_write, data);
	case NESTED_MSR_READS:
		*data = counters->reads;
		counters->reads = 0;
		return true;
	case NESTED_MSR_CYCLES:
		*data = thread_cycles();
		return true;
	}

	if (!is_write)
		return false;

	switch (msr) {
	case NESTED_MSR_STDOUT:
	case NESTED_MSR_STDERR:
		must(write(1 + msr - NESTED_MSR_STDOUT, data, *data >> 56 & 7), "write");
		return true;
	case NESTED_MSR_EXIT:
		exit(*data);
	case NESTED_MSR_RATIO:
		counters_set_ratio(counters, *data);
		return true;
	case NESTED_MSR_HOG:
		steal_set_hog(vcpu, *data);
		return true;
	case NESTED_MSR_STEAL:
		return steal_add(vcpu, *data);
	}
	return false;
}

static void pin_to_host_cpu(int nth)
{
	cpu_set_t set;
	int cpu = 0;

	nth %= CPU_COUNT(&host_cpus);
	while (!CPU_ISSET(cpu, &host_cpus) || nth--)
		cpu++;
	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	must(sched_setaffinity(0, sizeof(set), &set), "sched_setaffinity");
}

static void *vcpu_thread(void *arg)
{
	struct vcpu *vcpu = arg;
	struct kvm_run *run = vcpu->run;
	char name[16];

	snprintf(name, sizeof(name), "vcpu%d", vcpu->id);
	pthread_setname_np(pthread_self(), name);
	pin_to_host_cpu(vcpu->id);
	tcg_exit_after_injection(vcpu);
	counters_power_on(&vcpu->counters);

	for (;;) {
		if (ioctl(vcpu->fd, KVM_RUN, 0)) {
			if (errno == EINTR || errno == EAGAIN)
				continue;
			err(KSFT_FAIL, "KVM_RUN");
		}

		switch (run->exit_reason) {
		case KVM_EXIT_IO:
			handle_io(vcpu);
			break;
		case KVM_EXIT_MMIO:
			memset(run->mmio.data, 0xff, sizeof(run->mmio.data));
			break;
		case KVM_EXIT_X86_RDMSR:
		case KVM_EXIT_X86_WRMSR:
			run->msr.error = !handle_msr(vcpu, run->msr.index,
						     run->exit_reason == KVM_EXIT_X86_WRMSR,
						     &run->msr.data);
			break;
		default:
			guest_died(vcpu);
		}
	}
}

static void edit_cpuid(struct kvm_cpuid_entry2 *leaf, int id)
{
	switch (leaf->function) {
	case 0:
		/* Only Intel has PPERF. */
		memcpy(&leaf->ebx, "Genu", 4);
		memcpy(&leaf->edx, "ineI", 4);
		memcpy(&leaf->ecx, "ntel", 4);
		break;
	case 1:
		/* By default a family 6 model that no driver knows; a TSC deadline timer. */
		leaf->eax = model->signature ?: 0xf06f0;
		leaf->ebx = id << 24 | (leaf->ebx & 0xffff);
		leaf->ecx |= 1U << 31 | 1 << 24;
		break;
	case 6:
		leaf->ecx = model->nr_counters > 0;
		break;
	case 0xa:
		leaf->eax = 0;
		break;
	case 0xb:
	case 0x1f:
		leaf->edx = id;
		break;
	case KVM_CPUID_FEATURES:
		leaf->eax &= 1 << KVM_FEATURE_CLOCKSOURCE2 | 1 << KVM_FEATURE_NOP_IO_DELAY |
			     1 << KVM_FEATURE_CLOCKSOURCE_STABLE_BIT | 1 << KVM_FEATURE_STEAL_TIME;
		break;
	case 0x80000001:
		/* No SVM. */
		leaf->ecx &= ~(1 << 2);
		break;
	case 0x80000007:
		leaf->edx = model->invariant_tsc << 8;
		break;
	}
}

static void create_vcpu(struct vcpu *vcpu, int kvm, int vm, int id)
{
	union {
		struct kvm_cpuid2 cpuid;
		char room[sizeof(struct kvm_cpuid2) + MAX_CPUID * sizeof(struct kvm_cpuid_entry2)];
	} table = { .cpuid.nent = MAX_CPUID };

	vcpu->id = id;
	vcpu->fd = must_ioctl(vm, KVM_CREATE_VCPU, id);
	vcpu->run = mmap(NULL, must_ioctl(kvm, KVM_GET_VCPU_MMAP_SIZE, 0), PROT_READ | PROT_WRITE,
			 MAP_SHARED, vcpu->fd, 0);
	if (vcpu->run == MAP_FAILED)
		err(KSFT_FAIL, "mmap");

	must_ioctl(kvm, KVM_GET_SUPPORTED_CPUID, &table);
	for (int i = 0; i < table.cpuid.nent; i++)
		edit_cpuid(&table.cpuid.entries[i], id);
	must_ioctl(vcpu->fd, KVM_SET_CPUID2, &table);
}

static void take_msrs(int vm)
{
	const __u32 both = KVM_MSR_FILTER_READ | KVM_MSR_FILTER_WRITE;
	struct kvm_enable_cap cap = {
		.cap = KVM_CAP_X86_USER_SPACE_MSR,
		.args = { KVM_MSR_EXIT_REASON_FILTER },
	};
	__u8 deny[8] = {};
	struct kvm_msr_filter filter = {
		.ranges = {
			{ both, 2, MSR_MPERF, deny },
			{ both, 1, MSR_PPERF, deny },
			{ both, NESTED_MSR_END - NESTED_MSR_STDOUT, NESTED_MSR_STDOUT, deny },
		},
	};

	must_ioctl(vm, KVM_ENABLE_CAP, &cap);
	must_ioctl(vm, KVM_X86_SET_MSR_FILTER, &filter);
}

static int create_vm(int kvm)
{
	/* Polling would be CPU time, and so count as C0. */
	struct kvm_enable_cap no_halt_polling = { .cap = KVM_CAP_HALT_POLL };
	struct kvm_pit_config pit = { .flags = KVM_PIT_SPEAKER_DUMMY };
	struct kvm_userspace_memory_region region = { .memory_size = RAM_SIZE };
	int vm = must_ioctl(kvm, KVM_CREATE_VM, 0);

	ram = mmap(NULL, RAM_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (ram == MAP_FAILED)
		err(KSFT_FAIL, "mmap");
	region.userspace_addr = (unsigned long)ram;

	must_ioctl(vm, KVM_SET_USER_MEMORY_REGION, &region);
	must_ioctl(vm, KVM_SET_TSS_ADDR, 0xfffbd000UL);
	must_ioctl(vm, KVM_CREATE_IRQCHIP, 0);
	must_ioctl(vm, KVM_CREATE_PIT2, &pit);
	must_ioctl(vm, KVM_ENABLE_CAP, &no_halt_polling);
	take_msrs(vm);
	return vm;
}

static const struct model *find_model(const char *name)
{
	for (int i = 0; i < ARRAY_SIZE(models); i++) {
		if (!strcmp(models[i].name, name))
			return &models[i];
	}
	errx(KSFT_FAIL, "no model '%s': choose full, basic, zero, phi or none", name);
}

static void __noreturn show_help(void)
{
	errx(KSFT_FAIL, "usage: [OPTION]... BZIMAGE PROGRAM [ARGUMENT]...\n"
	     "  -a TEXT   more arguments for the kernel\n"
	     "  -c CPUS   1 to %d; the default is 2\n"
	     "  -i CPIO   more files for the guest\n"
	     "  -m MODEL  full   APERF, MPERF, PPERF and an invariant TSC (the default)\n"
	     "            basic  only APERF and MPERF\n"
	     "            zero   as full, but the counters stay 0\n"
	     "            phi    APERF and MPERF, and the CPUID signature of a Xeon Phi\n"
	     "            none   no counters", MAX_CPUS);
}

int main(int argc, char **argv)
{
	static struct vcpu vcpus[MAX_CPUS];
	char *append = "", *cpio = NULL, *cmdline;
	int kvm, vm, option, nr_cpus = 2;
	pthread_t thread;

	if (getpid() == 1 && !strcmp(argv[0], "/init"))
		return guest_init();

	while ((option = getopt(argc, argv, "+a:c:i:m:")) != -1) {
		if (option == 'a')
			append = optarg;
		else if (option == 'c')
			nr_cpus = atoi(optarg);
		else if (option == 'i')
			cpio = optarg;
		else if (option == 'm')
			model = find_model(optarg);
		else
			show_help();
	}
	if (argc - optind < 2)
		show_help();
	if (nr_cpus < 1 || nr_cpus > MAX_CPUS)
		errx(KSFT_FAIL, "the guest takes 1 to %d CPUs", MAX_CPUS);

	kvm = open("/dev/kvm", O_RDWR);
	if (kvm < 0)
		err(KSFT_SKIP, "/dev/kvm");
	vm = create_vm(kvm);
	for (int id = 0; id < nr_cpus; id++)
		create_vcpu(&vcpus[id], kvm, vm, id);
	tsc_khz = must_ioctl(vcpus[0].fd, KVM_GET_TSC_KHZ, 0);
	if (!tsc_khz)
		errx(KSFT_FAIL, "the host does not know its TSC's rate; give it tsc_early_khz=");

	must(asprintf(&cmdline, CMDLINE " %s", append), "asprintf");
	acpi_write_tables(nr_cpus);
	boot_load(argv[optind], cmdline, cpio, argv + optind + 1);
	boot_enter(&vcpus[0]);

	console = open_memstream(&console_text, &console_size);
	must(sched_getaffinity(0, sizeof(host_cpus), &host_cpus), "sched_getaffinity");
	for (int id = 0; id < nr_cpus; id++)
		start_thread(&thread, vcpu_thread, &vcpus[id]);
	return pthread_join(thread, NULL);
}
