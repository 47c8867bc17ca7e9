// The body of a function that lists what is wrong with the page's text as the browser laid it out.
const kSlack = 1;
const faults = [];
const pieces = [];
const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
while (walker.nextNode()) {
  const node = walker.currentNode;
  const range = document.createRange();
  range.selectNodeContents(node);
  for (const box of range.getClientRects()) {
    if (box.width > 0) pieces.push({node, box, text: node.data.slice(0, 40)});
  }
}

const width = document.documentElement.clientWidth;
if (document.documentElement.scrollWidth > width) faults.push('the page scrolls sideways');
for (const {node, box, text} of pieces) {
  const holder = node.parentElement.closest('td, th, .card, figure, section, header');
  const room = holder.getBoundingClientRect();
  if (box.left < room.left - kSlack || box.right > room.right + kSlack) {
    faults.push(`'${text}' sticks out of its ${holder.tagName}`);
  }
  if (node.parentElement.closest('.clipped')) faults.push(`'${text}' can be clipped`);
  if (box.height < 11) faults.push(`'${text}' is too small`);
}

// A line's box is taller than its letters, so neighbouring lines may share a little.
pieces.forEach((a, i) => {
  for (const b of pieces.slice(0, i)) {
    const across = Math.min(a.box.right, b.box.right) - Math.max(a.box.left, b.box.left);
    const down = Math.min(a.box.bottom, b.box.bottom) - Math.max(a.box.top, b.box.top);
    if (a.node !== b.node && across > 0.5 && down > 3) faults.push(`'${a.text}' overlaps '${b.text}'`);
  }
});
return faults;
