/* Goes before a C or C++ source, and sets the limits that -D names before main starts. It includes no header and
   declares only reserved names, so that the source means what it would without it. */
#pragma GCC system_header

int __dicast_setrlimit(int, const unsigned long *) __asm__("setrlimit");
int __dicast_attr_init(void *) __asm__("pthread_attr_init");
int __dicast_attr_setstacksize(void *, unsigned long) __asm__("pthread_attr_setstacksize");
int __dicast_setattr_default(void *) __asm__("pthread_setattr_default_np");

static void __dicast_limit(int __resource, unsigned long __value)
{
    unsigned long __soft_and_hard[2];
    __soft_and_hard[0] = __soft_and_hard[1] = __value;
    __dicast_setrlimit(__resource, __soft_and_hard);
}

__attribute__((constructor(101))) static void __dicast_set_limits(void)
{
#ifdef __DICAST_AS
    /* Each thread's stack would otherwise be as large as the whole address space. */
    long __attributes[16];
    __dicast_attr_init(__attributes);
    __dicast_attr_setstacksize(__attributes, 2 << 20);
    __dicast_setattr_default(__attributes);
    __dicast_limit(9, __DICAST_AS);
#endif
#ifdef __DICAST_NPROC
    __dicast_limit(6, __DICAST_NPROC);
#endif
#ifdef __DICAST_FSIZE
    __dicast_limit(1, __DICAST_FSIZE);
#endif
}
