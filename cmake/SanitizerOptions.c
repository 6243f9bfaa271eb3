// Linked into each program of a build with sanitizers.

// LLVM's libraries are not instrumented, so they would not lift the poison that
// their inline allocators lay in our code. A finding aborts, because status 1
// is what the tests of bad input expect.
const char *__asan_default_options(void) {
  return "allow_user_poisoning=0:abort_on_error=1";
}

const char *__ubsan_default_options(void) {
  return "abort_on_error=1:print_stacktrace=1";
}
