// Takes the place of Sphinx's search. PASSAGES holds each section, statement and claim.

// Matches at the start of a word. "Theorem 1" must not find "Theorem 1.5" or "Theorem 12".
function pattern(words) {
  const source = words.map((word) => word.replace(/[.*+?^${}()|[\]\\]/g, "\\$&")).join("\\s+");
  const end = /\d$/.test(source) ? "(?!\\.?\\d)" : "";
  return new RegExp(`(?<![\\p{L}\\d]|\\d\\.)${source}${end}`, "iu");
}

const SHORT_FORMS = {
  thm: "theorem", prop: "proposition", def: "definition", defn: "definition", cor: "corollary",
  lem: "lemma", fig: "figure", tab: "table", eq: "equation", eqn: "equation", sec: "section",
};
const FORMULA = /⟦.*?⟧/g;

// The words of a query, without punctuation around them, and "Thm 3.2" as "theorem 3.2".
function wordsOf(query) {
  const inFull = (all, short) => SHORT_FORMS[short.toLowerCase()]?.concat(" ") ?? all;
  return query
    .replace(/\b([a-z]+)\.?\s*(?=(?:[a-z]\.)?\d)/gi, inFull)
    .split(/\s+/)
    .map((word) => word.replace(/^["'“”‘’(]+|["'“”‘’).,:;?!]+$/g, ""))
    .filter(Boolean);
}

// The text with its formulas blotted out, so that neither a match nor a cut falls inside one.
const prose = (text) => text.replace(FORMULA, (formula) => "·".repeat(formula.length));

function excerpt(text, patterns) {
  const plain = prose(text);
  const found = patterns.map((each) => each.exec(plain)).find(Boolean);
  const at = found?.index ?? 0;
  const after = at + (found?.[0].length ?? 0);
  const start = at > 70 ? plain.lastIndexOf(" ", at - 70) + 1 : 0;
  const end = `${plain} `.indexOf(" ", Math.min(after + 170, plain.length));
  const part = (from, to) => text.slice(from, to).replaceAll("⟦", "\\(").replaceAll("⟧", "\\)");
  const mark = Object.assign(document.createElement("mark"), { textContent: part(at, after) });
  const paragraph = Object.assign(document.createElement("p"), { className: "context" });
  paragraph.append(start ? "… " : "", part(start, at), found ? mark : "");
  paragraph.append(part(after, end), end < text.length ? " …" : "");
  return paragraph;
}

Search.performSearch = (query) => {
  const words = wordsOf(query);
  const phrase = pattern(words);
  // Words in quotes stay together, and a number belongs to the word before it.
  const quoted = /["“”](.+?)["“”]/g;
  const loose = wordsOf(query.replace(quoted, " ")).join(" ").match(/\S+(?: (?:[A-Z]\.)?\d\S*)?/gi);
  const parts = [...(query.match(quoted) ?? []), ...(loose ?? [])].map((part) => pattern(wordsOf(part)));
  const score = ({ title, text }) =>
    100 * (title.search(phrase) === 0) + 50 * phrase.test(title) +
    20 * parts.every((part) => part.test(title)) + Math.min(text.split(phrase).length - 1, 10);
  const hits = PASSAGES
    .filter(({ title, text }) => words.length && parts.every((p) => p.test(`${title} ${prose(text)}`)))
    .sort((one, other) => score(other) - score(one));

  const list = Object.assign(document.createElement("ul"), { className: "search" });
  for (const { url, page, title, text } of hits) {
    const link = Object.assign(document.createElement("a"), { href: url, textContent: title });
    const item = list.appendChild(document.createElement("li"));
    item.append(link, title === page ? "" : `, in ${page}`, excerpt(text, [phrase, ...parts]));
  }
  const count = `${hits.length || "No"} place${hits.length === 1 ? "" : "s"} found.`;
  document.getElementById("search-results").replaceChildren(count, list);
  MathJax.startup.promise.then(() => MathJax.typesetPromise([list]));
};
