// Evaluates to a list of what planted markup has done to the page.
Array.from(document.querySelectorAll("*")).flatMap((element) => {
  const faults = element.matches("img, iframe, object, embed, base") ? [element.localName] : [];
  for (const { name, value } of Array.from(element.attributes)) {
    const leaves = /^(xlink:)?(href|src|action)$/.test(name) && !/^(#|\?|\/(?!\/)|data:,$)/.test(value);
    if (leaves || name.startsWith("on") || name.includes("planted") || (name === "id" && value.includes("planted"))) {
      faults.push(`${element.localName} ${name}=${value.slice(0, 60)}`);
    }
  }
  return faults;
});
