# SPDX-License-Identifier: GPL-2.0
userprogs-always-y += request_times

userccflags += -I usr/include
