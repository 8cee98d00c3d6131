/* Telling when two names mean one file. */
#pragma once

/* Text that is the same for two paths when writing one would replace the other, through symbolic links and
 * directories that are yet to be made. Hard links differ: replacing one leaves the other alone. For free();
 * NULL when memory runs out. */
char *file_identity(const char *path);
