for (const schemas of document.querySelectorAll(".schemas")) {
  const sides = [new Map(), new Map()];
  for (const cell of schemas.querySelectorAll(".cell")) {
    sides[cell.previousElementSibling ? 1 : 0].set(cell.dataset.path, cell);
  }
  for (const group of schemas.querySelectorAll("details")) {
    const depth = Number(group.parentElement.style.getPropertyValue("--depth"));
    group.style.setProperty("--depth", depth + 1);
    group.firstElementChild.style.setProperty("--depth", depth);
  }
  const middle = (cell) => {
    let row = cell.parentElement;
    for (let group = row.parentElement; group !== schemas; group = group.parentElement) {
      if (!group.open) row = group.firstElementChild;
    }
    const box = row.getBoundingClientRect();
    return box.top + box.height / 2 - schemas.getBoundingClientRect().top;
  };
  const draw = () => {
    const [left, centre, right] = [0.38, 0.5, 0.62].map((share) => share * schemas.clientWidth);
    for (const line of schemas.querySelectorAll("path")) {
      const [from, to] = [middle(sides[0].get(line.dataset.from)), middle(sides[1].get(line.dataset.to))];
      line.setAttribute("d", `M${left} ${from}C${centre} ${from} ${centre} ${to} ${right} ${to}`);
    }
  };
  schemas.addEventListener("toggle", draw, true);
  addEventListener("resize", draw);
  draw();
}
