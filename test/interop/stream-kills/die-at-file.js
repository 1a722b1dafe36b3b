// Preloaded into the command. It sends itself SIGKILL at an exact step of a commit, which no timer outside could hit.
import fs from 'node:fs';

const { step, count } = JSON.parse(process.env.DIE_AT);
let left = count;

function pass(name) {
  if (name !== step || --left > 0) return;
  fs.writeSync(2, `${JSON.stringify({ event: 'dying', step })}\n`);
  process.kill(process.pid, 'SIGKILL');
}

function before(owner, name, stepOf) {
  const call = owner[name];
  owner[name] = (...given) => {
    pass(stepOf(...given));
    return call(...given);
  };
}

const creation = (path, flags) => flags === 'wx' && `create ${path.split('.').at(-1)}`;
const deletion = (path) => `delete ${path.split('.').at(-1)}`;
before(fs, 'open', creation);
before(fs, 'openSync', creation);
before(fs.promises, 'unlink', deletion);
before(fs, 'unlinkSync', deletion);
