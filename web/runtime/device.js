/** @import { Lease } from "./buffer.js" */
/** @import { Backend, Builds, Kernel, Memory, Span } from "./specs.js" */
/** @import { DType, Options, Shape, Values } from "./types.js" */
import { wholeWords } from "./bindings.js";
import { Buffer, extentsOf, lengthOf, product } from "./buffer.js";
import { dtypeOf, encode, itemsize } from "./dtypes.js";
import { error, shown } from "./errors.js";
import { launcher } from "./kernel.js";
import { failure, LAUNCH, LINES, LOG_ITEMS, printed, WORD_ITEMS } from "./reports.js";
import { openWasm } from "./wasm.js";
import { openWebGpu } from "./webgpu.js";

/**
 * @param {Kernel[]} kernels
 * @param {Builds} builds
 * @param {"webgpu" | "wasm" | GPUDevice} [choice]
 * @param {Options} [options]
 */
export async function openWith(kernels, builds, choice, options) {
	if (choice === "wasm") return new Device(kernels, await openWasm(builds, options ?? {}));
	if (choice === "webgpu") return new Device(kernels, await openWebGpu(builds));
	if (choice?.queue) return new Device(kernels, await openWebGpu(builds, choice));
	if (choice) throw error("ArgumentError", `open() takes "webgpu", "wasm" or a GPUDevice, not ${shown(choice)}.`);
	/** @param {Backend | Error} opened */
	const lacking = (opened) =>
		opened instanceof Error ? Infinity : opened.code.filter((code) => opened.obstacle(code)).length;
	const gpu = await openWebGpu(builds).catch((absent) => absent);
	if (!lacking(gpu)) return new Device(kernels, gpu);
	const wasm = await openWasm(builds, options ?? {}).catch((absent) => absent);
	const [better, worse] = lacking(wasm) < lacking(gpu) ? [wasm, gpu] : [gpu, wasm];
	if (better instanceof Error) throw error("DeviceUnavailable", `${gpu.message} And ${wasm.message}`);
	worse.close?.();
	return new Device(kernels, better);
}

export class Device {
	#closed = false;
	#specs;
	#dropped;
	/** @type {Partial<Record<"status" | "log", Span>>} Where kernels report, if any has since the last read. */
	#unread = {};
	/** @type {Partial<Record<"status" | "log", Span>>} */
	#reports = {};
	#prints = 0;

	/**
	 * @param {Kernel[]} kernels
	 * @param {Backend} backend
	 */
	constructor(kernels, backend) {
		this.#specs = kernels;
		this.#dropped = new FinalizationRegistry((/** @type {Memory} */ memory) => this.#closed || backend.release(memory));
		this.backend = backend;
		this.name = backend.name;
		this.description = backend.description;
		this.gpuDevice = backend.gpuDevice;
		this.kernels = Object.fromEntries(kernels.map((spec, k) => [spec.name, launcher(this, spec, backend.code[k])]));
	}

	/**
	 * @param {Shape} shape
	 * @param {DType} dtype
	 */
	alloc(shape, dtype = "float32") {
		const buffer = this.#empty(extentsOf(shape), dtype);
		this.backend.zero({ ...buffer, nbytes: wholeWords(buffer.nbytes) });
		return buffer;
	}

	/**
	 * @param {Values} values
	 * @param {DType} dtype
	 */
	upload(values, dtype = dtypeOf(values) ?? "float32") {
		const buffer = this.#empty(extentsOf(lengthOf(values)), dtype);
		this.backend.write(buffer, encode(values, dtype));
		return buffer;
	}

	flush() {
		this.check();
		this.backend.flush();
	}

	async sync() {
		await this.fetch([]);
	}

	close() {
		if (!this.#closed) this.backend.close();
		this.#closed = true;
	}

	// The rest is for buffers and kernels.

	check() {
		if (this.#closed) throw error("StateError", "this device is closed: open another.");
		this.backend.check();
	}

	/** @param {Lease} lease */
	end(lease) {
		if (lease.live && this.#dropped.unregister(lease) && !this.#closed) this.backend.release(lease.memory);
		lease.live = false;
	}

	/**
	 * The error word or the log, for a launch.
	 * @param {"status" | "log"} role
	 */
	report(role) {
		if (!this.#reports[role]) {
			const nbytes = 4 * (role === "log" ? LOG_ITEMS : WORD_ITEMS);
			this.#reports[role] = { memory: this.backend.allocate(nbytes), offset: 0, nbytes };
			this.backend.zero(this.#reports[role]);
		}
		const span = this.#reports[role];
		if (role === "log")
			this.backend.write({ ...span, offset: 4 * LAUNCH, nbytes: 4 }, encode([this.#prints++], "uint32"));
		this.#unread[role] = span;
		return span;
	}

	/**
	 * Read, show what has been printed, and throw the first check that has failed.
	 * @param {Span[]} spans
	 */
	async fetch(spans) {
		this.check();
		const { status, log } = this.#unread;
		const reading = this.backend.read([...spans, ...[status, log].filter((span) => span !== undefined)]);
		if (status) this.backend.zero(status);
		if (log) this.backend.zero({ ...log, nbytes: 4 * LINES });
		this.#unread = {};
		this.#prints = 0;
		const found = await reading.finally(() => this.check());
		const text = log && printed(this.#specs, new Uint32Array(found[found.length - 1]));
		if (text) console.log(text.replace(/\n$/, ""));
		const failed = status && failure(this.#specs, new Uint32Array(found[spans.length]));
		if (failed) throw failed;
		return found;
	}

	/**
	 * @param {readonly number[]} shape
	 * @param {DType} dtype
	 */
	#empty(shape, dtype) {
		this.check();
		const lease = { memory: this.backend.allocate(product(shape) * itemsize(dtype)), live: true };
		this.#dropped.register(lease, lease.memory, lease);
		return new Buffer(this, lease, shape, dtype);
	}
}
