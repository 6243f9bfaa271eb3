/* What the program needs of its board. Port board.c to your UART. */

#ifndef BOARD_H
#define BOARD_H

#include <stdint.h>

void board_print(const char *text);
void board_print_number(uint32_t number);
void board_exit(int status);

#endif
