// The page is whole without this script, which only opens, closes and marks things.

const contents = document.querySelector("nav details");
const narrow = matchMedia("(max-width: 62rem)");
const foldContents = () => (contents.open = !narrow.matches);
foldContents();
narrow.addEventListener("change", foldContents);

for (const link of contents.querySelectorAll("a")) {
  link.addEventListener("click", () => {
    document.querySelector(`${link.hash} > details:first-child`)?.setAttribute("open", "");
    foldContents();
  });
}

// Say so where a table or a figure is wider than the window.
const watcher = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    target.parentElement.classList.toggle("wide", target.scrollWidth > target.clientWidth + 1);
  }
});
document.querySelectorAll(".scrolls").forEach((box) => watcher.observe(box));

let folded = [];
addEventListener("beforeprint", () => {
  folded = document.querySelectorAll("main details:not([open])");
  folded.forEach((each) => (each.open = true));
});
addEventListener("afterprint", () => folded.forEach((each) => (each.open = false)));
