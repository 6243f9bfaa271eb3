/* Runs model.h's model and prints what its header promises beside what
 * happened. Linked with the board support of examples/firmware. */

#include "board.h"
#include "model.h"

#define PAINT 0x5a
#define PAINTED_BYTES 4096

static uint8_t arena[MODEL_ARENA_BYTES]
    __attribute__((aligned(MODEL_ARENA_ALIGN)));

static void report(const char *label, uint32_t number) {
  board_print(label);
  board_print(": ");
  board_print_number(number);
  board_print("\n");
}

int main(void) {
  volatile uint8_t *sp;
  __asm__ volatile("mv %0, sp" : "=r"(sp));
  for (int depth = 1; depth <= PAINTED_BYTES; ++depth)
    sp[-depth] = PAINT;
  int passed = model_self_test(arena);
  int used = PAINTED_BYTES;
  while (sp[-used] == PAINT)
    --used;
  report("self-test", passed);
  /* A frame is a multiple of 16 bytes, and its last may be padding. */
  report("stack used", (used + 15) & -16);
  report("stack promised", MODEL_STACK_BYTES);
  report("flash", MODEL_FLASH_BYTES);

  volatile uint8_t *input = (uint8_t *)model_input0(arena);
  for (unsigned i = 0; i < MODEL_INPUT0_BYTES; ++i)
    input[i] = (uint8_t)i;
  model_run(arena);
  unsigned changed = 0;
  for (unsigned i = 0; i < MODEL_INPUT0_BYTES; ++i)
    changed += input[i] != (uint8_t)i;
  report("inputs changed", changed);
  return 0;
}
