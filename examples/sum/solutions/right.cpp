#include <bits/stdc++.h>

int main() {
    long long a, b;
    std::cin >> a >> b;
    std::cout << (a + b) * (b - a + 1) / 2 << '\n';
}
