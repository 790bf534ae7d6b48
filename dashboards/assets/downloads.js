export function render({model}) {
  model.on("msg:custom", download)
  return document.createElement("span")
}
