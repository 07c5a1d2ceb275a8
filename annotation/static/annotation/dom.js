// Building the page. Strings always become text nodes, so nobody's text can turn into markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== undefined) node.setAttribute(name, value);
  }
  node.append(...children.filter(Boolean));
  return node;
}

export const text = (content, classes = "") => element("p", { class: `text ${classes}`, dir: "auto" }, content);

export function card(title, classes, ...children) {
  return element("section", { class: `card stack ${classes}` }, element("h2", {}, title), ...children);
}

export function conversation(turns) {
  const bubbles = turns.map((turn) => text(turn.text, turn.speaker ? "turn speaker" : "turn listener"));
  return card(turns.length > 1 ? "Conversation" : "Message", "", element("div", { class: "turns" }, ...bubbles));
}
