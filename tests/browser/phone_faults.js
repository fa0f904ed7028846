// Whatever a narrow screen cuts off, pushes over its edge, or breaks in mid-word.
() => {
  const faults = [];
  const name = (node) => `${node.tagName}.${node.className}: ${node.textContent.trim().slice(0, 60)}`;
  const isSeen = (node) => node.checkVisibility() && !node.closest("mjx-assistive-mml, .fi-unseen");
  const parts = document.querySelectorAll("article.bd-article, .prev-next-area");
  for (const part of parts) {
    for (const node of part.querySelectorAll("*")) {
      if (!isSeen(node)) continue;
      const { left, right, width } = node.getBoundingClientRect();
      const scrolls = getComputedStyle(node).overflowX !== "visible" && node.scrollWidth > node.clientWidth + 1;
      if (scrolls) faults.push(`cut off by ${node.scrollWidth - node.clientWidth}: ${name(node)}`);
      else if (width && (left < 0 || right > innerWidth) && !node.closest("table, .math")) faults.push(`off the screen: ${name(node)}`);
    }
    const texts = document.createTreeWalker(part, NodeFilter.SHOW_TEXT);
    for (let text; (text = texts.nextNode()); ) {
      if (!isSeen(text.parentElement) || text.parentElement.closest("pre, .math")) continue;
      for (const word of text.data.matchAll(/--[\w-]+|\w{2,}/g)) {
        const range = new Range();
        range.setStart(text, word.index);
        range.setEnd(text, word.index + word[0].length);
        if (new Set([...range.getClientRects()].map(({ top }) => top)).size > 1) faults.push(`broken: ${word[0]}`);
      }
    }
  }
  return faults;
}
