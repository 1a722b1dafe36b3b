const STORED = 'icecore-theme';

/** The system's theme holds until the reader chooses the other. */
export function offerThemes(button) {
  const system = matchMedia('(prefers-color-scheme: dark)');
  let chosen = remembered(() => localStorage.getItem(STORED));
  const other = () => ((chosen ? chosen === 'dark' : system.matches) ? 'light' : 'dark');
  const apply = () => {
    if (chosen) document.documentElement.dataset.theme = chosen;
    button.textContent = other() === 'dark' ? 'Dark' : 'Light';
    button.setAttribute('aria-label', `Use the ${other()} theme`);
  };
  button.addEventListener('click', () => {
    chosen = other();
    remembered(() => localStorage.setItem(STORED, chosen));
    apply();
  });
  system.addEventListener('change', apply);
  apply();
}

/** A browser may be set to refuse storage. */
function remembered(use) {
  try {
    return use();
  } catch {
    return undefined;
  }
}
