/* Runs model.h's self-test under a timer interrupt whose handler uses P too.
 * SATURATING_ADD is the fields of the instruction that adds four bytes so. */

#include "board.h"
#include "model.h"

#define MTIMECMP ((volatile uint32_t *)0x2004000)
#define MTIME ((volatile uint32_t *)0x200bff8)

static uint8_t arena[MODEL_ARENA_BYTES]
    __attribute__((aligned(MODEL_ARENA_ALIGN)));
static volatile uint32_t interrupts, wrong;

__attribute__((interrupt("machine"), aligned(4))) static void tick(void) {
  /* The model must keep nothing below the stack pointer. */
  volatile uint32_t frame[8];
  for (int i = 0; i < 8; ++i)
    frame[i] = 0x7f80017f;
  uint32_t sum;
  __asm__ volatile(".insn r " SATURATING_ADD ", %0, %1, %2"
                   : "=r"(sum)
                   : "r"(frame[0]), "r"(0x01ff0102));
  wrong += sum != 0x7f80027f;
#ifdef CLOBBER
  __asm__ volatile("xori s5, s5, 0x40");
#endif
  /* The period varies, so that the interrupts fall all over each loop. */
  MTIMECMP[0] = MTIME[0] + 200 + (++interrupts * 37 & 255);
}

int main(void) {
  MTIMECMP[1] = 0;
  MTIMECMP[0] = 0;
  __asm__ volatile("csrw mtvec, %0; csrs mie, %1; csrsi mstatus, 8"
                   :
                   : "r"(tick), "r"(0x80)
                   : "memory");
  int passed = model_self_test(arena);
  __asm__ volatile("csrci mstatus, 8" ::: "memory");
  board_print(passed && !wrong ? "passed after " : "failed after ");
  board_print_number(interrupts);
  board_print(" interrupts\n");
  return 0;
}
