// Takes the place of Sphinx's search. PASSAGES holds each section, statement and verdict.

// Matches at the start of a word. "Theorem 1" must not find "Theorem 1.5" or "Theorem 12".
function pattern(words) {
  const source = words.map((word) => word.replace(/[.*+?^${}()|[\]\\]/g, "\\$&")).join("\\s+");
  const end = /\d$/.test(source) ? "(?!\\.?\\d)" : "";
  return new RegExp(`(?<![\\p{L}\\d]|\\d\\.)${source}${end}`, "iu");
}

function excerpt(text, patterns) {
  const found = patterns.map((each) => each.exec(text)).find(Boolean);
  const at = found?.index ?? 0;
  const start = at > 70 ? text.indexOf(" ", at - 70) + 1 : 0;
  const after = at + (found?.[0].length ?? 0);
  const mark = Object.assign(document.createElement("mark"), { textContent: text.slice(at, after) });
  const paragraph = Object.assign(document.createElement("p"), { className: "context" });
  paragraph.append(start ? "… " : "", text.slice(start, at), found ? mark : "");
  paragraph.append(text.slice(after, after + 170), after + 170 < text.length ? " …" : "");
  return paragraph;
}

Search.performSearch = (query) => {
  const words = query.split(/\s+/).filter(Boolean);
  const phrase = pattern(words);
  // A number belongs to the word before it.
  const parts = (words.join(" ").match(/\S+(?: (?:[A-Z]\.)?\d\S*)?/gi) ?? []).map((part) =>
    pattern(part.split(" ")),
  );
  const score = ({ title, text }) =>
    100 * (title.search(phrase) === 0) + 50 * phrase.test(title) +
    20 * parts.every((part) => part.test(title)) + Math.min(text.split(phrase).length - 1, 10);
  const hits = PASSAGES.filter(({ title, text }) => parts.every((p) => p.test(`${title} ${text}`)))
    .sort((one, other) => score(other) - score(one));

  const list = Object.assign(document.createElement("ul"), { className: "search" });
  for (const { url, page, title, text } of hits) {
    const link = Object.assign(document.createElement("a"), { href: url, textContent: title });
    const item = list.appendChild(document.createElement("li"));
    item.append(link, title === page ? "" : `, in ${page}`, excerpt(text, [phrase, ...parts]));
  }
  const count = `${hits.length || "No"} place${hits.length === 1 ? "" : "s"} found.`;
  document.getElementById("search-results").replaceChildren(count, list);
};
