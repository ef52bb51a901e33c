// The threads that run a launch on wasm: the caller's, and workers if the page may share memory.

/**
 * @typedef {{ memory: WebAssembly.Memory, modules: WebAssembly.Module[], entries: string[], scratchPages: number }} Program
 * @typedef {{ run: Function, cost: Function }} Entry
 */

// The words of the one job that threads share. Its arguments have eight bytes each, and a flag that says which type.
const [EPOCH, OPEN, ACTIVE, NEXT, TRAPPED, ENTRY, COUNT, IS_BIG] = [0, 16, 17, 32, 48, 49, 50, 64];
const MAX_ARGS = 1024;
const WORTH_NS = 50_000;
// An engine swaps in optimised code only between calls.
const CHUNK_NS = 500_000;
const SPINS = 100_000;

/** @param {Program} program */
export async function instantiate({ memory, modules, entries, scratchPages }) {
	const env = { memory, scratch: new WebAssembly.Memory({ initial: scratchPages }) };
	const instances = await Promise.all(modules.map((module) => WebAssembly.instantiate(module, { env })));
	return instances.map(
		({ exports }, k) => /** @type {Entry} */ ({ run: exports[entries[k]], cost: exports[`${entries[k]}.cost`] }),
	);
}

/**
 * Run the blocks numbered from `first` to `end`, a row of the grid at a time.
 * @param {Entry} entry
 * @param {(number | bigint)[]} args
 * @param {ArrayLike<number>} grid
 * @param {number} first
 * @param {number} end
 */
function runBlocks({ run }, args, grid, first, end) {
	const bound = run.bind(null, ...args); // To spread them for each row would take as long as a short row.
	for (let at = first; at < end; ) {
		const x = at % grid[0];
		const row = (at - x) / grid[0];
		const count = Math.min(end - at, grid[0] - x);
		bound(x, x + count, row % grid[1], Math.floor(row / grid[1]));
		at += count;
	}
}

class Job {
	/** @param {SharedArrayBuffer} shared */
	constructor(shared = new SharedArrayBuffer(4 * (IS_BIG + MAX_ARGS) + 8 * (4 + MAX_ARGS))) {
		this.shared = shared;
		this.words = new Int32Array(shared);
		/** The grid, and the blocks in a chunk. */
		this.sizes = new Float64Array(shared, 4 * (IS_BIG + MAX_ARGS), 4);
		this.numbers = new Float64Array(shared, this.sizes.byteOffset + 32);
		this.bigints = new BigInt64Array(shared, this.sizes.byteOffset + 32);
	}

	/**
	 * Take chunks until none is left.
	 * @param {Entry[]} entries
	 */
	work(entries) {
		const { words, sizes, numbers, bigints } = this;
		const args = Array.from({ length: words[COUNT] }, (_, k) => (words[IS_BIG + k] ? bigints[k] : numbers[k]));
		const total = sizes[0] * sizes[1] * sizes[2];
		try {
			for (;;) {
				const first = Atomics.add(words, NEXT, 1) * sizes[3];
				if (first >= total) return;
				runBlocks(entries[words[ENTRY]], args, sizes, first, Math.min(first + sizes[3], total));
			}
		} catch {
			Atomics.store(words, TRAPPED, 1);
		}
	}
}

export class Team {
	/** @type {Worker[]} */
	#workers = [];
	/** @type {Job | undefined} */
	#job;
	#entries;

	/** @param {Entry[]} entries */
	constructor(entries) {
		this.#entries = entries;
	}

	get size() {
		return this.#workers.length + 1;
	}

	/**
	 * With fewer workers, or none, the work still gets done.
	 * @param {Program} program
	 * @param {number} count
	 */
	async hire(program, count) {
		this.#job = new Job();
		const { shared } = this.#job;
		const start = () =>
			new Promise((resolve, reject) => {
				const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
				worker.onmessage = ({ data }) => resolve(data ? this.#workers.push(worker) : worker.terminate());
				worker.onerror = reject;
				setTimeout(reject, 5000);
				worker.postMessage({ program, shared });
			});
		await Promise.allSettled(Array.from({ length: count }, start));
	}

	dismiss() {
		for (const worker of this.#workers.splice(0)) worker.terminate();
	}

	/**
	 * Returns false if the code trapped.
	 * @param {number} number
	 * @param {(number | bigint)[]} args
	 * @param {number[]} grid
	 */
	run(number, args, grid) {
		const entry = this.#entries[number];
		const total = grid[0] * grid[1] * grid[2];
		const cost = total > 1 ? Math.max(entry.cost(...args), 1) || 1 : 1;
		const chunk = Math.ceil(CHUNK_NS / cost);
		if (this.#job && this.size > 1 && total * cost > WORTH_NS) {
			const even = Math.min(chunk, Math.ceil(total / (8 * this.size)));
			return this.#share(this.#job, number, args, [...grid, Math.max(even, Math.ceil(total / 2 ** 30))]);
		}
		try {
			for (let at = 0; at < total; at += chunk) runBlocks(entry, args, grid, at, Math.min(at + chunk, total));
			return true;
		} catch {
			return false;
		}
	}

	/**
	 * @param {Job} job
	 * @param {number} number
	 * @param {(number | bigint)[]} args
	 * @param {number[]} sizes
	 */
	#share(job, number, args, sizes) {
		const { words } = job;
		for (const [k, value] of args.entries()) {
			words[IS_BIG + k] = Number(typeof value === "bigint");
			if (typeof value === "bigint") job.bigints[k] = value;
			else job.numbers[k] = value;
		}
		job.sizes.set(sizes);
		words.set([0, number, args.length], TRAPPED);
		words[NEXT] = 0;
		Atomics.store(words, OPEN, 1);
		Atomics.add(words, EPOCH, 1);
		Atomics.notify(words, EPOCH);
		job.work(this.#entries);
		Atomics.store(words, OPEN, 0);
		while (Atomics.load(words, ACTIVE)); // A page's own thread may not sleep. Each worker is within its last chunk.
		return !Atomics.load(words, TRAPPED);
	}
}

/**
 * A worker's life.
 * @param {Entry[]} entries
 * @param {SharedArrayBuffer} shared
 */
export function serve(entries, shared) {
	const job = new Job(shared);
	const { words } = job;
	for (;;) {
		const epoch = Atomics.load(words, EPOCH);
		Atomics.add(words, ACTIVE, 1);
		if (Atomics.load(words, OPEN)) job.work(entries);
		Atomics.sub(words, ACTIVE, 1);
		for (let spin = 0; spin < SPINS && Atomics.load(words, EPOCH) === epoch; spin++);
		Atomics.wait(words, EPOCH, epoch);
	}
}
