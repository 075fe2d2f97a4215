"""Whole submissions: through our whole stack over gRPC, against DMOJ's judge with no site or bridge before it."""

import bisect
import itertools
import random
from collections.abc import Callable
from pathlib import Path

from benchmarks import dmoj
from benchmarks.timing import in_turn, report_speedup, seconds
from dicast import Client
from dicast.limits import MB
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED
from tests.running import RunningStack, published

LONGEST_RISE = {
    ".cpp": """#include <bits/stdc++.h>
using namespace std;
int main() {
    int n, x;
    vector<int> tails;
    for (cin >> n; n-- && cin >> x;) {
        auto at = lower_bound(tails.begin(), tails.end(), x + SALT);
        if (at == tails.end()) tails.push_back(x + SALT); else *at = x + SALT;
    }
    cout << tails.size() << endl;
}""",
    ".py": """from bisect import bisect_left
input()
tails = []
for x in map(int, input().split()):
    at = bisect_left(tails, x + SALT)
    tails[at : at + 1] = [x + SALT]
print(len(tails))""",
    ".java": """import java.util.*;
public class Main {
    public static void main(String[] args) {
        Scanner in = new Scanner(System.in);
        TreeSet<Integer> tails = new TreeSet<>();
        for (int n = in.nextInt(); n > 0; n--) {
            int x = in.nextInt() + SALT;
            Integer above = tails.ceiling(x);
            if (above != null) tails.remove(above);
            tails.add(x);
        }
        System.out.println(tails.size());
    }
}""",
}
MIRROR = """#include <bits/stdc++.h>
using namespace std;
int main() {
    ios::sync_with_stdio(false);
    cin.tie(nullptr);
    string line;
    for (line.reserve(SALT); getline(cin, line); cout << line << '\\n') reverse(line.begin(), line.end());
}"""
BUSY = """#include <stdio.h>
int main(void) {
    unsigned long x, steps = 200000000;
    for (scanf("%lu", &x); steps--;) x = x * 6364136223846793005 + SALT;
    printf("%d\\n", x != 1);
}"""
LARGE_TESTS = 20
# The problem, the suffix, and how many times as fast we must be on two slots and on one.
CASES = [
    *((f"rise-{count}", ".cpp", 4, 4) for count in (50, 500)),
    ("rise-50", ".py", 5, 3.5),
    ("rise-500", ".py", 25, 25),
    ("rise-50", ".java", 3, 3),
    ("rise-500", ".java", 2, 2),
    (f"mirror-8mb-{LARGE_TESTS}", ".cpp", 2, 2),
]
salts = itertools.count(1)


def rise_test() -> tuple[bytes, bytes]:
    numbers, tails = [random.randrange(10**9) for _ in range(random.randint(1, 100))], []
    for each in numbers:
        at = bisect.bisect_left(tails, each)
        tails[at : at + 1] = [each]
    return f"{len(numbers)}\n{' '.join(map(str, numbers))}\n".encode(), b"%d\n" % len(tails)


def mirror_test() -> tuple[bytes, bytes]:
    lines = [" ".join(random.randbytes(4).hex() for _ in range(7)).encode() for _ in range(1000)]
    chosen = random.choices(lines, k=8 * MB // 63)
    return b"\n".join([*chosen, b""]), b"\n".join([*(line[::-1] for line in chosen), b""])


def measure(scratch: Path) -> None:
    problems = {f"rise-{count}": [rise_test() for _ in range(count)] for count in (50, 500)}
    problems[CASES[-1][0]] = [mirror_test() for _ in range(LARGE_TESTS)]
    for slug, tests in problems.items():
        dmoj.write_problem(scratch / "dmoj" / slug, tests)
    roomy = {"DICAST_MAX_UPLOAD_MB": "400", "DICAST_MAX_UNPACKED_MB": "400"}

    def new_source(text: str, suffix: str) -> Path:
        (path := scratch / f"Main{suffix}").write_text(text.replace("SALT", str(next(salts))))
        return path

    def ours(client: Client, slug: str, text: str, suffix: str) -> Callable[[], float]:
        def submit() -> None:
            assert client.wait(client.submit(slug, new_source(text, suffix)).id).judging.verdict == VERDICT_ACCEPTED

        return lambda: seconds(submit)

    def theirs(slug: str, text: str, suffix: str) -> Callable[[], float]:
        def submit() -> None:
            assert peer(slug, new_source(text, suffix)) == len(problems[slug])

        return lambda: seconds(submit)

    with (
        dmoj.running(scratch / "dmoj") as peer,
        RunningStack(scratch / "two", "--slots", "2", **roomy) as two,
        RunningStack(scratch / "one", "--slots", "1", **roomy) as one,
        two.client() as on_two,
        one.client() as on_one,
    ):
        for client in (on_two, on_one):
            for slug, tests in (problems | {"busy": [(b"%d" % number, b"1") for number in range(20)]}).items():
                published(client, slug, tests, time_limit_ms=5000)
        for slug, suffix, *targets in CASES:
            case = (slug, MIRROR if "mirror" in slug else LONGEST_RISE[suffix], suffix)
            rounds = 1 if case == ("rise-500", LONGEST_RISE[".java"], ".java") else 3
            *times, baseline = in_turn(ours(on_two, *case), ours(on_one, *case), theirs(*case), rounds=rounds)
            for slots, time, target in zip(("two slots", "one slot"), times, targets, strict=True):
                report_speedup(f"{slug} in {suffix}, {slots}, against DMOJ", (time, baseline), target)
        times = in_turn(ours(on_two, "busy", BUSY, ".c"), ours(on_one, "busy", BUSY, ".c"), rounds=3)
        report_speedup("20 CPU-bound tests on two slots, against one", times, 1.8)
