// Keeps the viewer's changes in the address's fragment, which browsers send to no server.
export function render({model}) {
  const root = document.createElement("span")
  const button = root.appendChild(Object.assign(document.createElement("button"), {textContent: "Copy link"}))
  const opened = () => model.send_msg(location.hash.slice(1))
  const show = () => history.replaceState(null, "", `${location.pathname}${location.search}${model.fragment && "#"}${model.fragment}`)
  model.on("fragment", show)
  addEventListener("hashchange", opened)
  if (location.hash) opened()
  button.onclick = async () => {
    show()
    try {
      await navigator.clipboard.writeText(location.href)
      button.textContent = "Copied"
      setTimeout(() => button.textContent = "Copy link", 1500)
    } catch {
      // Plain HTTP has no clipboard.
      prompt("Copy this link", location.href)
    }
  }
  return root
}
