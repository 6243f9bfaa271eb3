/* The console and the exit of rvp-sim, Spike and QEMU's spike machine. */

#include "board.h"

volatile uint32_t tohost[2] __attribute__((aligned(8)));
volatile uint32_t fromhost[2] __attribute__((aligned(8)));

static void send(uint32_t low, uint32_t high) {
  tohost[0] = low;
  tohost[1] = high;
  while (tohost[0] || tohost[1]) {
  }
}

void board_print(const char *text) {
  send(0, 0x01000000); /* An empty request gets in step with Spike. */
  while (*text)
    send((uint8_t)*text++, 0x01010000);
}

void board_print_number(uint32_t number) {
  char text[11];
  char *first = text + sizeof text;
  *--first = '\0';
  do
    *--first = (char)('0' + number % 10);
  while (number /= 10);
  board_print(first);
}

void board_exit(int status) {
  for (;;)
    send((uint32_t)status << 1 | 1, 0);
}
