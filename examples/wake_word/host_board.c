/* The board's console, on a PC. */

#include "board.h"

#include <stdio.h>

void board_print(const char *text) { fputs(text, stdout); }
void board_print_number(uint32_t number) { printf("%u", (unsigned)number); }
