const UNKNOWN = '–';
const UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB'];

export function count(number) {
  return number == null ? UNKNOWN : number.toLocaleString('en-US');
}

export function plural(number, noun) {
  return `${count(number)} ${noun}${number === 1 ? '' : 's'}`;
}

export function bytes(size) {
  if (size == null) return UNKNOWN;
  const power = Math.min(UNITS.length - 1, Math.floor(Math.log2(Math.max(size, 1)) / 10));
  return `${power === 0 ? size : (size / 1024 ** power).toFixed(1)} ${UNITS[power]}`;
}

/** In UTC, so that a shared address reads the same everywhere. */
export function time(value) {
  const date = new Date(value);
  return Number.isNaN(date.getTime()) ? String(value) : date.toISOString().replace('T', ' ').slice(0, -5);
}

export function fileName(location) {
  return location.slice(location.lastIndexOf('/') + 1);
}
