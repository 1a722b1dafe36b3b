import { once } from 'node:events';

/** Gives `work` a function that sends a command to a Worker's inspector and resolves to its result. */
export async function withInspector(url, work) {
  const socket = new WebSocket(url, { headers: { origin: 'http://localhost' } });
  const failed = Promise.race([once(socket, 'close'), once(socket, 'error')]).then(() => {
    throw new Error('The inspector closed its connection.');
  });
  const waiting = new Map();
  socket.addEventListener('message', ({ data }) => {
    const answer = JSON.parse(data);
    waiting.get(answer.id)?.(answer);
  });
  async function send(method) {
    const id = waiting.size + 1;
    const answered = new Promise((resolve) => waiting.set(id, resolve));
    socket.send(JSON.stringify({ id, method }));
    const { result, error } = await Promise.race([answered, failed]);
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }
  await Promise.race([once(socket, 'open'), failed]);
  return work(send).finally(() => socket.close());
}
