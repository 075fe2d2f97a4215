// The API reference. Only the browser knows the address at which it reaches dicast, since a proxy may be in between.

for (const element of document.querySelectorAll("[data-address]")) element.textContent = location.origin;
