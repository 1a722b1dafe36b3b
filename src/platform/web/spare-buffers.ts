// A Worker has no memory to spare between requests, and no timer that outlives one.
export { allocate as borrow } from './bytes.js';
export { release as giveBack } from './release.js';
