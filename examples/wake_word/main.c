/* Listens for a wake word: every 10 ms a front end turns PCM into features, and
 * a streaming model scores them. Neither holds up the main loop for long. */

#include "board.h"
#include "front.h"
#include "kws.h"
#include "microphone.h"

#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define ALIGNED                                                                \
  __attribute__((aligned(MAX(FRONT_ARENA_ALIGN, KWS_ARENA_ALIGN))))
#define FRAME_SAMPLES (FRONT_INPUT0_BYTES / 2)
/* Of 256. */
#define THRESHOLD 192

_Static_assert(FRONT_OUTPUT0_BYTES == KWS_INPUT0_BYTES &&
                   FRONT_OUTPUT0_ZERO_POINT == KWS_INPUT0_ZERO_POINT,
               "the model must take the front end's features as they are");

static uint8_t arena[MAX(FRONT_ARENA_BYTES, KWS_ARENA_BYTES)] ALIGNED;
static uint8_t front_state[FRONT_STATE_BYTES] ALIGNED;
static uint8_t kws_state[KWS_STATE_BYTES] ALIGNED;
static int8_t features[FRONT_OUTPUT0_BYTES] ALIGNED;
/* The microphone fills one while the front end reads the other. */
static struct {
  int16_t pcm[FRAME_SAMPLES] ALIGNED;
} frames[2];

static uint32_t pauses;

/* Feed the watchdog and poll the radio here. */
static void do_other_work(void) { ++pauses; }

/* A model keeps its pointers in the arena, so each turn sets them again. */
static void extract_features(const int16_t *pcm) {
  front_set_state(arena, front_state);
  front_set_input0(arena, pcm);
  front_set_output0(arena, features);
  while (!front_step(arena))
    do_other_work();
}

static uint32_t score_features(void) {
  kws_set_state(arena, kws_state);
  kws_set_input0(arena, features);
  while (!kws_step(arena))
    do_other_work();
  return (uint32_t)(kws_output0(arena)[0] - KWS_OUTPUT0_ZERO_POINT);
}

int main(void) {
  front_set_state(arena, front_state);
  front_reset(arena);
  kws_set_state(arena, kws_state);
  kws_reset(arena);

  microphone_start(frames[0].pcm, FRAME_SAMPLES);
  for (unsigned frame = 0; microphone_wait(); ++frame) {
    microphone_start(frames[(frame + 1) % 2].pcm, FRAME_SAMPLES);
    extract_features(frames[frame % 2].pcm);
    uint32_t score = score_features();
    board_print("score ");
    board_print_number(score);
    board_print(score >= THRESHOLD ? ": awake\n" : "\n");
  }
  board_print_number(pauses);
  board_print(" pauses for other work\n");
  return 0;
}
