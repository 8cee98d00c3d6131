/* Runs a pipeline on a picture through the real parser, engine and TIFF code. Tests run inside a scratch
 * folder: use RUN_PICTURE_TESTS. */
#pragma once

#include "filters/registry.h"
#include "stage/result.h"
#include "support/folder.h"
#include "support/pictures.h"

#include <cmocka.h>

#define PICTURE_TEST(test) cmocka_unit_test_teardown(test, pictures_release)
#define RUN_PICTURE_TESTS(tests) cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder)

typedef struct {
    Depth depth;
    int threads; /* 0 is 2 */
    bool linear;
    double white;
    /* Sees the finished graph, before it runs. */
    void (*inspect)(const Build *build, void *context);
    void *context;
    bool indexed, strip, along_time, uses_no_data_tags;
    NoData no_data;
    Compression compression;
    const char *stacked_with; /* a second input */
} Evaluation;

/* From file to file, in place if they are one. Returns the warnings, a line each. */
const char *filter_file(const char *pipeline, const char *input, const char *output, Evaluation how);
const char *filter_file_failure(const char *pipeline, const char *input, const char *output, Evaluation how);

/* The result as floats, or a table with its columns along x. Fails the test if the pipeline does. */
Picture evaluate(const char *pipeline, Picture picture);
Picture evaluate_with(const char *pipeline, Picture picture, Evaluation how);
/* The message that the pipeline fails with. Fails the test if it does not. */
const char *evaluate_failure(const char *pipeline, Picture picture);

/* Of the last evaluation: the names of the nodes that ran, a line each, and what the result was described as.
 */
const char *last_algorithms(void);
const char *last_warnings(void);
ImageInfo last_info(void);
size_t last_memory(void);

/* evaluate() and assert_pictures_close() at each instruction set that the CPU has. */
void assert_gives(const char *pipeline, Picture picture, Picture wanted, double tolerance);

/* Writes a TIFF, as an operand or a kernel. */
void picture_save(const char *path, Picture picture);
/* Lives as long as pictures do. */
const char *text_of(const char *format, ...) PRINTF_LIKE(1, 2);
