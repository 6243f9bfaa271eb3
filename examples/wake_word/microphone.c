/* Stands for a microphone: 0.4 s of a sawtooth that rises and swells. */

#include "microphone.h"

#define SAMPLES 6400

static int32_t now;

void microphone_start(int16_t *pcm, unsigned count) {
  for (unsigned i = 0; i < count; ++i, ++now)
    pcm[i] = (int16_t)(((now * now / 1024 + 4 * now) % 256 - 128) * (now / 64));
}

int microphone_wait(void) { return now <= SAMPLES; }
