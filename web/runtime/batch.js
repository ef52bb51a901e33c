// Commands for WebGPU, gathered into one submit, and the errors that it finds in them.

/** @import { Memory } from "./specs.js" */
import { ALIGNMENT } from "./bindings.js";
import { error } from "./errors.js";

const ARENA_BYTES = 2 ** 17;

export class Batch {
	/** @type {GPUCommandEncoder | undefined} */
	#encoder;
	/** @type {GPUComputePassEncoder | undefined} */
	#pass;
	#used = 0;
	/** @type {Error | undefined} */
	#failure;
	#checked = Promise.resolve();
	#device;

	/** @param {GPUDevice} device */
	constructor(device) {
		this.#device = device;
		/** The scalars of the batch's launches. */
		this.scalars = new DataView(new ArrayBuffer(ARENA_BYTES));
		this.arena = device.createBuffer({ size: ARENA_BYTES, usage: GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_DST });
	}

	/** For a copy. */
	encoder() {
		this.#pass?.end();
		this.#pass = undefined;
		if (!this.#encoder) {
			this.#encoder = this.#device.createCommandEncoder();
			queueMicrotask(() => this.flush());
		}
		return this.#encoder;
	}

	/** For a launch. */
	pass() {
		this.#pass ??= this.encoder().beginComputePass();
		return this.#pass;
	}

	/**
	 * The offset of room for one launch's scalars.
	 * @param {number} nbytes
	 */
	reserve(nbytes) {
		if (this.#used + nbytes > ARENA_BYTES) this.flush();
		const start = this.#used;
		this.#used += Math.ceil(nbytes / ALIGNMENT) * ALIGNMENT;
		return start;
	}

	flush() {
		if (!this.#encoder) return;
		const { queue } = this.#device;
		if (this.#used) queue.writeBuffer(this.arena, 0, this.scalars.buffer, 0, this.#used);
		this.watching("a command", () => queue.submit([this.encoder().finish()]));
		this.#encoder = undefined;
		this.#used = 0;
	}

	/**
	 * WebGPU tells of errors later. These are kept for `checked`, and from the page's own handlers.
	 * @template T
	 * @param {string} what
	 * @param {() => T} action
	 * @param {Memory} [memory] If that is what it allocates.
	 */
	watching(what, action, memory) {
		this.#device.pushErrorScope(memory ? "out-of-memory" : "validation");
		try {
			return action();
		} finally {
			const [earlier, found] = [this.#checked, this.#device.popErrorScope().catch(() => null)];
			this.#checked = earlier.then(async () => {
				const message = (await found)?.message;
				if (!message) return;
				if (memory) memory.failed = true;
				this.#failure ??= error(
					memory ? "OutOfMemory" : "DeviceError",
					`WebGPU refused ${what}, and all work that was submitted with it: ${message}`,
				);
			});
		}
	}

	/** Rejects with the first error since it last did. */
	async checked() {
		await this.#checked;
		const failure = this.#failure;
		this.#failure = undefined;
		if (failure) throw failure;
	}
}
