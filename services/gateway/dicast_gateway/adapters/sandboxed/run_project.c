/* Runs in the sandbox: unpacks what compile_project.sh has packed, and becomes the project's script for running. */
#include <unistd.h>

int main(void) {
    execl("/bin/bash", "bash", "-ec",
          "mkdir project; cd project\n"
          "tar --extract --no-same-owner --touch --file /box/built.tar\n"
          "if [ -f run.sh ]; then exec /bin/bash run.sh; else exec /bin/bash run; fi\n",
          (char *)0);
    return 127;
}
