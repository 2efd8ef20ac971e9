/* SPDX-License-Identifier: MIT */
/* TASK_OVERHEAD is this MOV and RET, and the CALL and SYSCALL of run_in_user_mode(). */

	.text
	.globl loop_and_return
loop_and_return:
	mov %rdi, %rcx
1:	loop 1b
	ret
