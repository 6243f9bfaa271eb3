/* Runs the model of m.h on each sample of samples.h, in every way that its
 * header offers, and exits with the first fault. For RISC-V and for the host.
 */

#include "m.h"
#include <stddef.h>

#define ALIGNED __attribute__((aligned(M_ARENA_ALIGN)))
#define GUARD_BYTES 32
#define GUARDED(name, bytes) uint8_t name[(bytes) + GUARD_BYTES] ALIGNED;
#define NOISE 0xa5

/* As in FAULTS of firmware.py. */
enum { Passed = 100, Wrong, Overrun, TooLong, SelfTest, Counters };

/* Defines SAMPLES, the arrays, and the lists INPUTS, OUTPUTS and MEMORIES. */
#include "samples.h"

GUARDED(arena, M_ARENA_BYTES)
MEMORIES(GUARDED)

static void fill(volatile uint8_t *bytes, size_t count) {
  while (count--)
    *bytes++ = NOISE;
}

static void copy(volatile void *to, const uint8_t *from, size_t count) {
  for (size_t i = 0; i < count; ++i)
    ((volatile uint8_t *)to)[i] = from[i];
}

static int differs(const void *got, const uint8_t *wanted, size_t count) {
  while (count--)
    if (((const uint8_t *)got)[count] != wanted[count])
      return 1;
  return 0;
}

static int is_touched(const volatile uint8_t *guard) {
  for (int i = 0; i < GUARD_BYTES; ++i)
    if (guard[i] != NOISE)
      return 1;
  return 0;
}

#ifdef __riscv
#include "board.h"

static inline uint32_t retired(void) {
  uint32_t count;
  __asm__ volatile("csrr %0, minstret" : "=r"(count)::"memory");
  return count;
}

/* Nothing of a suspended inference may stay in a register. Any call may change
 * these. */
__attribute__((noipa)) static void spoil_registers(void) {
  __asm__ volatile(
      ".irp r, t0, t1, t2, t3, t4, t5, t6, a2, a3, a4, a5, a6, a7\n"
      "li \\r, -1\n.endr");
#ifdef __riscv_flen
  __asm__ volatile(".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n"
                   "fmv.w.x ft\\n, zero\nfmv.w.x fa\\n, zero\n.endr");
#endif
}
#else
static uint32_t retired(void) { return 0; }
static void spoil_registers(void) {}
#endif

#ifdef TIMER
#define MTIMECMP ((volatile uint32_t *)0x2004000)
#define MTIME ((volatile uint32_t *)0x200bff8)
static volatile uint32_t interrupts;

__attribute__((interrupt("machine"), aligned(4))) static void tick(void) {
  volatile uint32_t frame[12];
  for (int i = 0; i < 12; ++i)
    frame[i] = 0xdeadbeef;
  (void)frame;
  MTIMECMP[0] = MTIME[0] + 60 + (++interrupts * 37 & 127);
}
#endif

static uint32_t steps, longest, stepped;

#ifdef M_SLICE
/* Takes one step from `depth` frames further down the stack. */
__attribute__((noinline)) static int step_below(unsigned depth) {
  volatile uint8_t frame[48];
  fill(frame, sizeof frame);
  if (depth)
    return step_below(depth - 1) + frame[0] - NOISE;
  uint32_t start = retired();
  int done = m_step(arena);
  uint32_t length = retired() - start;
  longest = length > longest ? length : longest;
  stepped += length;
  spoil_registers();
  return done;
}

static void run_in_steps(void *unused) {
  while (!step_below(++steps * 3 % 7)) {
  }
}
#endif

static void load(int sample) {
#ifdef EXTERNAL_INPUTS
#define LOAD(n) m_set_input##n(arena, (const void *)given##n[sample].bytes);
#else
#define LOAD(n)                                                                \
  copy(m_input##n(arena), given##n[sample].bytes, M_INPUT##n##_BYTES);
#endif
  INPUTS(LOAD)
}

static int run_samples(void (*run)(void *)) {
  m_reset(arena);
  for (int sample = 0; sample < SAMPLES; ++sample) {
    load(sample);
    run(arena);
#define CHECK(n)                                                               \
  if (differs(m_output##n(arena), wanted##n[sample].bytes,                     \
              M_OUTPUT##n##_BYTES))                                            \
    return Wrong;
    OUTPUTS(CHECK)
  }
#define CHECK_GUARD(name, bytes)                                               \
  if (is_touched(name + (bytes)))                                              \
    return Overrun;
  CHECK_GUARD(arena, M_ARENA_BYTES)
  MEMORIES(CHECK_GUARD)
  return 0;
}

static void start_afresh(void) {
  fill(arena, sizeof arena);
#define SET(name, bytes)                                                       \
  fill(name, sizeof name), m_set_##name(arena, (void *)name);
  MEMORIES(SET)
}

int main(void) {
#ifdef __riscv_flen
  __asm__ volatile("csrs mstatus, %0" ::"r"(0x2000));
#endif
#ifdef TIMER
  MTIMECMP[1] = MTIMECMP[0] = 0;
  __asm__ volatile("csrw mtvec, %0; csrs mie, %1; csrsi mstatus, 8"
                   :
                   : "r"(tick), "r"(0x80)
                   : "memory");
#endif
  start_afresh();
  int fault = run_samples(m_run);
#ifdef M_SLICE
  start_afresh();
  fault = fault ? fault : run_samples(run_in_steps);
  /* A reset gives up an inference that is under way. */
  load(0);
  m_step(arena);
  fault = fault ? fault : run_samples(m_run);
  load(0);
  m_step(arena);
  fault = fault ? fault : run_samples(run_in_steps);
#ifndef TIMER
  if (longest > M_SLICE)
    return TooLong;
#endif
#endif
#ifdef SELF_TEST
  start_afresh();
  if (!m_self_test(arena))
    return SelfTest;
#endif
#ifdef M_REGION_COUNT
  load(0);
  uint32_t start = retired();
  m_run(arena);
  uint32_t whole = retired() - start, sum = 0;
  for (unsigned region = 0; region < M_REGION_COUNT; ++region)
    sum += m_region_instructions(arena, region);
  if (sum > whole || whole - sum > 200)
    return Counters;
#endif
#ifdef TIMER
  __asm__ volatile("csrci mstatus, 8" ::: "memory");
#endif
#ifdef __riscv
  board_print_number(steps / 2 / SAMPLES);
  board_print(" ");
  board_print_number(longest);
  board_print(" ");
  board_print_number(stepped / 2 / SAMPLES);
  board_print("\n");
#endif
#ifdef TIMER
  if (interrupts < steps)
    return 0;
#endif
  return fault ? fault : Passed;
}
