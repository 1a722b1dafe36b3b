export * from './support/errors.js';
