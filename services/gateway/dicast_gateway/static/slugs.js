// Suggesting a slug for a title or a file name, in any script.
import { $$, on } from "./page.js";

// A contest's slug may be no longer, and a problem's is easier to type if it is not.
const LONGEST = 36;
const LETTERS = [
  "а:a б:b в:v г:g д:d е:e ё:yo ж:zh з:z и:i й:y к:k л:l м:m н:n о:o п:p р:r с:s т:t у:u ф:f х:kh ц:ts ч:ch ш:sh щ:shch",
  "ъ: ы:y ь: э:e ю:yu я:ya є:ye і:i ї:yi ґ:g ђ:dj ј:j љ:lj њ:nj ћ:c џ:dz ѕ:dz ә:a ғ:g қ:q ң:n ө:o ұ:u ү:u һ:h",
  "α:a β:v γ:g δ:d ε:e ζ:z η:i θ:th ι:i κ:k λ:l μ:m ν:n ξ:x ο:o π:p ρ:r σ:s ς:s τ:t υ:y φ:f χ:ch ψ:ps ω:o",
  "ß:ss æ:ae œ:oe ø:o ł:l đ:d ð:d þ:th ı:i ə:e ': ’:",
];
const IN_LATIN = new Map(LETTERS.join(" ").split(" ").map((pair) => pair.split(":")));
// For a title in a script that is not above. It is unlikely to be taken, as "problem-1" would be.
const SERIAL = Date.now().toString(36).slice(-4);

const spelled = (text) => Array.from(text, (letter) => IN_LATIN.get(letter) ?? letter).join("");

// Returns "" if nothing in the text can be written in Latin letters.
function slugOf(text) {
  const withoutAccents = spelled(text.normalize("NFKC").toLowerCase()).normalize("NFD").replace(/\p{M}/gu, "");
  const slug = (spelled(withoutAccents).match(/[a-z0-9]+/g) ?? []).join("-");
  if (slug.length <= LONGEST) return slug;
  const lastGap = slug.lastIndexOf("-", LONGEST);
  return slug.slice(0, lastGap > LONGEST / 2 ? lastGap : LONGEST).replace(/-$/, "");
}

// Takes the best of the texts. `noun` is what the slug is of.
function suggestion(texts, noun) {
  const slugs = texts.map(slugOf);
  const number = slugs.find(Boolean);
  return slugs.find((slug) => /[a-z]/.test(slug)) ?? `${noun}-${number ?? SERIAL}`.slice(0, LONGEST).replace(/-$/, "");
}

on("input", "[data-suggests]", (title) => {
  const { slug } = title.form.elements;
  if (slug.value && slug.value !== slug.dataset.suggested) return;
  slug.value = title.value.trim() ? suggestion([title.value], title.dataset.suggests) : "";
  slug.dataset.suggested = slug.value;
});

document.addEventListener("prepared", ({ detail: root }) => {
  for (const slug of $$("[data-suggested-by]", root)) {
    slug.defaultValue = suggestion(JSON.parse(slug.dataset.suggestedBy), "problem");
  }
});
