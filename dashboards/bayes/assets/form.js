// One drop-down for each variable. Names only ever become text.
const MOST_ROWS = 300

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties))
}

function makeRow(model, {place, title, name, states}) {
  const row = Object.assign(document.createElement("div"), {className: "entry"})
  const label = add(row, "label")
  add(label, "span", {textContent: title, title: title == name ? name : `${title} (${name})`})
  const select = add(label, "select", {ariaLabel: title})
  add(select, "option", {textContent: "unknown", value: ""})
  states.forEach((state, n) => add(select, "option", {textContent: state, value: `seen ${n}`}))
  add(select, "option", {textContent: "uncertain…", value: "soft"})
  const forced = add(select, "optgroup", {label: "Intervene"})
  states.forEach((state, n) => add(forced, "option", {textContent: `set to ${state}`, value: `forced ${n}`}))
  const soft = add(row, "div", {className: "soft"})
  const sendSoft = weights => model.send_msg({place, kind: "soft", weights})
  select.onchange = () => {
    const [kind, state] = select.value.split(" ")
    kind == "soft" ? sendSoft(states.map(() => 1)) : model.send_msg({place, kind, state: Number(state)})
  }
  row.show = (value = "") => {
    const uncertain = Array.isArray(value)
    select.value = uncertain ? "soft" : value
    row.classList.toggle("known", value !== "")
    if (!uncertain) return soft.replaceChildren()
    if (!soft.children.length) {
      add(soft, "div", {textContent: "How likely is what you saw, if it is:"})
      for (const state of states) {
        const line = add(soft, "label")
        add(line, "span", {textContent: state})
        add(line, "input", {type: "number", min: 0, step: "any", ariaLabel: `${title}: ${state}`}).onchange = () =>
          sendSoft([...soft.querySelectorAll("input")].map(input => Number(input.value)))
      }
    }
    soft.querySelectorAll("input").forEach((input, n) => input.value = value[n])
  }
  return row
}

export function render({model}) {
  const root = document.createElement("div"), top = add(root, "div", {className: "top"})
  const search = add(top, "input", {type: "search", placeholder: "Search variables", ariaLabel: "Search variables"})
  add(top, "button", {textContent: "Clear all", onclick: () => model.send_msg({kind: "clear"})})
  const list = add(root, "div", {className: "list"}), rest = add(root, "div", {className: "muted"})
  let rows = new Map()
  const draw = () => {
    const wanted = search.value.trim().toLowerCase(), {values} = model.entered
    const matches = model.variables.filter(({title, name}) => `${title} ${name}`.toLowerCase().includes(wanted))
    const shown = new Set(matches.filter(({place}, rank) => rank < MOST_ROWS || place in values).map(v => v.place))
    model.variables.forEach((variable, rank) => {
      const {place} = variable
      if (shown.has(place) && !rows.has(place)) rows.set(place, list.appendChild(makeRow(model, variable)))
      if (!rows.has(place)) return
      // What is known comes first. Rows are not moved in the page, so the one in use keeps the focus.
      Object.assign(rows.get(place), {hidden: !shown.has(place)}).style.order = rank - (place in values) * 1e6
      rows.get(place).show(values[place])
    })
    const more = matches.length - shown.size
    rest.textContent = more ? `Search to find ${more} more.` : matches.length ? "" : "No variable matches."
  }
  search.oninput = draw
  model.on("entered", draw)
  model.on("variables", () => { rows = new Map(); list.replaceChildren(); draw() })
  draw()
  return root
}
