// The include guards of <future> and <filesystem>. After all.h, they keep both from a source that names nothing of them.
#define _GLIBCXX_FUTURE 1
#define _GLIBCXX_FILESYSTEM 1
