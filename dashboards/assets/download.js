// Files come over the page's own websocket, so the login that guards the page guards them too.
function download({name, content}) {
  const bytes = Uint8Array.from(atob(content), letter => letter.charCodeAt(0))
  const link = Object.assign(document.createElement("a"), {href: URL.createObjectURL(new Blob([bytes])), download: name})
  link.click()
  setTimeout(() => URL.revokeObjectURL(link.href), 10000)
}
