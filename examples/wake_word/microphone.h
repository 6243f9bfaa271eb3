/* What the program needs of a microphone. Port microphone.c to your I2S. */

#ifndef MICROPHONE_H
#define MICROPHONE_H

#include <stdint.h>

/* Starts to fill `pcm` with `count` samples at 16 kHz, as a DMA would. */
void microphone_start(int16_t *pcm, unsigned count);
/* Returns once they are there: 1, or 0 if the recording has ended. */
int microphone_wait(void);

#endif
