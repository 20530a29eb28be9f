/* What the test programs share: a check that survives NDEBUG, and a choice of case by name. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)

static void check(int holds, const char *text, const char *file, int line) {
    if (holds) return;
    (void)fprintf(stderr, "%s:%d: not so: %s\n", file, line, text);
    exit(1);
}

struct test_case { const char *name; void (*run)(void); };

/* Where the case records, and its last argument. */
static const char *folder, *argument;

static int run_case(const struct test_case *cases, size_t count, int argc, char **argv) {
    CHECK(argc >= 3);
    folder = argv[2];
    argument = argc > 3 ? argv[3] : "";
    while (count > 0 && strcmp(cases[count - 1].name, argv[1]) != 0) count--;
    CHECK(count > 0);
    cases[count - 1].run();
    return 0;
}
