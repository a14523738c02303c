"use strict";
// The site's search. PAGES, from searchindex.js, holds each section's anchor, heading, text and bold terms.

const CHINESE = /[\u4e00-\u9fff]/;
// The words that make a phrase into a question, and say nothing of its subject.
const ASKING = new RegExp(
  "\\b(what|why|how|which|is|are|do|does|can|i|an?|the|to|of|in|make|use)\\b" +
    "|什么是|是什么|什么叫|为什么|什么意思|什么|怎么样|怎么办|怎么|怎样|如何|请问|[吗呢的]",
  "g",
);

// Each word as a pattern. English may have another ending, and a number must stand alone.
function patternsOf(query) {
  const wordsOf = (text) => text.match(/[\u4e00-\u9fff]+|[a-z\d_]+(\.\d+)*/g);
  const words = wordsOf(query.replace(ASKING, " ")) ?? wordsOf(query) ?? [];
  return words.flatMap((word) => {
    if (/^\d/.test(word)) return `(?<![a-z\\d.])0?${word.replaceAll(".", "\\.")}(?!\\d|\\.\\d)`;
    if (CHINESE.test(word)) return chineseWords(word);
    const stem = word.replace(/(?<=.{4})(i[sz](ation|es?|ing)|ing|ed|e?s)$/, "");
    return `${stem.replaceAll(".", "\\.")}[a-z]*`;
  }).map((pattern) => new RegExp(pattern, "gi"));
}

// Chinese has no spaces, so a phrase is cut into the longest pieces that the site has somewhere.
function chineseWords(phrase) {
  const occurs = (piece) => PAGES.some((page) => page.sections.some((section) => section.join().includes(piece)));
  let length = phrase.length;
  while (length > 1 && !occurs(phrase.slice(0, length))) length--;
  return phrase ? [phrase.slice(0, length), ...chineseWords(phrase.slice(length))] : [];
}

const count = (text, pattern) => text.match(pattern)?.length ?? 0;

// The words count most where they are a heading or a term in bold, and each repeat in the text counts for less.
function sectionScore([, heading, text, terms], patterns) {
  const names = [heading, ...terms], without = (name) => patterns.reduce((rest, pattern) => rest.replace(pattern, ""), name);
  const isDefined = names.some((name) => patterns.every((pattern) => count(name, pattern)) && !without(name).trim());
  const scores = patterns.map((pattern) => 3 * names.some((name) => count(name, pattern)) + Math.log2(1 + count(text, pattern)));
  return 12 * isDefined + scores.reduce((sum, score) => sum + score) * (scores.filter(Boolean).length / scores.length) ** 2;
}

// A page that has every word, with its best section.
function match(page, patterns, lesson) {
  const [first] = page.sections, whole = page.sections.flatMap((section) => section.slice(1, 3)).join(" ");
  if (first[1].startsWith(`${lesson} `)) return { page, section: first, score: 2000 };
  if (lesson && first[1].startsWith(lesson)) return { page, section: first, score: 1000 }; // as 07b does for 07
  if (!patterns.every((pattern) => count(whole, pattern))) return [];
  const scores = page.sections.map((section) => sectionScore(section, patterns)), best = Math.max(...scores);
  const score = best + Math.log2(1 + scores.reduce((sum, score) => sum + score));
  return { page, section: page.sections[scores.indexOf(best)], score };
}

function item({ page, section: [anchor, heading, text] }, patterns) {
  const row = document.createElement("li"), link = document.createElement("a"), excerpt = document.createElement("p");
  const title = page.sections[0][1], anyWord = new RegExp(patterns.map((pattern) => pattern.source).join("|"), "gi");
  link.href = `${page.name}.html` + (heading === title ? "" : `#${anchor}`);
  link.textContent = heading === title ? title : `${title} › ${heading}`;
  const start = Math.max(0, text.search(anyWord) - 40), shown = `${start ? "…" : ""}${text.slice(start, start + 160)}…`;
  const hits = shown.match(anyWord) ?? [];
  shown.split(anyWord).forEach((between, index) => {
    excerpt.append(between);
    if (hits[index]) excerpt.appendChild(document.createElement("mark")).textContent = hits[index];
  });
  row.append(link, excerpt);
  return row;
}

function search(typed) {
  const list = document.getElementById("found"), query = typed.normalize("NFKC").toLowerCase().trim();
  const number = query.match(/^(?:lesson|第)? *(\d{1,2})([a-z]?) *课?$/);
  const lesson = number && number[1].padStart(2, "0") + number[2], patterns = patternsOf(lesson ?? query);
  if (!patterns.length) return;
  // A question in Chinese is for the Chinese edition, wherever it is asked. The other edition is the last resort.
  const edition = CHINESE.test(query) ? "zh" : list.dataset.edition;
  const everywhere = PAGES.flatMap((page) => match(page, patterns, lesson)).sort((a, b) => b.score - a.score);
  const own = everywhere.filter(({ page }) => page.editions.includes(edition));
  list.replaceChildren(...(own.length ? own : everywhere).map((found) => item(found, patterns)));
  document.getElementById("count").textContent = list.children.length;
}

const typed = new URLSearchParams(location.search).get("q") ?? "";
document.querySelectorAll("input[name=q]").forEach((box) => (box.value = typed));
document.querySelector(".other-edition").search = location.search;
search(typed);
