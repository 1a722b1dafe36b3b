export { READS_AT_ONCE } from '../manifests/walk.js';
