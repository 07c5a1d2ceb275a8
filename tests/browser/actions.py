"""What a person does on a task's page."""

from playwright.sync_api import expect

SELECT = """([words]) => {
  const nodes = document.createTreeWalker(document.querySelector(".post"), NodeFilter.SHOW_TEXT);
  while (nodes.nextNode() && !nodes.currentNode.data.includes(words));
  const range = new Range(), at = nodes.currentNode.data.indexOf(words);
  range.setStart(nodes.currentNode, at);
  range.setEnd(nodes.currentNode, at + words.length);
  return range;
}"""


def keys(page, *pressed):
    expect(page.locator("#next")).to_be_visible()
    for key in pressed:
        page.keyboard.press(key)


def saved(page):
    expect(page.locator("#saved")).to_have_text("Saved")


def drag_over(page, words):
    box = page.evaluate_handle(SELECT, [words]).evaluate("range => range.getBoundingClientRect().toJSON()")
    middle = box["top"] + box["height"] / 2
    page.mouse.move(box["left"] + 1, middle)
    page.mouse.down()
    page.mouse.move(box["right"] - 1, middle, steps=4)
    page.mouse.up()
