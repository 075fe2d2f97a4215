# Runs in the compiler's sandbox, where GCC starts each of its own steps through it. Before the first of them, it
# unpacks a project, runs its script for compiling, and packs all that is then in its folder.
set -e
if mkdir /tmp/project 2>/dev/null; then
    (
        cd /tmp/project
        tar --extract --no-same-owner --touch --file /box/project.tar
        for script in compile.sh compile; do
            if [ -f "$script" ]; then
                HOME=/tmp /bin/bash "$script" || exit 1
                break
            fi
        done
        tar --create --file /box/built.tar .
    ) >&2
fi
exec "$@"
