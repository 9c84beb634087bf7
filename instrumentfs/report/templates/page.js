// One clip at a time.
document.addEventListener("play", ({ target }) => {
  for (const clip of document.querySelectorAll("audio")) if (clip !== target) clip.pause();
}, true);

// A point on a map plays its sound, and is marked on every map.
document.addEventListener("click", ({ target }) => {
  const point = target.closest("[data-sound]");
  if (!point) return;
  const number = point.dataset.sound;
  for (const each of document.querySelectorAll("[data-sound]")) {
    each.classList.toggle("chosen", each.dataset.sound === number);
  }
  for (const status of document.querySelectorAll(".status")) {
    status.textContent = `${point.firstChild.textContent}. ${point.title}`;
  }
  const clip = document.getElementById(`sound-${number}`);
  if (!clip) return;
  clip.currentTime = 0;
  clip.play().catch(() => {}); // a quick second click interrupts the first
});
