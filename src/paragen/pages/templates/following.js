async function reloadIfChanged() {
  if (document.hidden) return;
  const answer = await fetch(`${location.origin}/state`).catch(() => null);
  if (answer?.ok && await answer.json() !== shown) location.reload();
}
setInterval(reloadIfChanged, 15000);
document.addEventListener("visibilitychange", reloadIfChanged);
