import { instantiate, serve } from "./team.js";

globalThis.onmessage = async ({ data: { program, shared } }) => {
	const entries = await instantiate(program).catch(() => undefined);
	postMessage(entries !== undefined);
	if (entries) serve(entries, shared);
};
