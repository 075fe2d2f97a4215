// Precompiling does not instantiate templates, so every compile pays for those that a header uses. <future> and
// <filesystem> use many. Their guards keep them out here, and the source's own include of bits/stdc++.h brings them in.
#include "without_rare.h"
#include <bits/stdc++.h>
#undef _GLIBCXX_FUTURE
#undef _GLIBCXX_FILESYSTEM
