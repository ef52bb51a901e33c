// The wasm backend. Buffers lie in one memory, and a launch is done when its call returns.

/** @import { Args, Backend, Builds, Code, Memory, Span, Variant } from "./specs.js" */
/** @import { Options } from "./types.js" */
import { error, shown } from "./errors.js";
import { instantiate, Team } from "./team.js";

const PAGE = 2 ** 16;
const MAX_PAGES = 2 ** 16;
// Below this are the baseline's scratch and the word that loops poll. Code may read a little way around a buffer.
const FIRST = 0x400000 + 4096;
const SLACK = 256;
// A module with two memories and a relaxed multiply-add.
const PROBE = "AGFzbQEAAAABBgFgAXsBewMCAQAFBQIAAAAACg0BCwAgACAAIAD9hQIL";

/** @param {string} text */
const bytesOf = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));

/**
 * @param {Builds} builds
 * @param {Options} options
 * @returns {Promise<Backend>}
 */
export async function openWasm(builds, { threads = globalThis.navigator?.hardwareConcurrency ?? 1 }) {
	if (!Number.isInteger(threads) || threads < 1) {
		throw error("ArgumentError", `threads must be an integer from 1, not ${shown(threads)}.`);
	}
	const isBest = WebAssembly.validate(bytesOf(PROBE));
	const { default: code } = await (isBest ? builds.wasm() : builds.baseline());
	const variants = code.flatMap((each) => each.variants ?? []);
	if (!variants.length) throw error("DeviceUnavailable", `wasm can run no kernel: ${code[0].obstacle}.`);
	const shared = isBest && threads > 1 && globalThis.crossOriginIsolated === true;
	const memory = new WebAssembly.Memory({
		initial: Math.ceil(FIRST / PAGE),
		maximum: MAX_PAGES / (shared ? 2 : 1),
		shared,
	});
	const compile = (/** @type {Variant} */ { code, flags }) => {
		const bytes = bytesOf(code);
		bytes[flags] |= shared ? 2 : 0;
		return WebAssembly.compile(bytes);
	};
	const program = {
		memory,
		modules: await Promise.all(variants.map(compile)),
		entries: variants.map(({ entry }) => entry),
		scratchPages: Math.max(1, ...variants.map(({ scratchPages }) => scratchPages)),
	};
	const team = new Team(await instantiate(program));
	if (shared) await team.hire(program, Math.min(threads, 64) - 1);
	return new Wasm(code, memory, team, new Map(variants.map((variant, k) => [variant, k])), isBest);
}

class Wasm {
	name = /** @type {const} */ ("wasm");
	maxGrid = 2 ** 31;
	/** The free ranges, in order. */
	#free = [{ id: FIRST, size: MAX_PAGES * PAGE - SLACK - FIRST }];
	#memory;
	#team;
	#numbers;

	/**
	 * @param {Code[]} code
	 * @param {WebAssembly.Memory} memory
	 * @param {Team} team
	 * @param {Map<Variant, number>} numbers
	 * @param {boolean} isBest
	 */
	constructor(code, memory, team, numbers, isBest) {
		this.code = code;
		this.description = `${isBest ? "relaxed" : "baseline"} SIMD, ${team.size} thread${team.size > 1 ? "s" : ""}`;
		this.#memory = memory;
		this.#team = team;
		this.#numbers = numbers;
	}

	/** @param {Code} code */
	obstacle(code) {
		return code.obstacle;
	}

	/** @param {number} nbytes */
	allocate(nbytes) {
		const size = Math.ceil((nbytes || 1) / 64) * 64;
		const range = this.#free.find((each) => each.size >= size);
		try {
			if (!range) throw new RangeError("it is full");
			const pages = Math.ceil((range.id + size + SLACK - this.#memory.buffer.byteLength) / PAGE);
			if (pages > 0) this.#memory.grow(pages);
		} catch (cause) {
			throw error("OutOfMemory", `wasm has no room for ${nbytes} bytes (${Object(cause).message}). Free some buffers.`);
		}
		range.id += size;
		range.size -= size;
		return { id: range.id - size, size };
	}

	/** @param {Memory} memory */
	release({ id, size }) {
		const free = this.#free;
		const at = free.findIndex((range) => range.id > id);
		free.splice(at, 0, { id, size });
		for (const k of [at, at - 1]) {
			if (k >= 0 && free[k].id + free[k].size === free[k + 1].id) free[k].size += free.splice(k + 1, 1)[0].size;
		}
	}

	/** @param {Span} span */
	#bytes({ memory, offset, nbytes }) {
		return new Uint8Array(this.#memory.buffer, memory.id + offset, nbytes);
	}

	/**
	 * @param {Span} span
	 * @param {Uint8Array} bytes
	 */
	write(span, bytes) {
		this.#bytes(span).set(bytes);
	}

	/** @param {Span} span */
	zero(span) {
		this.#bytes(span).fill(0);
	}

	/** @param {Span[]} spans */
	async read(spans) {
		return spans.map((span) => this.#bytes(span).slice().buffer);
	}

	/**
	 * @param {string} name
	 * @param {Variant} variant
	 * @param {Args} args
	 * @param {number[]} grid
	 */
	launch(name, variant, args, grid) {
		const numbers = variant.params.map(({ kind, dtype }, k) =>
			kind === "buffer" ? args[k].memory.id + args[k].offset : dtype === "int64" ? BigInt(args[k]) : args[k],
		);
		if (!this.#team.run(this.#numbers.get(variant) ?? 0, numbers, grid)) {
			throw error("DeviceError", `${name} trapped: look for an unchecked access out of range.`);
		}
	}

	flush() {}

	check() {}

	close() {
		this.#team.dismiss();
	}
}
