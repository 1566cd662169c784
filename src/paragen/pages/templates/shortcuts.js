addEventListener("keydown", event => {
  // A key that is held down, or a vote before the image is there, would judge what nobody saw.
  if (event.repeat || event.altKey || event.ctrlKey || event.metaKey || document.readyState !== "complete") return;
  for (const button of document.querySelectorAll("[aria-keyshortcuts]")) {
    if (button.ariaKeyShortcuts.toLowerCase().split(" ").includes(event.key.toLowerCase())) button.click();
  }
});
// Two quick presses would otherwise undo two votes.
let isSent = false;
addEventListener("submit", event => isSent ? event.preventDefault() : isSent = true);
addEventListener("pageshow", () => isSent = false);
