// SPDX-License-Identifier: GPL-2.0
/* The guest's init: run the program, and pass its output and status to the monitor. */
#include <poll.h>
#include <signal.h>

#include <sys/mount.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "vmm.h"

#define MAX_ARGS	256

static void mount_on(const char *path, const char *type)
{
	mkdir(path, 0755);
	must(mount(type, path, type, 0, NULL), path);
}

/* Tests that need cgroups skip without them. */
static void mount_cgroups(void)
{
	int fd;

	mount("cgroup2", "/sys/fs/cgroup", "cgroup2", 0, NULL);
	/* Children get the implicit perf_event controller only once some controller is enabled. */
	fd = open("/sys/fs/cgroup/cgroup.subtree_control", O_WRONLY);
	dprintf(fd, "+cpuset");
	close(fd);
}

static void exec_program(void)
{
	FILE *file = fopen(ARGS_FILE, "re");
	char *args[MAX_ARGS + 1] = {};
	size_t size;
	int nr = 0;

	while (getdelim(&args[nr], &size, '\0', file) > 0) {
		if (++nr > MAX_ARGS)
			errx(KSFT_FAIL, "too many arguments");
	}
	args[nr] = NULL;
	setenv("NESTED_MODEL", args[0], 1);
	execv(args[1], args + 1);
	err(KSFT_FAIL, "%s (is it linked statically?)", args[1]);
}

static pid_t start_program(struct pollfd streams[2])
{
	int out[2], error[2];
	pid_t pid;

	must(pipe2(out, O_CLOEXEC), "pipe");
	must(pipe2(error, O_CLOEXEC), "pipe");
	pid = must(fork(), "fork");
	if (!pid) {
		dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), 0);
		dup2(out[1], 1);
		dup2(error[1], 2);
		setsid();
		exec_program();
	}
	streams[0] = (struct pollfd){ .fd = out[0], .events = POLLIN };
	streams[1] = (struct pollfd){ .fd = error[0], .events = POLLIN };
	return pid;
}

/* The msr driver makes a WRMSR of every eight bytes. */
static void relay(int from, int msr_fd, __u32 msr)
{
	char text[7 * 512], words[512][8];
	int len = must(read(from, text, sizeof(text)), "read"), nr = 0;

	for (int done = 0; done < len; done += 7, nr++) {
		memcpy(words[nr], text + done, 7);
		words[nr][7] = len - done < 7 ? len - done : 7;
	}
	must(pwrite(msr_fd, words, 8 * nr, msr), "write of output");
}

int guest_init(void)
{
	struct signalfd_siginfo info;
	struct pollfd fds[3];
	int msr_fd, status = 0, ended;
	sigset_t sigchld;
	pid_t program, pid;

	mount_on("/dev", "devtmpfs");
	/* No terminal was opened for us. Our own errors go to the console. */
	for (int fd = 0; fd < 3; fd++)
		open("/dev/kmsg", O_WRONLY);
	mount_on("/proc", "proc");
	mount_on("/sys", "sysfs");
	mount_on("/tmp", "tmpfs");
	mount_cgroups();
	msr_fd = msr_open(0);

	program = start_program(fds);
	sigemptyset(&sigchld);
	sigaddset(&sigchld, SIGCHLD);
	sigprocmask(SIG_BLOCK, &sigchld, NULL);
	fds[2].fd = must(signalfd(-1, &sigchld, 0), "signalfd");
	fds[2].events = POLLIN;

	for (;;) {
		while ((pid = waitpid(-1, &ended, WNOHANG)) > 0) {
			if (pid != program)
				continue;
			status = ended;
			program = 0;
			/* What it left running could write for ever. */
			kill(-1, SIGKILL);
		}
		if (!must(poll(fds, 3, program ? -1 : 0), "poll"))
			break;
		for (int i = 0; i < 2; i++) {
			if (fds[i].revents)
				relay(fds[i].fd, msr_fd, NESTED_MSR_STDOUT + i);
		}
		if (fds[2].revents)
			must(read(fds[2].fd, &info, sizeof(info)), "read");
	}

	msr_write(0, NESTED_MSR_EXIT,
		  WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
	return KSFT_FAIL;
}
