// SPDX-License-Identifier: MIT
#include "arch/x86/decode/operation.h"

#include "arch/x86/decode/branch.h"

#define ONE(name, op) [ZYDIS_MNEMONIC_##name] = VPMU_OP_##op
/* With its AVX form. */
#define SSE(name, op) ONE(name, op), ONE(V##name, op)
/* Scalar and packed, in either precision. */
#define ALL(name, op) SSE(name##SS, op), SSE(name##SD, op), SSE(name##PS, op), SSE(name##PD, op)

/* Those that their category does not tell, and whose operands do not matter. */
/* clang-format off */
static const uint8_t op_by_mnemonic[ZYDIS_MNEMONIC_MAX_VALUE + 1] = {
	ONE(ADC, SELECT), ONE(SBB, SELECT), ONE(ADCX, SELECT), ONE(ADOX, SELECT),
	ONE(BSWAP, SHIFT), ONE(BT, SHIFT), ONE(BTC, SHIFT), ONE(BTR, SHIFT), ONE(BTS, SHIFT),
	ONE(RORX, SHIFT), ONE(SARX, SHIFT), ONE(SHLX, SHIFT), ONE(SHRX, SHIFT),
	ONE(LZCNT, BIT_COUNT), ONE(POPCNT, BIT_COUNT), ONE(TZCNT, BIT_COUNT),
	ONE(BSF, BIT_SCAN), ONE(BSR, BIT_SCAN),
	ONE(PDEP, DEPOSIT), ONE(PEXT, DEPOSIT),
	ONE(SHLD, DOUBLE_SHIFT), ONE(SHRD, DOUBLE_SHIFT),
	ONE(MULX, WIDE_MULTIPLY),
	ONE(CRC32, CRC),
	ONE(FLD, VECTOR_MOVE), ONE(FST, VECTOR_MOVE), ONE(FSTP, VECTOR_MOVE),
	ONE(FSTPNCE, VECTOR_MOVE),
	ONE(FABS, VECTOR), ONE(FCHS, VECTOR), ONE(FLD1, VECTOR), ONE(FLDL2E, VECTOR),
	ONE(FLDL2T, VECTOR), ONE(FLDLG2, VECTOR), ONE(FLDLN2, VECTOR), ONE(FLDPI, VECTOR),
	ONE(FLDZ, VECTOR),
	SSE(PSLLW, VECTOR_SHIFT), SSE(PSLLD, VECTOR_SHIFT), SSE(PSLLQ, VECTOR_SHIFT),
	SSE(PSRLW, VECTOR_SHIFT), SSE(PSRLD, VECTOR_SHIFT), SSE(PSRLQ, VECTOR_SHIFT),
	SSE(PSRAW, VECTOR_SHIFT), SSE(PSRAD, VECTOR_SHIFT), ONE(VPSLLVD, VECTOR_SHIFT),
	ONE(VPSLLVQ, VECTOR_SHIFT), ONE(VPSRLVD, VECTOR_SHIFT), ONE(VPSRLVQ, VECTOR_SHIFT),
	ONE(VPSRAVD, VECTOR_SHIFT), ONE(EXTRQ, VECTOR_SHIFT), ONE(INSERTQ, VECTOR_SHIFT),
	SSE(PSHUFB, SHUFFLE), SSE(PSHUFD, SHUFFLE), SSE(PSHUFHW, SHUFFLE), SSE(PSHUFLW, SHUFFLE),
	ONE(PSHUFW, SHUFFLE), SSE(SHUFPS, SHUFFLE), SSE(SHUFPD, SHUFFLE), ONE(VPERMILPS, SHUFFLE),
	ONE(VPERMILPD, SHUFFLE), SSE(PALIGNR, SHUFFLE), SSE(PSLLDQ, SHUFFLE), SSE(PSRLDQ, SHUFFLE),
	SSE(PACKSSWB, SHUFFLE), SSE(PACKSSDW, SHUFFLE), SSE(PACKUSWB, SHUFFLE),
	SSE(PACKUSDW, SHUFFLE), SSE(PUNPCKLBW, SHUFFLE), SSE(PUNPCKLWD, SHUFFLE),
	SSE(PUNPCKLDQ, SHUFFLE), SSE(PUNPCKLQDQ, SHUFFLE), SSE(PUNPCKHBW, SHUFFLE),
	SSE(PUNPCKHWD, SHUFFLE), SSE(PUNPCKHDQ, SHUFFLE), SSE(PUNPCKHQDQ, SHUFFLE),
	SSE(UNPCKLPS, SHUFFLE), SSE(UNPCKLPD, SHUFFLE), SSE(UNPCKHPS, SHUFFLE),
	SSE(UNPCKHPD, SHUFFLE), SSE(MOVHLPS, SHUFFLE), SSE(MOVLHPS, SHUFFLE), SSE(MOVHPS, SHUFFLE),
	SSE(MOVHPD, SHUFFLE), SSE(MOVLPS, SHUFFLE), SSE(MOVLPD, SHUFFLE), SSE(INSERTPS, SHUFFLE),
	SSE(PBLENDW, SHUFFLE), SSE(PHADDW, SHUFFLE), SSE(PHADDD, SHUFFLE), SSE(PHADDSW, SHUFFLE),
	SSE(PHSUBW, SHUFFLE), SSE(PHSUBD, SHUFFLE), SSE(PHSUBSW, SHUFFLE),
	ONE(VPERMD, PERMUTE), ONE(VPERMQ, PERMUTE), ONE(VPERMPS, PERMUTE), ONE(VPERMPD, PERMUTE),
	ONE(VPERM2F128, PERMUTE), ONE(VPERM2I128, PERMUTE), ONE(VINSERTF128, PERMUTE),
	ONE(VINSERTI128, PERMUTE), ONE(VEXTRACTF128, PERMUTE), ONE(VEXTRACTI128, PERMUTE),
	SSE(PMULLW, VECTOR_MULTIPLY), SSE(PMULLD, VECTOR_MULTIPLY), SSE(PMULHW, VECTOR_MULTIPLY),
	SSE(PMULHUW, VECTOR_MULTIPLY), SSE(PMULHRSW, VECTOR_MULTIPLY), SSE(PMULDQ, VECTOR_MULTIPLY),
	SSE(PMULUDQ, VECTOR_MULTIPLY), SSE(PMADDWD, VECTOR_MULTIPLY),
	SSE(PMADDUBSW, VECTOR_MULTIPLY), SSE(PSADBW, VECTOR_MULTIPLY),
	SSE(MPSADBW, VECTOR_MULTIPLY), SSE(PHMINPOSUW, VECTOR_MULTIPLY),
	ALL(ADD, FLOAT_ADD), ALL(SUB, FLOAT_ADD), ALL(MIN, FLOAT_ADD), ALL(MAX, FLOAT_ADD),
	ALL(CMP, FLOAT_ADD), SSE(HADDPS, FLOAT_ADD), SSE(HADDPD, FLOAT_ADD), SSE(HSUBPS, FLOAT_ADD),
	SSE(HSUBPD, FLOAT_ADD), SSE(ADDSUBPS, FLOAT_ADD), SSE(ADDSUBPD, FLOAT_ADD),
	ALL(MUL, FLOAT_MULTIPLY), SSE(RCPSS, FLOAT_MULTIPLY), SSE(RCPPS, FLOAT_MULTIPLY),
	SSE(RSQRTSS, FLOAT_MULTIPLY), SSE(RSQRTPS, FLOAT_MULTIPLY), SSE(DPPS, FLOAT_MULTIPLY),
	SSE(DPPD, FLOAT_MULTIPLY), ONE(FMUL, FLOAT_MULTIPLY), ONE(FMULP, FLOAT_MULTIPLY),
	ONE(FIMUL, FLOAT_MULTIPLY),
	SSE(DIVSS, SINGLE_DIVIDE), SSE(DIVPS, SINGLE_DIVIDE),
	SSE(DIVSD, DOUBLE_DIVIDE), SSE(DIVPD, DOUBLE_DIVIDE), ONE(FDIV, DOUBLE_DIVIDE),
	ONE(FDIVP, DOUBLE_DIVIDE), ONE(FDIVR, DOUBLE_DIVIDE), ONE(FDIVRP, DOUBLE_DIVIDE),
	ONE(FIDIV, DOUBLE_DIVIDE), ONE(FIDIVR, DOUBLE_DIVIDE),
	SSE(SQRTSS, SINGLE_ROOT), SSE(SQRTPS, SINGLE_ROOT),
	SSE(SQRTSD, DOUBLE_ROOT), SSE(SQRTPD, DOUBLE_ROOT), ONE(FSQRT, DOUBLE_ROOT),
	ALL(ROUND, CONVERT), ONE(FILD, CONVERT), ONE(FIST, CONVERT), ONE(FISTP, CONVERT),
	ONE(FISTTP, CONVERT), ONE(FRNDINT, CONVERT),
	SSE(PTEST, TRANSFER), ONE(VTESTPS, TRANSFER), ONE(VTESTPD, TRANSFER), SSE(COMISS, TRANSFER),
	SSE(COMISD, TRANSFER), SSE(UCOMISS, TRANSFER), SSE(UCOMISD, TRANSFER),
	SSE(PMOVMSKB, TRANSFER), SSE(MOVMSKPS, TRANSFER), SSE(MOVMSKPD, TRANSFER),
	ONE(FCOMI, TRANSFER), ONE(FCOMIP, TRANSFER), ONE(FUCOMI, TRANSFER), ONE(FUCOMIP, TRANSFER),
	ONE(FNSTSW, TRANSFER),
	SSE(PCLMULQDQ, CARRYLESS),
	SSE(PCMPESTRI, TEXT_COMPARE), SSE(PCMPESTRM, TEXT_COMPARE), SSE(PCMPISTRI, TEXT_COMPARE),
	SSE(PCMPISTRM, TEXT_COMPARE),
	ONE(MFENCE, FENCE), ONE(LFENCE, LOAD_FENCE),
	ONE(PAUSE, PAUSE),
	ONE(RDTSC, READ_CLOCK), ONE(RDTSCP, READ_CLOCK),
	ONE(RDRAND, MICROCODED), ONE(RDSEED, MICROCODED), ONE(F2XM1, MICROCODED),
	ONE(FCOS, MICROCODED), ONE(FPATAN, MICROCODED), ONE(FPREM, MICROCODED),
	ONE(FPREM1, MICROCODED), ONE(FPTAN, MICROCODED), ONE(FSIN, MICROCODED),
	ONE(FSINCOS, MICROCODED), ONE(FYL2X, MICROCODED), ONE(FYL2XP1, MICROCODED),
	ONE(FBLD, MICROCODED), ONE(FBSTP, MICROCODED), ONE(FLDENV, MICROCODED),
	ONE(FNSTENV, MICROCODED), ONE(FNSAVE, MICROCODED), ONE(FRSTOR, MICROCODED),
	ONE(FNINIT, MICROCODED),
	ONE(CPUID, SYSTEM), ONE(INVPCID, SYSTEM), ONE(MONITOR, SYSTEM), ONE(MWAIT, SYSTEM),
	ONE(RSM, SYSTEM), ONE(SERIALIZE, SYSTEM), ONE(XSETBV, SYSTEM),
	/* System instructions that do not drain the pipeline. */
	ONE(ARPL, ALU), ONE(LAR, ALU), ONE(LSL, ALU), ONE(SGDT, ALU), ONE(SIDT, ALU),
	ONE(SLDT, ALU), ONE(SMSW, ALU), ONE(STR, ALU), ONE(SWAPGS, ALU), ONE(VERR, ALU),
	ONE(VERW, ALU), ONE(CLGI, ALU), ONE(STGI, ALU),
};
/* clang-format on */

static bool is_wide_register(const ZydisDecodedOperand *operand)
{
	ZydisRegisterClass class = register_class(operand);

	return class == ZYDIS_REGCLASS_GPR32 || class == ZYDIS_REGCLASS_GPR64;
}

/* A load into part of a register takes an operation, to merge it with the rest. */
static enum vpmu_op plain_access(const struct instruction *insn)
{
	return !insn->store && is_narrow_register(&insn->operands[0]) ? VPMU_OP_ALU : VPMU_OP_NONE;
}

static enum vpmu_op general_move(const struct instruction *insn)
{
	const ZydisDecodedOperand *to = &insn->operands[0], *from = &insn->operands[1];

	if (moves_control_or_debug_register(insn))
		return is_control_or_debug_register(to) ? VPMU_OP_SYSTEM : VPMU_OP_ALU;
	if (insn->load || insn->store)
		return plain_access(insn);
	if (!is_wide_register(to))
		return VPMU_OP_ALU;
	if (insn->info.mnemonic == ZYDIS_MNEMONIC_MOV && is_wide_register(from))
		return VPMU_OP_MOVE;
	return VPMU_OP_ALU;
}

static enum vpmu_op vector_move(const struct instruction *insn)
{
	const ZydisDecodedOperand *to = &insn->operands[0], *from = &insn->operands[1];

	if (insn->load || insn->store)
		return VPMU_OP_NONE;
	if (!is_vector_register(to) || !is_vector_register(from))
		return VPMU_OP_TRANSFER;
	return from->size == ZydisRegisterGetWidth(insn->info.machine_mode, from->reg.value) ?
		       VPMU_OP_VECTOR_MOVE :
		       VPMU_OP_VECTOR;
}

/* Copies or widens the low elements. A load does that by itself, within a lane. */
static enum vpmu_op spread(const struct instruction *insn, bool load_does_it)
{
	if (insn->load && load_does_it)
		return VPMU_OP_NONE;
	return insn->info.avx.vector_length > 128 ? VPMU_OP_PERMUTE : VPMU_OP_SHUFFLE;
}

static enum vpmu_op address(const struct instruction *insn)
{
	const ZydisDecodedOperandMem *sum = &insn->operands[1].mem;

	if (sum->index && sum->base && sum->disp.has_displacement)
		return VPMU_OP_ADDRESS;
	if (sum->index)
		return sum->scale > 1 ? VPMU_OP_SCALE : VPMU_OP_ALU;
	return insn->info.operand_width == 64 && insn->info.raw.disp.size == 8 ? VPMU_OP_INCREMENT :
										 VPMU_OP_ALU;
}

static enum vpmu_op step(const struct instruction *insn, bool is_small)
{
	return is_small && register_class(&insn->operands[0]) == ZYDIS_REGCLASS_GPR64 ?
		       VPMU_OP_INCREMENT :
		       VPMU_OP_ALU;
}

static enum vpmu_op by_category(const struct instruction *insn)
{
	switch (insn->info.meta.category) {
	case ZYDIS_CATEGORY_NOP:
	case ZYDIS_CATEGORY_WIDENOP:
		return VPMU_OP_NONE;
	case ZYDIS_CATEGORY_PREFETCH:
		return insn->load ? VPMU_OP_PREFETCH : VPMU_OP_NONE;
	case ZYDIS_CATEGORY_PUSH:
	case ZYDIS_CATEGORY_POP:
		return plain_access(insn);
	case ZYDIS_CATEGORY_DATAXFER:
		return has_operand(insn, is_vector_register) ? vector_move(insn) :
							       general_move(insn);
	case ZYDIS_CATEGORY_CMOV:
		return __builtin_popcount(insn->info.cpu_flags->tested) > 1 ?
			       VPMU_OP_DOUBLE_SELECT :
			       VPMU_OP_SELECT;
	case ZYDIS_CATEGORY_SETCC:
		return VPMU_OP_SELECT;
	case ZYDIS_CATEGORY_SHIFT:
	case ZYDIS_CATEGORY_ROTATE:
		return VPMU_OP_SHIFT;
	case ZYDIS_CATEGORY_BROADCAST:
		return spread(insn, true);
	case ZYDIS_CATEGORY_CONVERT:
		/* CDQ and its like have no operand to show. */
		return insn->info.operand_count_visible ? VPMU_OP_CONVERT : VPMU_OP_ALU;
	case ZYDIS_CATEGORY_X87_ALU:
	case ZYDIS_CATEGORY_FCMOV:
	case ZYDIS_CATEGORY_AMD3DNOW:
		return VPMU_OP_FLOAT_ADD;
	case ZYDIS_CATEGORY_VFMA:
		return VPMU_OP_MULTIPLY_ADD;
	case ZYDIS_CATEGORY_AES:
	case ZYDIS_CATEGORY_VAES:
		return VPMU_OP_AES;
	case ZYDIS_CATEGORY_SHA:
		return VPMU_OP_SHA;
	case ZYDIS_CATEGORY_AVX2GATHER:
		return VPMU_OP_GATHER;
	case ZYDIS_CATEGORY_IO:
	case ZYDIS_CATEGORY_IOSTRINGOP:
	case ZYDIS_CATEGORY_SYSTEM:
	case ZYDIS_CATEGORY_VTX:
		return VPMU_OP_SYSTEM;
	default:
		return has_operand(insn, is_vector_register) ? VPMU_OP_VECTOR : VPMU_OP_ALU;
	}
}

static enum vpmu_op by_operands(const struct instruction *insn)
{
	/* clang-format off */
	switch (insn->info.mnemonic) {
	case ZYDIS_MNEMONIC_LEA:
		return address(insn);
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_SUB:
		return step(insn, insn->info.raw.imm[0].size == 8);
	case ZYDIS_MNEMONIC_INC:
	case ZYDIS_MNEMONIC_DEC:
		return step(insn, true);
	case ZYDIS_MNEMONIC_MUL:
	case ZYDIS_MNEMONIC_IMUL:
		return insn->info.operand_count_visible == 1 && insn->operands[0].size > 8 ?
			VPMU_OP_WIDE_MULTIPLY : VPMU_OP_MULTIPLY;
	case ZYDIS_MNEMONIC_DIV:
	case ZYDIS_MNEMONIC_IDIV:
		return insn->operands[0].size == 64 ? VPMU_OP_DIVIDE_64 : VPMU_OP_DIVIDE_32;
	case ZYDIS_MNEMONIC_LEAVE:
	case ZYDIS_MNEMONIC_FNOP:
	case ZYDIS_MNEMONIC_FWAIT:
	case ZYDIS_MNEMONIC_FXCH:
	case ZYDIS_MNEMONIC_VZEROUPPER:
	case ZYDIS_MNEMONIC_FLDCW:
	case ZYDIS_MNEMONIC_FNSTCW:
	case ZYDIS_MNEMONIC_MOVNTDQA:
	CASE_SSE_OR_AVX(LDDQU):
		return VPMU_OP_NONE;
	CASE_SSE_OR_AVX(MOVDDUP): CASE_SSE_OR_AVX(MOVSHDUP): CASE_SSE_OR_AVX(MOVSLDUP):
		return insn->load ? VPMU_OP_NONE : VPMU_OP_SHUFFLE;
	CASE_SSE_OR_AVX(MOVSS): CASE_SSE_OR_AVX(MOVSD):
		return insn->load || insn->store ? VPMU_OP_NONE : VPMU_OP_SHUFFLE;
	CASE_SSE_OR_AVX(PINSRB): CASE_SSE_OR_AVX(PINSRW):
	CASE_SSE_OR_AVX(PINSRD): CASE_SSE_OR_AVX(PINSRQ):
		return insn->load ? VPMU_OP_SHUFFLE : VPMU_OP_TRANSFER;
	CASE_SSE_OR_AVX(PEXTRB): CASE_SSE_OR_AVX(PEXTRW):
	CASE_SSE_OR_AVX(PEXTRD): CASE_SSE_OR_AVX(PEXTRQ): CASE_SSE_OR_AVX(EXTRACTPS):
		return insn->store ? VPMU_OP_SHUFFLE : VPMU_OP_TRANSFER;
	CASE_SSE_OR_AVX(PMOVSXBW): CASE_SSE_OR_AVX(PMOVSXBD): CASE_SSE_OR_AVX(PMOVSXBQ):
	CASE_SSE_OR_AVX(PMOVSXWD): CASE_SSE_OR_AVX(PMOVSXWQ): CASE_SSE_OR_AVX(PMOVSXDQ):
	CASE_SSE_OR_AVX(PMOVZXBW): CASE_SSE_OR_AVX(PMOVZXBD): CASE_SSE_OR_AVX(PMOVZXBQ):
	CASE_SSE_OR_AVX(PMOVZXWD): CASE_SSE_OR_AVX(PMOVZXWQ): CASE_SSE_OR_AVX(PMOVZXDQ):
		return spread(insn, false);
	default:
		return by_category(insn);
	}
	/* clang-format on */
}

static enum vpmu_op string(const struct instruction *insn)
{
	if (!repeats(insn))
		return VPMU_OP_NONE;
	return insn->store ? VPMU_OP_STRING_COPY : VPMU_OP_STRING_SCAN;
}

/* MOVHPS, VEXTRACTI128 and their like need no shuffle to store, nor FLD a move to load. */
static bool access_does_it(const struct instruction *insn, enum vpmu_op op)
{
	if (op == VPMU_OP_SHUFFLE || op == VPMU_OP_PERMUTE)
		return insn->store;
	return op == VPMU_OP_VECTOR_MOVE && (insn->load || insn->store);
}

enum vpmu_op x86_operation(const struct instruction *insn)
{
	enum vpmu_op listed = op_by_mnemonic[insn->info.mnemonic];
	struct branch branch = x86_branch(insn);

	if (branch.flow != VPMU_FLOW_NEXT)
		return branch.kind == VPMU_EVENT_FAR_BRANCHES ? VPMU_OP_FAR_BRANCH : VPMU_OP_BRANCH;
	if (is_atomic(insn))
		return VPMU_OP_ATOMIC;
	if (saves_or_restores_state(insn))
		return VPMU_OP_MICROCODED;
	/* Before the mnemonics, as MOVSD and CMPSD each name an SSE instruction too. */
	if (insn->info.meta.category == ZYDIS_CATEGORY_STRINGOP)
		return string(insn);
	if (listed == VPMU_OP_NONE)
		return by_operands(insn);
	return access_does_it(insn, listed) ? VPMU_OP_NONE : listed;
}
