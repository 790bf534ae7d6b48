// Draws one page of a table. Sorting and paging happen in Python; cells are only ever text.
function element(tag, text, onclick) {
  const made = document.createElement(tag)
  made.textContent = text
  if (onclick) made.onclick = onclick
  return made
}

export function render({model}) {
  const root = document.createElement("div")
  const draw = () => {
    const {headers, numeric, rows, status, more, picked, clickable} = model.page
    const table = document.createElement("table")
    const head = table.createTHead().insertRow()
    headers.forEach((header, column) => {
      const cell = head.appendChild(element("th", header, () => model.send_msg({sort: column})))
      cell.title = "Click to sort"
      cell.className = numeric[column] ? "number" : ""
    })
    const body = table.createTBody()
    rows.forEach((cells, place) => {
      const row = body.insertRow()
      row.className = `${clickable ? "clickable" : ""} ${place == picked ? "picked" : ""}`
      row.onclick = () => model.send_msg({click: place})
      cells.forEach((text, column) => {
        row.appendChild(element("td", text)).className = numeric[column] ? "number" : ""
      })
    })
    const scroller = element("div", ""), footer = element("footer", status)
    scroller.style.overflowX = "auto"
    scroller.append(table)
    if (more[0] || more[1]) {
      for (const [side, label] of ["Previous", "Next"].entries()) {
        footer.appendChild(element("button", label, () => model.send_msg({turn: 2 * side - 1}))).disabled = !more[side]
      }
    }
    for (const kind of rows.length ? ["CSV", "Excel"] : []) {
      footer.appendChild(element("button", `↓ ${kind}`, () => model.send_msg({download: kind}))).title = "Download all rows"
    }
    root.replaceChildren(scroller, footer)
  }
  model.on("msg:custom", download)
  model.on("page", draw)
  draw()
  return root
}
