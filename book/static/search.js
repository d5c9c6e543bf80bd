// How search results are ranked. The numbers are Sphinx's own; `score` is ours.
var Scorer = {
  objNameMatch: 11,
  objPartialMatch: 6,
  objPrio: { 0: 15, 1: 5, 2: -5 },
  objPrioDefault: 0,
  title: 15,
  partialTitle: 7,
  term: 5,
  partialTerm: 2,

  // Sphinx gives a page with one word of the query in any heading as much as a heading that is
  // the whole query. Put such a heading first, and on a tie the manual before the chapters.
  score: ([page, , anchor, description, score]) => {
    const isHeading = anchor && !description;
    return score + (isHeading ? Scorer.title : 0) + (page.startsWith("book/") ? 0.5 : 0);
  },
};
