/* Memory that AddressSanitizer is to report any access to. Without it, these cost nothing. */
#pragma once

#if defined(__SANITIZE_ADDRESS__)
#define HAS_POISON
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define HAS_POISON
#endif
#endif

#ifdef HAS_POISON
#include <sanitizer/asan_interface.h>
enum { POISONED_GAP = 4096 };
#define POISON(memory, size) ASAN_POISON_MEMORY_REGION(memory, size)
#define UNPOISON(memory, size) ASAN_UNPOISON_MEMORY_REGION(memory, size)
#else
enum { POISONED_GAP = 0 };
#define POISON(memory, size) ((void)(memory), (void)(size))
#define UNPOISON(memory, size) ((void)(memory), (void)(size))
#endif
