/* A table as CSV, or as a JSON object a line. */
#pragma once

#include <stdio.h>

#include "base/table.h"

typedef enum { TABLE_CSV, TABLE_CSV_ON_A_TERMINAL, TABLE_JSON } TableStyle;

void put_table_header(FILE *out, const Table *table, TableStyle style);
/* Each row starts with `file`. False when memory runs out. */
bool put_table_rows(FILE *out, const Table *table, const char *file, TableStyle style);
