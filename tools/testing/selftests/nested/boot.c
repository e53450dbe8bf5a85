// SPDX-License-Identifier: GPL-2.0
/* Load a bzImage and an initramfs: the 32-bit protocol of Documentation/arch/x86/boot.rst. */
#include <limits.h>

#include <sys/mman.h>
#include <sys/stat.h>

#include <asm/bootparam.h>

#include "vmm.h"

#define INITRD_ADDR	(RAM_SIZE / 2)
#define E820_RAM	1

struct blob {
	const char *data;
	size_t size;
};

static size_t initrd_size;

static struct blob map_file(const char *path)
{
	int fd = must(open(path, O_RDONLY), path);
	struct stat st;
	void *data;

	must(fstat(fd, &st), path);
	data = mmap(NULL, st.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (data == MAP_FAILED)
		err(KSFT_FAIL, "%s", path);
	close(fd);
	return (struct blob){ data, st.st_size };
}

static void initrd_append(struct blob blob)
{
	if (blob.size > RAM_SIZE - INITRD_ADDR - initrd_size)
		errx(KSFT_FAIL, "the guest's files exceed %d MiB", (RAM_SIZE - INITRD_ADDR) >> 20);
	memcpy(ram + INITRD_ADDR + initrd_size, blob.data, blob.size);
	initrd_size = (initrd_size + blob.size + 3) & ~3UL;
}

/* A member of a cpio archive in the "newc" format. */
static void initrd_add_file(const char *path, struct blob content)
{
	char header[128 + PATH_MAX];
	int len;

	len = sprintf(header, "070701%08x%08x%016x%08x%08x%08zx%032x%08zx%08x%s",
		      0, S_IFREG | 0755, 0, 1, 0, content.size, 0, strlen(path) + 1, 0, path);
	initrd_append((struct blob){ header, len + 1 });
	initrd_append(content);
}

static void load_initrd(const char *cpio, char **argv)
{
	struct blob program = map_file(argv[0]);
	char path[PATH_MAX], *args;
	size_t size;
	FILE *file = open_memstream(&args, &size);

	snprintf(path, sizeof(path), "/%s", basename(argv[0]));
	fprintf(file, "%s%c%s%c", model->name, 0, path, 0);
	while (*++argv)
		fprintf(file, "%s%c", *argv, 0);
	fclose(file);

	initrd_add_file("/init", map_file("/proc/self/exe"));
	initrd_add_file(path, program);
	initrd_add_file(ARGS_FILE, (struct blob){ args, size });
	if (cpio)
		initrd_append(map_file(cpio));
	free(args);
}

void boot_load(const char *kernel, const char *cmdline, const char *cpio, char **argv)
{
	struct boot_params *params = (void *)(ram + ZERO_PAGE_ADDR);
	struct blob image = map_file(kernel);
	const struct setup_header *header = &((const struct boot_params *)image.data)->hdr;
	size_t setup_size;

	if (image.size < sizeof(*params) || memcmp(&header->header, "HdrS", 4))
		errx(KSFT_FAIL, "%s is not a bzImage", kernel);
	setup_size = (header->setup_sects + 1) * 512;
	if (image.size - setup_size > INITRD_ADDR - KERNEL_ADDR ||
	    header->pref_address + header->init_size > INITRD_ADDR)
		errx(KSFT_FAIL, "%s is truncated or too large", kernel);
	if (strlen(cmdline) > header->cmdline_size)
		errx(KSFT_FAIL, "the kernel's arguments exceed %u bytes", header->cmdline_size);

	memcpy(ram + KERNEL_ADDR, image.data + setup_size, image.size - setup_size);
	strcpy((char *)ram + CMDLINE_ADDR, cmdline);
	load_initrd(cpio, argv);

	params->hdr = *header;
	params->hdr.type_of_loader = 0xff;
	params->hdr.cmd_line_ptr = CMDLINE_ADDR;
	params->hdr.ramdisk_image = INITRD_ADDR;
	params->hdr.ramdisk_size = initrd_size;
	params->e820_table[0] = (struct boot_e820_entry){ 0, LOW_RAM_END, E820_RAM };
	params->e820_table[1] =
		(struct boot_e820_entry){ KERNEL_ADDR, RAM_SIZE - KERNEL_ADDR, E820_RAM };
	params->e820_entries = 2;
}

void boot_enter(struct vcpu *vcpu)
{
	struct kvm_regs regs = { .rip = KERNEL_ADDR, .rsi = ZERO_PAGE_ADDR, .rflags = 2 };
	struct kvm_segment flat = { .limit = ~0U, .present = 1, .db = 1, .s = 1, .g = 1 };
	struct kvm_sregs sregs;

	must_ioctl(vcpu->fd, KVM_GET_SREGS, &sregs);
	flat.selector = 0x10;
	flat.type = 0xb;
	sregs.cs = flat;
	flat.selector = 0x18;
	flat.type = 0x3;
	sregs.ds = flat;
	sregs.es = flat;
	sregs.ss = flat;
	sregs.cr0 = 1;
	must_ioctl(vcpu->fd, KVM_SET_SREGS, &sregs);
	must_ioctl(vcpu->fd, KVM_SET_REGS, &regs);
}
