// What MiniSearch indexes, and what it is asked. It does the matching and the scoring.
// `Stemmer` and `stopwords` are Sphinx's, from language_data.js.
// `names` match only as the whole search.
const FIELD_BOOSTS = { title: 3, synonyms: 1.2, linkedAs: 0.7, page: 1, text: 1, names: 20 };
// Of the best score. Below it, a section shares only a common word with the search.
const WEAKEST = 0.01;
// For a section that has a search of several words exactly, such as a pasted message.
const WORD_FOR_WORD = 2;
// Each further result from one page counts for this much of the one before.
const SAME_PAGE = 0.75;
// Sphinx's stop words lack those that a question is made of.
const ASKING = "about am an any can could did do does each every from get has have how i its me much my s should so some too use versus very vs we what when where which why would you your";
// Everyday words for one thing. The field's own terms have their synonyms in the glossary.
const ALIKE = ["drop remove delete", "speed slow fast quick", "add sum", "differ change disagree vary", "copy duplicate identical", "useless unimportant irrelevant"];
const DIGITS = "zero one two three four five six seven eight nine".split(" ");
const WORD = /\d+(?:[./]\d+)+|[\p{L}\p{N}]+(?:[_'’-][\p{L}\p{N}]+)*/gu;
const JOINT = /[_-]|(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{3})(?=[A-Z][a-z])/;

function remembered(compute) {
  const known = new Map();
  return (key) => known.get(key) ?? known.set(key, compute(key)).get(key);
}

const wordsIn = (text) => text.match(WORD) ?? [];
const plain = (word) => word.toLowerCase().replace(/['’]s$|['’_-]/g, "").replace(/^\d$/, (digit) => DIGITS[digit]);
const letters = (word) => [...plain(word)].sort().join("");
const byScore = (a, b) => b.score - a.score;

function sectionSearch(sections) {
  const stemmer = new Stemmer();
  const skipped = new Set([...stopwords, ...ASKING.split(" ")]);
  // The stemmer knows -ize, and not -ise.
  const stem = (word) => stemmer.stemWord(word.replace(/(?<=...[iy])s(?=e[sdr]?$|ing$|ation)/, "z"));
  const alike = new Map(ALIKE.map((words) => words.split(" ").map(stem)).flatMap((group) => group.map((term) => [term, group[0]])));
  const stems = (words) => words.map(plain).filter((word) => word && !skipped.has(word)).map(stem).map((term) => alike.get(term) ?? term);
  const partsOf = remembered((word) => stems(word.split(JOINT)));
  // `TreeExplainer` and `one-hot` are found whole, and by their parts.
  const termsOf = remembered((word) => [...new Set([...stems([word]), ...partsOf(word)])]);
  const terms = (text) => wordsIn(text).flatMap(termsOf);
  const parts = (text) => wordsIn(text).flatMap(partsOf);
  const phrase = (text) => ` ${parts(text).join(" ")} `;

  // A heading that has one of a term's names is found by the others too.
  const glossary = sections.filter(({ names }) => names).map((entry) => ({ ...entry, phrases: entry.names.map(phrase) }));
  function indexed({ url, title, page, text, names = [], linkedAs = [] }, id) {
    const heading = phrase(title);
    const meant = glossary.filter((entry) => entry.explainedAt === url || entry.phrases.some((name) => heading.includes(name)));
    const synonyms = meant.flatMap((entry) => entry.names);
    const own = new Set(terms(title));
    return {
      id,
      title: terms(title),
      synonyms: [...new Set(synonyms.flatMap(terms))].filter((term) => !own.has(term)),
      linkedAs: linkedAs.flatMap(terms),
      page: terms(page),
      text: terms(text),
      names: names.map(phrase),
    };
  }
  const asGiven = { tokenize: (joined) => joined.split("\n"), processTerm: (term) => term };
  const index = new MiniSearch({ fields: Object.keys(FIELD_BOOSTS), stringifyField: (list) => list.join("\n"), ...asGiven });
  index.addAll(sections.map(indexed));
  const holding = remembered((term) => index.search(term).length);
  const rarity = (term) => (holding(term) ? Math.log(1 + sections.length / holding(term)) : 1);

  // Slips are mended before stemming, because a misspelt word keeps its ending.
  const counts = new Map();
  for (const word of sections.flatMap(({ title, text }) => wordsIn(`${title} ${text}`))) counts.set(word, (counts.get(word) ?? 0) + 1);
  const spelt = new Set([...counts.keys()].map(plain));
  const spellings = new MiniSearch({ fields: ["id"], ...asGiven, processTerm: plain });
  function respelt(word) {
    if (word.length < 3 || /\d/.test(word) || spelt.has(plain(word))) return word;
    if (!spellings.documentCount) spellings.addAll([...counts.keys()].map((id) => ({ id }))); // few searches need it
    const boostDocument = (known) => Math.log(2 + counts.get(known));
    const near = (options, fits = () => true) =>
      spellings.search(word, { ...options, boostDocument }).map(({ id }) => id).find((known) => plain(known)[0] === plain(word)[0] && fits(known));
    // To MiniSearch, two swapped letters are two edits.
    const swapped = word.length > 3 && near({ fuzzy: 2 }, (known) => letters(known) === letters(word));
    if (swapped || termsOf(word).every(holding)) return swapped || word;
    return near({ prefix: true, fuzzy: word.length > 4 && 1 }) ?? near({ fuzzy: word.length > 7 && 2 }) ?? word;
  }

  function varied(hits) {
    const seen = new Map();
    for (const hit of hits) {
      const { page } = sections[hit.id];
      hit.score *= seen.get(page) ?? 1;
      seen.set(page, (seen.get(page) ?? 1) * SAME_PAGE);
    }
    return hits.sort(byScore).map((hit) => sections[hit.id]);
  }

  return function search(typed) {
    const query = typed.replace(WORD, respelt);
    const wanted = new Set(terms(query));
    const asked = [...wanted, phrase(query)].join("\n");
    const isQuoted = ({ title, text }) => query.includes(" ") && plain(`${title} ${text}`).includes(plain(query));
    const hits = index.search(asked, {
      boost: FIELD_BOOSTS,
      boostTerm: (term) => Math.max(...term.split(" ").map(rarity)),
      boostDocument: remembered((id) => sections[id].weight * (isQuoted(sections[id]) ? WORD_FOR_WORD : 1)),
      fuzzy: (term) => /^[a-z]{5,}$/.test(term) && 1,
      weights: { fuzzy: 0.3 },
    });
    // MiniSearch multiplies by how many words match. Nearly every section has "feature"
    // and "importance", so here each word counts by its rarity.
    for (const hit of hits) {
      const held = hit.queryTerms.reduce((sum, term) => sum + (wanted.has(term) ? rarity(term) : 0), 0);
      hit.score *= held / hit.queryTerms.length;
    }
    const found = varied(hits.sort(byScore).filter(({ score }) => score >= WEAKEST * hits[0].score));
    // A definition is followed by the section that it sends its reader to.
    const explanation = sections.filter(({ url }) => url === found[0]?.explainedAt);
    return {
      query,
      found: [...new Set([...found.slice(0, 1), ...explanation, ...found])],
      matches: (word) => termsOf(word).filter((term) => wanted.has(term)),
    };
  };
}
