// SPDX-License-Identifier: GPL-2.0
/*
 * The least ACPI that lists the CPUs and offers suspend to RAM. The machine
 * wakes at once from S3, and only the counters have lost power.
 */
#include "vmm.h"

#define PM1_STATUS	0x600
#define PM1_ENABLE	0x602
#define PM1_CONTROL	0x604

#define WAK_STS		0x8000
#define SCI_EN		0x0001
#define SLP_EN		0x2000

#define SCI_IRQ		9
#define HEADER_SIZE	36

/* Offsets are those of the ACPI specification, section 5.2. */
enum {
	RSDP = ACPI_ADDR,
	RSDT = RSDP + 0x100,
	FADT = RSDT + 0x100,
	FACS = FADT + 0x100,
	DSDT = FACS + 0x100,
	MADT = DSDT + 0x100,
};

static void put32(__u32 addr, __u32 value)
{
	memcpy(ram + addr, &value, sizeof(value));
}

static void put_checksum(__u32 table, __u32 size, int offset)
{
	__u8 sum = 0;

	for (__u32 i = 0; i < size; i++)
		sum += ram[table + i];
	ram[table + offset] = -sum;
}

static void put_header(__u32 table, const char *signature, __u32 size)
{
	memcpy(ram + table, signature, 4);
	put32(table + 4, size);
	ram[table + 8] = 1;
	put_checksum(table, size, 9);
}

static void write_madt(int nr_cpus)
{
	__u32 entry = MADT + 44;

	put32(MADT + 36, 0xfee00000);
	put32(MADT + 40, 1);			/* has 8259s */
	for (int cpu = 0; cpu < nr_cpus; cpu++, entry += 8)
		memcpy(ram + entry, (__u8[]){ 0, 8, cpu, cpu, 1 }, 5);
	memcpy(ram + entry, (__u8[]){ 1, 12, nr_cpus }, 3);
	put32(entry + 4, 0xfec00000);
	put_header(MADT, "APIC", entry + 12 - MADT);
}

static void write_fadt(void)
{
	/* Name(_S3, Package() { 1, 1 }) */
	static const __u8 aml[] = { 0x08, '_', 'S', '3', '_', 0x12, 4, 2, 1, 1 };

	memcpy(ram + DSDT + HEADER_SIZE, aml, sizeof(aml));
	put_header(DSDT, "DSDT", HEADER_SIZE + sizeof(aml));

	memcpy(ram + FACS, "FACS", 4);
	put32(FACS + 4, 64);

	put32(FADT + 36, FACS);
	put32(FADT + 40, DSDT);
	ram[FADT + 46] = SCI_IRQ;
	put32(FADT + 56, PM1_STATUS);
	put32(FADT + 64, PM1_CONTROL);
	ram[FADT + 88] = 4;			/* bytes of status and enable */
	ram[FADT + 89] = 2;			/* bytes of control */
	put32(FADT + 112, 0x31);		/* WBINVD works; no fixed buttons */
	put_header(FADT, "FACP", 116);
}

void acpi_write_tables(int nr_cpus)
{
	write_madt(nr_cpus);
	write_fadt();

	put32(RSDT + HEADER_SIZE, FADT);
	put32(RSDT + HEADER_SIZE + 4, MADT);
	put_header(RSDT, "RSDT", HEADER_SIZE + 8);

	memcpy(ram + RSDP, "RSD PTR ", 8);
	put32(RSDP + 16, RSDT);
	put_checksum(RSDP, 20, 8);
}

/* Returns whether @port is one of ACPI's. */
bool acpi_port(struct vcpu *vcpu, __u16 port, bool write, __u16 *data)
{
	static __u16 enable;

	switch (port) {
	case PM1_STATUS:
		*data = WAK_STS;
		return true;
	case PM1_ENABLE:
		if (write)
			enable = *data;
		*data = enable;
		return true;
	case PM1_CONTROL:
		if (write && (*data & SLP_EN))
			counters_power_on(&vcpu->counters);
		*data = SCI_EN;
		return true;
	}
	return false;
}
