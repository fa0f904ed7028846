// The search page's results. searchindex.js calls searchSections.
const MOST_RESULTS = 30;
const WORDS_BEFORE = 8;
const WORDS_SHOWN = 36;
const WAYS_ON = [
  ["book/questions.html", "Questions that people ask"],
  ["book/glossary.html", "The glossary, with the other names for each term"],
  ["book/guide.html", "The one-page guide to choosing a measure"],
];

const make = (tag, properties = {}, ...children) => {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
};

// The first stretch of the text that has the most of the search's words, with those marked.
function excerpt(text, matches) {
  const words = [...text.matchAll(WORD)];
  const matched = words.map(([word]) => matches(word));
  let [first, most] = [0, 0];
  for (const [i, terms] of matched.entries()) {
    const start = Math.max(Math.min(i - WORDS_BEFORE, words.length - WORDS_SHOWN), 0);
    const held = terms.length && new Set(matched.slice(start, start + WORDS_SHOWN).flat()).size;
    if (held > most) [first, most] = [start, held];
  }
  const pieces = words.slice(first, first + WORDS_SHOWN).flatMap(({ 0: word, index }, i) => [
    matched[first + i].length ? make("mark", {}, word) : word,
    text.slice(index + word.length, words[first + i + 1]?.index),
  ]);
  return make("p", {}, first ? "… " : text.slice(0, words[0]?.index), ...pieces, first + WORDS_SHOWN < words.length ? "…" : "");
}

function waysOn() {
  const items = WAYS_ON.map(([href, words]) => make("li", {}, make("a", { href }, words)));
  return [make("p", {}, "One of these may help:"), make("ul", { className: "ways-on" }, ...items)];
}

function searchSections(sections) {
  addEventListener("DOMContentLoaded", () => {
    const typed = (new URLSearchParams(location.search).get("q") ?? "").trim();
    if (!typed) return;
    for (const box of document.querySelectorAll('input[name="q"]')) box.value = typed;
    const { query, found, matches } = sectionSearch(sections)(typed);
    const items = found.slice(0, MOST_RESULTS).map(({ url, page, title, text }) => {
      const link = make("a", { href: url }, page === title ? page : `${page} › ${title}`);
      return make("li", {}, link, excerpt(text, matches));
    });
    const respelt = query === typed ? "" : `Searched for “${query}”. `;
    const shown = found.length > MOST_RESULTS ? ` These are the first ${MOST_RESULTS}.` : "";
    const results = found.length ? [make("ul", { className: "search" }, ...items)] : waysOn();
    document.getElementById("search-results").append(`${respelt}Sections found: ${found.length}.${shown}`, ...results);
  });
}
