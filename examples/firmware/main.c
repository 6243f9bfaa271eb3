/* Classifies one frame of features and prints what each layer took. */

#include "board.h"
#include "kws.h"

static uint8_t arena[KWS_ARENA_BYTES] __attribute__((aligned(KWS_ARENA_ALIGN)));

/* Stands for a microphone and its front end. */
static float read_feature(unsigned index) {
  return (float)(index * 7 % 32) / 16.0f - 1.0f;
}

static int8_t quantise(float value) {
  float steps = value / KWS_INPUT0_SCALE;
  float rounded = steps < 0 ? steps - 0.5f : steps + 0.5f;
  if (rounded <= INT8_MIN - KWS_INPUT0_ZERO_POINT)
    return INT8_MIN;
  if (rounded >= INT8_MAX - KWS_INPUT0_ZERO_POINT)
    return INT8_MAX;
  return (int8_t)((int32_t)rounded + KWS_INPUT0_ZERO_POINT);
}

int main(void) {
  kws_reset(arena);
  int8_t *features = kws_input0(arena);
  for (unsigned i = 0; i < KWS_INPUT0_BYTES; ++i)
    features[i] = quantise(read_feature(i));

  kws_run(arena);

  const int8_t *scores = kws_output0(arena);
  unsigned best = 0;
  for (unsigned i = 1; i < KWS_OUTPUT0_BYTES; ++i)
    if (scores[i] > scores[best])
      best = i;
  board_print("class ");
  board_print_number(best);
  board_print("\n");

  for (unsigned region = 0; region < KWS_REGION_COUNT; ++region) {
    board_print(kws_region_name(region));
    board_print(": ");
    board_print_number(kws_region_instructions(arena, region));
    board_print(" instructions, ");
    board_print_number(kws_region_cycles(arena, region));
    board_print(" cycles\n");
  }
  return 0;
}
