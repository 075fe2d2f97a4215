function median(xs) {
  const ordered = [...xs].sort((a, b) => a - b);
  const middle = Math.floor(xs.length / 2);
  return xs.length % 2 ? ordered[middle] : (ordered[middle - 1] + ordered[middle]) / 2;
}
