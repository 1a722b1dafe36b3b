/** A Worker that answers `POST /<step>` with what that step gives for the body. */
export function workerOf(steps) {
  return {
    async fetch(request, env) {
      try {
        return Response.json(await steps[new URL(request.url).pathname.slice(1)](await request.json(), env));
      } catch (error) {
        return new Response(error.stack, { status: 500 });
      }
    },
  };
}
