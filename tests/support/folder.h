/* cmocka fixtures that run tests inside an empty temporary folder. */
#pragma once

int enter_scratch_folder(void **state);
int leave_scratch_folder(void **state); /* removes it with all that it holds */
