// Preloaded into a side of `--against`, where it makes `icecore` mean the other checkout's build.
import { registerHooks } from 'node:module';
import { pathToFileURL } from 'node:url';

const parentURL = pathToFileURL(`${process.env.ICECORE_BENCH_CHECKOUT}/package.json`).href;
/** Arrow too, so that the side and its icecore share one copy, as they do in this checkout. */
const REDIRECTED = /^(icecore(\/.+)?|apache-arrow)$/;

registerHooks({
  resolve: (specifier, context, next) =>
    next(specifier, REDIRECTED.test(specifier) ? { ...context, parentURL } : context),
});
