// Where two layouts have one shape, a reader tells them apart by their words. A file in other words is asked about.
import { NULL_LIKE } from '../text/profile.js';

const oneOf = (words: string) => new Set(words.trim().split(/\s+/));

const COLUMN_WORDS = oneOf(`
  id name title type kind category group class status code key value label description text note notes comment
  date time year month start end country region city address zip email phone company department team role
  customer employee student user item product model sku number count qty quantity amount price cost score grade
  age weight height size rate datum ort land artikel menge preis betrag nom ville pays prix nombre fecha ciudad precio`);

const STAND_INS = oneOf(`
  na nan tbd tba tbc unknown missing absent pending free sick ill excused exempt withdrawn cancelled canceled
  dnf dns dq empty blank undefined invalid unlimited varies`);

const DETAIL_WORDS = oneOf(`
  report account period exported generated created printed updated author source currency date year from to
  last version filter page konto zeitraum`);

function wordsOf(text: string): string[] {
  return text
    .replace(/(?<=\p{Ll})(?=\p{Lu})/gu, ' ')
    .toLowerCase()
    .split(/[\s_.-]+/);
}

/** Such as `price`, `Unit price` or `orderId`. */
export function isUsualName(text: string): boolean {
  const words = wordsOf(text);
  return words.length <= 2 && !/^(by|per|for)\s/i.test(text) && COLUMN_WORDS.has(words[words.length - 1]);
}

/** What people write where they have no number. */
export function isStandIn(text: string): boolean {
  return NULL_LIKE.test(text) || STAND_INS.has(text.toLowerCase());
}

/** Such as `Account:`, or the start of a comment. */
export function isMarkedLabel(text: string): boolean {
  return /^#.|[:=]$/.test(text);
}

/** What starts a detail of a report, such as `Exported on`. */
export function isLabel(text: string): boolean {
  return isMarkedLabel(text) || DETAIL_WORDS.has(wordsOf(text)[0]);
}
