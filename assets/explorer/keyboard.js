const click = (selector) => document.querySelector(selector)?.click();

function focus(selector) {
  const box = document.querySelector(selector);
  box?.focus();
  box?.select();
}

const SHORTCUTS = new Map([
  ['j', () => click('#older')],
  ['k', () => click('#newer')],
  ['/', () => focus('#view input')],
  ['g', () => focus('#go-to')],
  ['?', () => click('#help')],
  ...[1, 2, 3, 4, 5].map((number) => [`${number}`, () => click(`.tabs a:nth-child(${number})`)]),
]);

const IN_TIMELINE = new Map([
  ['ArrowDown', 'j'],
  ['ArrowUp', 'k'],
]);

export function listenForKeys() {
  addEventListener('keydown', (event) => {
    const { target, key } = event;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (target.matches('input, select')) {
      if (key === 'Escape') target.blur();
      return;
    }
    const action = SHORTCUTS.get((target.closest('.commits') && IN_TIMELINE.get(key)) || key);
    if (!action) return;
    event.preventDefault();
    action();
  });
}
